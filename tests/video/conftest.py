import http.server
import itertools
import os
import sys
import threading
from pathlib import Path

import pytest
from filelock import FileLock

import skeljax
from skeljax.video.networks import Networks
from skeljax.video.weights import load_weights
from tests.footage import room, write_video


@pytest.fixture(scope="session")
def weights():
    """The folder of BlazePose's networks, which every test that asks for it then uses."""
    folder = Path(os.environ.setdefault("SKELJAX_POSE_MODEL", str(Path(sys.prefix, "pose-model"))))
    if not folder.is_dir():
        pytest.skip("the pose estimator's weights are absent; `make test` gets them")
    return folder


@pytest.fixture(scope="session")
def networks(weights):
    return Networks(load_weights())


@pytest.fixture(scope="session")
def walk(weights, tmp_path_factory):
    """Synthetic: for half a second, a figure 180 pixels tall moves right by a pixel a frame from (150, 120)."""
    pictures = [room((150 + frame, 120, 180)) for frame in range(15)]
    return write_video(tmp_path_factory.mktemp("videos") / "walk.mp4", pictures)


@pytest.fixture(scope="session")
def video_run(weights, shared_folder):
    """A run trained from a folder of synthetic videos alone, in which a figure stands or lies."""
    with FileLock(shared_folder / "videos.lock"):
        if not (run := shared_folder / "video_run").exists():
            for (label, turn), take in itertools.product({"stand": 0, "lie": 85}.items(), range(4)):
                (folder := shared_folder / "videos" / label).mkdir(parents=True, exist_ok=True)
                figures = [(140 + 10 * take + frame, 125, 150 + 10 * take, turn + take) for frame in range(6)]
                write_video(folder / f"{take}.mp4", [room(figure) for figure in figures])
            options = {"depth": 1, "width": 32, "epochs": 60, "batch_size": 16}
            skeljax.train(shared_folder / "videos", run, max_people=1, **options)
    return run


@pytest.fixture
def serve(monkeypatch):
    """Starts a server on loopback that answers each request with `respond(handler)`. Gives its URL and its requests."""
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    servers = []

    def start(respond):
        requests = []

        class Handler(http.server.BaseHTTPRequestHandler):
            def do_GET(self):
                requests.append(self.path)
                respond(self)

            def send(self, content, status=200):
                self.send_response(status)
                self.end_headers()
                self.wfile.write(content)

            def log_message(self, *_):
                pass

        servers.append(server := http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler))
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        return f"http://127.0.0.1:{server.server_port}", requests

    yield start
    for server in servers:
        server.shutdown()
        server.server_close()
