import os
import sys
from pathlib import Path

import pytest
from filelock import FileLock
from hypothesis import settings

import skeljax
from skeljax.data import synthetic
from tests.compiling import QUICK_TO_COMPILE
from tests.shapes import check_all_annotations

# Two devices on any machine, so that every test also covers the sharded path.
os.environ.setdefault("JAX_NUM_CPU_DEVICES", "2")
os.environ["XLA_FLAGS"] = f"{QUICK_TO_COMPILE} {os.environ.get('XLA_FLAGS', '')}"  # the last of a name wins
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # the workers fill the cores, and its idle threads spin
os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")  # the tests' processes share any GPU
os.environ.setdefault("SKELJAX_POSE_MODEL", str(Path(sys.prefix, "pose-model")))  # where `make test` puts the weights
settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=25, database=None)
settings.load_profile("seeded")
check_all_annotations()

QUICK = {
    "paper": {"model": "paper", "epochs": 40, "batch_size": 16, "learning_rate": 2e-3, "centre": True},
    "multistream": {"model": "multistream", "epochs": 40, "batch_size": 16, "depth": 1, "width": 32},
}


@pytest.fixture(scope="session")
def real_data():
    """The folder of real recordings, which may not be redistributed and so lies beside the checkout."""
    folder = Path(__file__).parents[2] / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("the real recordings are not in ../shared/data")
    return folder


@pytest.fixture(scope="session")
def shared_folder(tmp_path_factory, worker_id):
    """One folder for all of pytest-xdist's workers."""
    return tmp_path_factory.getbasetemp() if worker_id == "master" else tmp_path_factory.getbasetemp().parent


@pytest.fixture(scope="session", autouse=True)
def private_cache(shared_folder):
    os.environ["SKELJAX_CACHE"] = str(shared_folder / "cache")
    skeljax.tune()  # workers and subprocesses then reuse what any of them has compiled


@pytest.fixture(scope="session")
def recordings(tmp_path_factory):
    """Synthetic: five people wave, fall and shake hands before three cameras."""
    folder = tmp_path_factory.mktemp("recordings")
    synthetic.write_dataset(folder, subjects=5, actions=[23, 43, 58])
    return folder


@pytest.fixture(scope="session")
def quick():
    """For each model, options that learn `recordings` in seconds."""
    return QUICK


@pytest.fixture(scope="session")
def run_of(recordings, shared_folder):
    """Gives the folder of a model's run on `recordings`, which is trained once."""

    def run(model):
        with FileLock(shared_folder / f"{model}.lock"):
            if not (shared_folder / model).exists():
                skeljax.train(recordings, shared_folder / model, **QUICK[model])
        return shared_folder / model

    return run


@pytest.fixture(params=QUICK)
def run(request, run_of):
    return run_of(request.param)
