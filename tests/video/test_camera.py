"""No real camera: files that are played in real time, and servers on loopback."""

import contextlib
import io
import itertools
import json
import threading
import time

import av
import numpy as np
import pytest

from skeljax.cli.main import run as command
from skeljax.errors import SkeljaxError
from skeljax.video import camera
from tests.footage import room, write_video


def motion_jpeg(pictures, then=lambda: None):
    """Answers as a simple network camera does, at about 30 frames a second, and then hangs up."""

    def respond(handler):
        handler.send_response(200)
        handler.send_header("Content-Type", "multipart/x-mixed-replace; boundary=frame")
        handler.end_headers()
        with contextlib.suppress(OSError):  # the client may go first
            for picture in pictures:
                picture.save(jpeg := io.BytesIO(), "jpeg")
                head = f"--frame\r\nContent-Type: image/jpeg\r\nContent-Length: {jpeg.tell()}\r\n\r\n"
                handler.wfile.write(head.encode() + jpeg.getvalue() + b"\r\n")
                time.sleep(1 / 30)
        then()

    return respond


def until_breaks(url, count):
    shots = []
    with contextlib.closing(camera.newest_shots(url)) as source:
        while sum(shot.frame is None for shot in shots) < count:
            shots.append(next(source))
    return shots


def test_a_slow_reader_gets_the_newest_frames_at_their_own_times(tmp_path):
    path, shots = write_video(tmp_path / "a.mp4", [room()] * 15), []
    began = time.monotonic()
    for shot in camera.newest_shots(str(path)):
        assert time.monotonic() - began >= shot.seconds  # never early
        shots.append(shot)
        time.sleep(0.2)
    assert len(shots) < 15
    assert shots[-1].number == 14
    np.testing.assert_allclose([shot.seconds for shot in shots], [shot.number / 30 for shot in shots])


def test_a_broken_stream_is_opened_again_through_refusals(serve, caplog):
    answers = itertools.cycle([motion_jpeg([room()] * 20), lambda handler: handler.send(b"", 503)])
    url, requests = serve(lambda handler: next(answers)(handler))
    shots = until_breaks(url.replace("//", "//anna:secret@") + "/live?key=secret", 2)
    seconds = [shot.seconds for shot in shots if shot.frame]
    assert len(requests) == 3
    assert (np.diff(seconds) > 0).all()
    assert "connecting again" in caplog.text
    assert "secret" not in caplog.text


@pytest.mark.parametrize("name", ["a.ts", "a.mp4"])
def test_an_endless_h264_stream_is_opened_again_and_a_whole_file_ends(serve, tmp_path, name):
    settings = {"movflags": "frag_every_frame+empty_moov"} if name == "a.mp4" else {}
    content = write_video(tmp_path / name, [room()] * 9, **settings).read_bytes()
    url, requests = serve(lambda handler: handler.send(content))
    assert until_breaks(url, 2)[-2].number == 17
    assert len(requests) == 2

    def whole(handler):
        handler.send_response(200)
        handler.send_header("Content-Length", str(len(content)))
        handler.end_headers()
        handler.wfile.write(content)

    content = write_video(tmp_path / "whole.mp4", [room()] * 9, movflags="faststart").read_bytes()
    assert list(camera.newest_shots(serve(whole)[0]))[-1].number == 8


def test_a_silent_stream_counts_as_broken(serve, monkeypatch):
    monkeypatch.setattr(camera, "TIMEOUT", 2)
    hung_up = threading.Event()
    url, _ = serve(motion_jpeg([room()] * 20, then=hung_up.wait))
    try:
        assert until_breaks(url, 1)[0].frame
    finally:
        hung_up.set()


def test_a_servers_playlist_opens_no_file(serve, tmp_path):
    private = write_video(tmp_path / "private.ts", [room()] * 3)
    playlist = f"#EXTM3U\n#EXT-X-TARGETDURATION:1\n#EXTINF:1,\n{private.as_uri()}\n#EXT-X-ENDLIST\n"
    url, _ = serve(lambda handler: handler.send(playlist.encode()))
    with pytest.raises(SkeljaxError, match="cannot be opened"):
        next(camera.newest_shots(f"{url}/list.m3u8"))


def test_detect_runs_live_and_ctrl_c_closes_events_and_keeps_the_film(video_run, serve, tmp_path, capsys, monkeypatch):
    url, _ = serve(motion_jpeg(itertools.repeat(room((150, 120, 180)))))

    def interrupted(shots):
        yield from itertools.takewhile(lambda shot: shot.seconds < 3, shots)
        shots.close()
        raise KeyboardInterrupt

    monkeypatch.setattr("skeljax.workflows.camera.newest_shots", lambda name: interrupted(camera.newest_shots(name)))
    flags = [f"--run={video_run}", "--json", "--thresholds=1e-6", f"--annotate={tmp_path}/live.mp4"]
    assert command(["detect", f"--camera={url}", *flags]) == 130
    events = [json.loads(line) for line in capsys.readouterr().out.splitlines()]
    assert ["end" in event for event in events] == [False, True] * max(1, len(events) // 2)
    with av.open(tmp_path / "live.mp4") as film:
        assert 1 < list(film.decode(video=0))[-1].time < 3


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("--camera={tmp}/absent", "absent: cannot be opened"),
        ("--camera={url}", "cannot be opened (Server returned 404"),
        ("--camera={url} {tmp}/a.mp4", "one source"),
        ("", "one source"),
        ("{tmp}/a.mp4 --plain", "give --annotate"),
    ],
)
def test_a_fault_gets_one_line(video_run, serve, tmp_path, capsys, arguments, message):
    url, _ = serve(lambda handler: handler.send(b"", 404))
    assert command(["detect", f"--run={video_run}", *arguments.format(tmp=tmp_path, url=url).split()]) == 1
    (line,) = capsys.readouterr().err.splitlines()
    assert message in line
