"""Video files as timed, upright pictures with square pixels."""

import contextlib
import itertools
from collections.abc import Iterator
from typing import IO

import av
import numpy as np
from av.video.reformatter import VideoReformatter
from PIL import Image

from skeljax.errors import SkeljaxError, readable
from skeljax.limits import FASTEST, MAX_FRAMES, check_count
from skeljax.skeleton.clip import DEFAULT_FPS

MAX_PIXELS = 8192 * 4320  # in a frame: 8K
MAX_HOURS = 9
WORKING_SIDE = 1280  # pixels: larger frames are shrunk to this

# FFmpeg tells a format by content, and some formats are lists of other files and URLs to open.
_SELF_CONTAINED = {"format_whitelist": "mov,avi,matroska,mpegts,mpeg", "protocol_whitelist": "none"}
# By the signs of a display matrix's first two rows.
_TURNS = {
    (0, 1, -1, 0): Image.Transpose.ROTATE_270,
    (0, -1, 1, 0): Image.Transpose.ROTATE_90,
    (-1, 0, 0, -1): Image.Transpose.ROTATE_180,
    (-1, 0, 0, 1): Image.Transpose.FLIP_LEFT_RIGHT,
    (1, 0, 0, -1): Image.Transpose.FLIP_TOP_BOTTOM,
    (0, 1, 1, 0): Image.Transpose.TRANSPOSE,
    (0, -1, -1, 0): Image.Transpose.TRANSVERSE,
}


class Video:
    """The video stream of an open container. Its first frame is decoded at once, and settles its shape.

    Attributes:
        size: Width and height as a player shows them.
        fps: About how many frames come in a second.
        format: FFmpeg's name for the container.
        seconds: The length that the file states, or 0.
        damage: Once `frames` has ended, what was wrong with the file, or "".
    """

    def __init__(self, container: av.container.InputContainer) -> None:
        streams = [s for s in container.streams.video if not s.disposition & av.stream.Disposition.attached_pic]
        if not streams:
            raise SkeljaxError("it has no video stream")
        self._container, self._stream = container, streams[0]
        self._prepare_decoder()
        self.seconds, self.damage = self._stated_seconds(), ""
        self._bad_packets, self._sound_seconds = 0, 0.0
        self.format = container.format.name
        self.fps = float(self._stream.guessed_rate or DEFAULT_FPS)
        self._decoded, self._reformatter = self._decode(), VideoReformatter()
        if (first := next(self._decoded, None)) is None:
            raise SkeljaxError("no frame of it can be decoded")
        self._first, self._turn = first, _turn_of(first)
        self._unturned = max(1, round(first.width * (self._stream.sample_aspect_ratio or 1))), first.height
        check_count(self._unturned[0] * self._unturned[1], MAX_PIXELS, "pixels in a frame")
        is_sideways = self._turn in [turn for signs, turn in _TURNS.items() if not signs[0]]
        self.size = self._unturned[::-1] if is_sideways else self._unturned

    def frames(self) -> Iterator[tuple[float, av.VideoFrame]]:
        """Each frame with its time in seconds from the first. Times always increase."""
        start, time = self._stamp(self._first) or 0.0, -1 / self.fps
        for frame in itertools.chain([self._first], self._decoded):
            stamp = self._stamp(frame)
            time = stamp - start if stamp is not None and stamp - start >= time + 1 / FASTEST else time + 1 / self.fps
            yield time, frame
        end = time + max(1 / self.fps, float((frame.duration or 0) * (frame.time_base or 0)))
        if max(end, start + end, self._sound_seconds) < self.seconds - max(0.25, 3 / self.fps):
            self.damage = f"it is cut short; {end:.1f} of its {self.seconds:.1f} seconds were read"
        elif self._bad_packets:
            self.damage = f"it is damaged or cut short; {end:.1f} seconds could be read"

    def picture(self, frame: av.VideoFrame) -> Image.Image:
        """A frame in RGB as a player shows it, no larger than `WORKING_SIDE`."""
        shrink = min(1, WORKING_SIDE / max(self.size))
        width, height = (max(1, round(side * shrink)) for side in self._unturned)
        plane = self._reformatter.reformat(frame, width, height, "rgb24").planes[0]
        picture = Image.frombytes("RGB", (width, height), plane, "raw", "RGB", plane.line_size)  # type: ignore[arg-type]
        return picture if self._turn is None else picture.transpose(self._turn)

    def _stamp(self, frame: av.VideoFrame) -> float | None:
        """AVI has no times for showing frames, and FFmpeg's guesses at them come out of order."""
        ticks = frame.dts if self.format == "avi" else frame.pts
        return None if ticks is None else ticks * float(self._stream.time_base or 0)

    def _prepare_decoder(self) -> None:
        if (decoder := self._stream.cctx) is None:
            raise SkeljaxError("its codec is unknown; convert it to H.264")
        if decoder.width * decoder.height > MAX_PIXELS:
            raise SkeljaxError(f"its frames of {decoder.width}x{decoder.height} are over the limit of 8K; shrink it")
        decoder.options = {"max_pixels": str(MAX_PIXELS * 11 // 10)}  # for later frames; decoders pad them
        decoder.thread_type = "AUTO"

    def _stated_seconds(self) -> float:
        if (self._container.size or 0) <= 0:  # a live stream, which may state the length of its first part
            return 0.0
        if self._stream.duration and self._stream.time_base:
            return float(self._stream.duration * self._stream.time_base)
        return (self._container.duration or 0) / av.time_base

    def _decode(self) -> Iterator[av.VideoFrame]:
        # Where only the container states a length, it may be that of a sound that outlasts the picture.
        sounds = () if self._stream.duration else self._container.streams.audio
        try:
            for packet in self._container.demux(self._stream, *sounds):
                if packet.stream_index == self._stream.index:
                    self._bad_packets += packet.is_corrupt
                    yield from self._decode_packet(packet)
                elif packet.pts and packet.time_base:
                    self._sound_seconds = float(packet.pts * packet.time_base)
        except av.FFmpegError:
            self._bad_packets += 1
            yield from self._decode_packet(None)  # what the decoder still holds

    def _decode_packet(self, packet: av.Packet | None) -> list[av.VideoFrame]:
        try:
            return self._stream.decode(packet)
        except av.FFmpegError:
            self._bad_packets += 1
            return []


@contextlib.contextmanager
def open_video(stream: IO[bytes]) -> Iterator[Video]:
    """Opens a seekable file. Whatever it holds, no other file and no connection is opened."""
    if not stream.read(1):
        raise SkeljaxError("the file is empty")
    stream.seek(0)
    try:
        container = av.open(stream, "r", container_options=_SELF_CONTAINED)
    except (av.FFmpegError, OSError):
        raise SkeljaxError("not a video in MP4, MOV, AVI, MKV or WebM, or one cut short before its index") from None
    with container:
        with readable("video"):
            video = Video(container)
        check_count(container.streams.video[0].frames, MAX_FRAMES, "frames")
        check_count(video.seconds / 3600, MAX_HOURS, "hours")
        yield video


def _turn_of(frame: av.VideoFrame) -> Image.Transpose | None:
    if (matrix := frame.side_data.get("DISPLAYMATRIX")) is None:
        return None
    corner = np.frombuffer(bytes(matrix), np.int32)[[0, 1, 3, 4]]
    return _TURNS.get(tuple(np.round(corner / max(1, np.abs(corner).max())).astype(int).tolist()))
