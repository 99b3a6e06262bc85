import hashlib
import io
import zipfile

import pytest

from skeljax.errors import SkeljaxError
from skeljax.video import weights as store
from skeljax.video.networks import Networks


def bundle(detector=b"detector", landmarks=b"landmarks"):
    with zipfile.ZipFile(content := io.BytesIO(), "w") as archive:
        archive.writestr("pose_landmarks_detector.tflite", landmarks)
        archive.writestr("pose_detector.tflite", detector)
    return content.getvalue()


@pytest.fixture
def store_gives(serve, monkeypatch, tmp_path):
    """Puts a server on loopback in the place of the makers' store, and gives its requests."""

    def start(content, status=200, expected=None):
        url, requests = serve(lambda handler: handler.send(content, status))
        monkeypatch.setattr(store, "URL", f"{url}/pose.task")
        monkeypatch.setattr(store, "SHA256", hashlib.sha256(expected or content).hexdigest())
        monkeypatch.setenv("SKELJAX_CACHE", str(tmp_path))
        monkeypatch.delenv("SKELJAX_POSE_MODEL", raising=False)
        return requests

    return start


def test_the_weights_are_downloaded_once(store_gives, tmp_path):
    requests = store_gives(bundle())
    assert store.load_weights()[:2] == store.load_weights()[:2] == (b"detector", b"landmarks")
    assert requests == ["/pose.task"]
    (tmp_path / "weights" / "pose.task").write_bytes(bundle(b"another"))
    with pytest.raises(SkeljaxError, match="delete it"):
        store.load_weights()


@pytest.mark.parametrize(("status", "cause"), [(200, "wrong SHA-256"), (503, "cannot download")])
def test_a_failed_download_keeps_nothing_and_says_what_to_fetch(store_gives, tmp_path, status, cause):
    store_gives(bundle(b"another"), status, expected=bundle())
    with pytest.raises(SkeljaxError, match=cause) as error:
        store.load_weights()
    assert f"fetch {store.URL} and put it at {tmp_path / 'weights' / 'pose.task'}" in str(error.value)
    assert not list((tmp_path / "weights").iterdir())


def test_a_named_bundle_is_the_same_as_its_folder_and_needs_no_network(weights, store_gives, tmp_path):
    requests, in_folder = store_gives(b""), store.load_weights(str(weights))
    (tmp_path / "mine.task").write_bytes(bundle(*in_folder[:2]))
    assert store.load_weights(str(tmp_path / "mine.task")) == in_folder
    assert not requests


def test_what_is_no_pose_model_gets_one_line(weights, tmp_path):
    real = store.load_weights(str(weights))
    cases = {"text": b"text", "junk": bundle(), "swapped": bundle(real.landmarks, real.detector)}
    for name, content in cases.items():
        (tmp_path / name).write_bytes(content)
    for name in [*cases, "absent", "."]:
        with pytest.raises(SkeljaxError, match=r"pose (model|weights)"):
            Networks(store.load_weights(str(tmp_path / name)))
