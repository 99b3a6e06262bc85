"""Live pictures from a device, a stream's URL, or a file that is played in real time."""

import contextlib
import itertools
import logging
import re
import sys
import threading
import time
from collections.abc import Generator, Iterator
from pathlib import Path
from typing import Any, NamedTuple

import av

from skeljax.errors import SkeljaxError, naming, readable
from skeljax.video.decoding import Video, open_video

TIMEOUT = 5.0  # seconds without data, after which a stream counts as broken
FIRST_PAUSE, LONGEST_PAUSE = 0.25, 4.0  # seconds between tries to connect again

# Not `file`: a playlist on a server must not open what is on this machine.
_PROTOCOLS = "http,https,httpproxy,tls,tcp,udp,rtp,srtp,srt,rtmp,rtmps,crypto"
_UNTIMED_FORMATS = {"mpjpeg", "mjpeg", "h264", "hevc"}  # FFmpeg makes up a rate for these

logger = logging.getLogger(__name__)


class Shot(NamedTuple):
    """A frame, or with `frame` None the news that the connection broke."""

    number: int  # among all that the camera gave, dropped ones included
    seconds: float  # since the first
    video: Video  # makes a picture of the frame
    frame: av.VideoFrame | None


def newest_shots(camera: str) -> Generator[Shot, None, None]:
    """The latest frame each time that one is asked for. Those that came meanwhile are dropped.

    A camera that cannot be opened raises SkeljaxError. One that breaks later is tried again for as long as it takes.
    Only a source of a stated length, such as a file, ever ends.

    Args:
        camera: A device's number or path, a URL, or a video file.
    """
    receiver = _Receiver(camera)
    thread = threading.Thread(target=receiver.run, daemon=True)
    thread.start()
    try:
        while shot := receiver.take():
            yield shot
    finally:
        receiver.stop.set()
        thread.join(TIMEOUT)


def shown_name(camera: str) -> str:
    """A camera for a message, without the password or key that its URL may hold.

    >>> shown_name("rtsp://anna:secret@door.local:554/live?key=1"), shown_name("0")
    ('rtsp://door.local:554', '0')
    """
    return re.sub(r"^(\w+://)(?:.*@)?([^/?#]*).*", r"\1\2", camera)


class _Receiver:
    """Decodes on a thread of its own, and keeps only the newest frame."""

    def __init__(self, camera: str) -> None:
        self._camera, self._name = camera, f"camera {shown_name(camera)}"
        self.stop, self._news = threading.Event(), threading.Condition()
        self._waiting: list[Shot] = []  # at most one frame, after any breaks
        self._has_ended, self._numbers = False, itertools.count()
        self._error: Exception | None = None
        self._last: Shot | None = None
        self._began = 0.0

    def take(self) -> Shot | None:
        with self._news:
            self._news.wait_for(lambda: self._waiting or self._has_ended)
            if self._error:
                raise self._error
            return self._waiting.pop(0) if self._waiting else None

    def run(self) -> None:
        try:
            self._receive_until_end()
        except Exception as error:
            self._error = error
        with self._news:
            self._has_ended = True
            self._news.notify()

    def _receive_until_end(self) -> None:
        pause = 0.0
        while not self.stop.wait(pause):
            try:
                with naming(self._name), _connect(self._camera) as video:
                    if self._last:
                        logger.info("%s: connected again", self._name)
                    self._receive(video)
            except SkeljaxError:
                if not self._last:
                    raise
                pause = min(2 * pause, LONGEST_PAUSE)
                continue
            if self.stop.is_set() or (video.seconds and not video.damage) or _is_file(self._camera):
                return
            logger.warning("%s: the stream broke; connecting again", self._name)
            assert self._last
            self._offer(self._last._replace(frame=None))
            pause = FIRST_PAUSE

    def _receive(self, video: Video) -> None:
        connected = time.monotonic()
        self._began = self._began or connected
        start = max(connected - self._began, self._last.seconds + 1 / video.fps if self._last else 0)
        comes_early = video.seconds or video.format == "hls" or _is_file(self._camera)
        for seconds, frame in video.frames():
            if self.stop.wait(connected + seconds - time.monotonic() if comes_early else 0):
                return
            if video.format in _UNTIMED_FORMATS:
                seconds = time.monotonic() - connected
            self._offer(Shot(next(self._numbers), start + seconds, video, frame))

    def _offer(self, shot: Shot) -> None:
        with self._news:
            self._waiting = [*(waiting for waiting in self._waiting if not (waiting.frame and shot.frame)), shot]
            self._last = shot
            self._news.notify()


def _is_file(camera: str) -> bool:
    return "://" not in camera and not camera.isdecimal() and Path(camera).is_file()


@contextlib.contextmanager
def _connect(camera: str) -> Iterator[Video]:
    if _is_file(camera):
        with Path(camera).open("rb") as file, open_video(file) as video:
            yield video
        return
    address, settings = _address(camera)
    try:
        container = av.open(address, "r", timeout=TIMEOUT, **settings)
    except av.FFmpegError as error:
        cause = "no answer" if isinstance(error, av.ExitError) else error.strerror
        raise SkeljaxError(f"cannot be opened ({cause})") from None
    with container:
        with readable("stream"):
            video = Video(container)
        yield video


def _address(camera: str) -> tuple[str, dict[str, Any]]:
    """What FFmpeg calls a URL or a device on this system, and the keywords that open it."""
    if "://" in camera:
        options = {"protocol_whitelist": _PROTOCOLS, "analyzeduration": "500000"}  # microseconds, in place of 5 s
        lossless = {"rtsp_flags": "prefer_tcp"} if camera.lower().startswith("rtsp") else {}
        return camera, {"container_options": options | lossless}
    if sys.platform == "darwin":
        return f"{camera}:none", {"format": "avfoundation", "container_options": {"framerate": "30"}}
    if sys.platform == "win32":
        return (camera, {"format": "vfwcap"}) if camera.isdecimal() else (f"video={camera}", {"format": "dshow"})
    return f"/dev/video{camera}" if camera.isdecimal() else camera, {"format": "v4l2"}
