import os
from pathlib import Path

import pytest
from hypothesis import settings

import skeljax
from skeljax.data import synthetic

# Two devices on any machine, so that every test also covers the sharded path.
os.environ.setdefault("JAX_NUM_CPU_DEVICES", "2")
settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=25, database=None)
settings.load_profile("seeded")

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


@pytest.fixture(scope="session", autouse=True)
def private_cache(tmp_path_factory):
    os.environ["SKELJAX_CACHE"] = str(tmp_path_factory.mktemp("cache"))
    skeljax.tune()  # the tests' subprocesses then reuse what was compiled here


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
def run_of(recordings, tmp_path_factory):
    """Gives the folder of a model's run on `recordings`, which is trained once."""
    folder = tmp_path_factory.mktemp("runs")

    def run(model):
        if not (folder / model).exists():
            skeljax.train(recordings, folder / model, **QUICK[model])
        return folder / model

    return run


@pytest.fixture(params=QUICK)
def run(request, run_of):
    return run_of(request.param)
