from fractions import Fraction

import av
import numpy as np
import pytest
from PIL import Image

from skeljax.errors import SkeljaxError
from skeljax.video import decoding
from tests.footage import room, write_video

PICTURE = room((50, 60, 90), size=(160, 120))  # unlike itself under any turn or flip


def decoded(path):
    with path.open("rb") as file, decoding.open_video(file) as video:
        frames = [(time, video.picture(frame)) for time, frame in video.frames()]
    return video, [time for time, _ in frames], [picture for _, picture in frames]


def difference(one, other):
    return np.abs(np.asarray(one, float) - np.asarray(other)).mean()


def noise(count):
    return list(map(Image.fromarray, np.random.default_rng(0).integers(0, 256, (count, 48, 64, 3), np.uint8)))


def write_silence(container, seconds):
    stream = container.add_stream("aac", 8000, layout="mono")
    frame = av.AudioFrame.from_ndarray(np.zeros((1, 8000 * seconds), np.float32), "fltp", "mono")
    frame.sample_rate, frame.pts = 8000, 0
    container.mux(stream.encode(frame) + stream.encode())


def as_hdr(stream):
    stream.cctx.colorspace, stream.cctx.color_primaries, stream.cctx.color_trc = 9, 9, 18  # BT.2020 with HLG


def with_b_frames(stream):
    stream.cctx.options = {"bf": "3", "b_strategy": "0"}


@pytest.mark.parametrize(
    ("name", "settings"),
    [
        ("a.mp4", {"prepare": with_b_frames}),
        ("a.mov", {"codec": "libx265", "pixels": "yuv420p10le", "prepare": as_hdr}),
        ("a.avi", {"codec": "mjpeg", "pixels": "yuvj420p"}),
        ("b.avi", {"prepare": with_b_frames}),
        ("a.mkv", {}),
        ("a.webm", {"codec": "libvpx-vp9"}),
    ],
)
def test_each_container_gives_its_pictures_and_times(tmp_path, name, settings):
    video, times, pictures = decoded(write_video(tmp_path / name, [PICTURE] * 12, **settings))
    np.testing.assert_allclose(times, np.arange(12) / 30, atol=1e-3)
    assert (video.size, video.damage) == ((160, 120), "")
    assert difference(pictures[-1], PICTURE) < 5


@pytest.mark.parametrize("mirrored", [False, True])
@pytest.mark.parametrize("degrees", [0, 90, 180, 270])
def test_a_phones_rotation_is_undone(tmp_path, degrees, mirrored):
    """PyAV's degrees are counter-clockwise, as Pillow's are, and its mirror comes after them."""
    stored = (PICTURE.transpose(Image.Transpose.FLIP_LEFT_RIGHT) if mirrored else PICTURE).rotate(-degrees, expand=True)
    path = write_video(tmp_path / "a.mp4", [stored], prepare=lambda s: s.set_display_rotation(degrees, hflip=mirrored))
    video, _, (picture,) = decoded(path)
    assert video.size == (160, 120)
    assert difference(picture, PICTURE) < 3


def test_pixels_become_square(tmp_path):
    def widen(stream):
        stream.cctx.sample_aspect_ratio = Fraction(2)

    video, _, (picture,) = decoded(write_video(tmp_path / "a.mp4", [PICTURE.resize((80, 120))], prepare=widen))
    assert video.size == (160, 120)
    assert difference(picture, PICTURE) < 4


def test_4k_keeps_its_size_and_is_looked_at_smaller(tmp_path):
    video, _, (picture,) = decoded(write_video(tmp_path / "a.mp4", [Image.new("RGB", (2160, 3840))]))
    assert (video.size, picture.size) == ((2160, 3840), (720, 1280))


def test_a_variable_rate_keeps_its_times(tmp_path):
    stated = [0, 0.02, 0.1, 0.11, 0.5, 0.54]
    video, times, _ = decoded(write_video(tmp_path / "a.mp4", [PICTURE] * 6, stated))
    np.testing.assert_allclose(times, stated, atol=1e-3)
    assert not video.damage


@pytest.mark.parametrize("name", ["a.mp4", "a.mkv", "a.avi"])
def test_a_file_cut_short_gives_what_it_has_and_says_so(tmp_path, name):
    path = write_video(tmp_path / name, noise(60), **({"movflags": "faststart"} if name == "a.mp4" else {}))
    whole = decoded(path)[2]
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    video, _, pictures = decoded(path)
    assert 20 < len(pictures) < 35
    assert pictures[:20] == whole[:20]
    assert "cut short" in video.damage


def test_sound_that_outlasts_the_picture_is_no_damage(tmp_path):
    def add_sound(stream):
        write_silence(stream.container, seconds=3)

    assert not decoded(write_video(tmp_path / "a.mkv", noise(30), prepare=add_sound))[0].damage
    path = write_video(tmp_path / "b.mkv", noise(90), prepare=add_sound)
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    assert "cut short" in decoded(path)[0].damage


def test_sound_alone_is_refused(tmp_path):
    with av.open(str(path := tmp_path / "a.mp4"), "w") as container:
        write_silence(container, seconds=1)
    with pytest.raises(SkeljaxError, match="no video stream"):
        decoded(path)


def test_limits_are_checked_before_decoding(tmp_path, monkeypatch):
    path = write_video(tmp_path / "a.mp4", [PICTURE] * 3)
    monkeypatch.setattr(decoding, "MAX_FRAMES", 2)
    with pytest.raises(SkeljaxError, match="3 frames are over the limit"):
        decoded(path)
    monkeypatch.setattr(decoding, "MAX_PIXELS", 160 * 119)
    with pytest.raises(SkeljaxError, match="160x120 are over the limit"):
        decoded(path)


def test_a_playlist_disguised_as_a_video_opens_nothing(tmp_path, serve, monkeypatch):
    monkeypatch.chdir(tmp_path)
    real = write_video(tmp_path / "real.ts", [PICTURE] * 3)
    url, requests = serve(lambda handler: handler.send(real.read_bytes()))
    playlist = "#EXTM3U\n#EXT-X-TARGETDURATION:1\n#EXTINF:1,\n{}\n#EXT-X-ENDLIST\n"
    for text in (playlist.format(f"{url}/a.ts"), playlist.format(real), "ffconcat version 1.0\nfile real.ts\n"):
        (path := tmp_path / "a.mp4").write_text(text)
        with pytest.raises(SkeljaxError, match="not a video"):
            decoded(path)
    assert not requests


@pytest.mark.parametrize("name", ["a.mp4", "a.mkv", "a.avi"])
def test_damage_anywhere_gives_frames_or_one_line(tmp_path, name):
    path, random = write_video(tmp_path / name, [PICTURE] * 6), np.random.default_rng(0)
    content, outcomes = np.frombuffer(path.read_bytes(), np.uint8), set()
    for _ in range(40):
        damaged = content.copy()
        damaged[random.integers(len(content), size=30)] = random.integers(256, size=30)
        path.write_bytes(damaged[: random.choice([len(content), random.integers(len(content))])])
        try:
            assert (np.diff(decoded(path)[1]) > 0).all()
            outcomes.add("frames")
        except SkeljaxError:
            outcomes.add("refused")
    assert outcomes == {"frames", "refused"}
