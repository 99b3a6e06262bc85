"""Runs of format 1 keep working, and are never written to."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest

import skeljax
from skeljax import SkeljaxError
from skeljax.files import digest
from skeljax.runs import migration
from skeljax.runs.folder import RunFolder
from skeljax.splits.table import read_rows
from tests.helpers import snapshot

RELEASED = Path(__file__).with_name("format_1")
READING = {"layout": "kinect_v2", "fps": 15, "names": "{label}/{subject}_{take}"}
COMMANDS = {
    "multistream": {"epochs": 60, "batch_size": 12, "depth": 1, "width": 16, "validation": 0, "test_subjects": 4},
    "paper": {"model": "paper", "epochs": 60, "learning_rate": 2e-3, "centre": True, "test_subjects": 4},
}


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch):
    """A copy to work in. Its runs name their data relative to it."""
    monkeypatch.chdir(shutil.copytree(RELEASED, tmp_path / "project"))


def stored(run, name):
    return json.loads(Path(run, name).read_text())


def edit(run, name, change):
    content = stored(run, name)
    change(content)
    Path(run, name).write_text(json.dumps(content))


def clean_gaps_differently(run):
    """Gives the clips with gaps other digests in split.csv, as any change to cleaning would."""
    table = Path(run, "split.csv")
    for row in read_rows(table):
        if "gaps" in row["name"]:
            table.write_text(table.read_text().replace(row["digest"], digest(row["digest"].encode())))


@pytest.mark.parametrize("run", ["multistream", "paper", "detector"])
def test_the_probabilities_are_those_of_the_release(run):
    answers = stored(".", "answers.json")
    probabilities = skeljax.load(run).probabilities(answers["files"])
    np.testing.assert_allclose(probabilities, answers[run]["probabilities"], atol=1e-4)


@pytest.mark.parametrize("cleaning_changed", [False, True])
def test_evaluate_finds_the_test_clips_and_leaves_out_the_training_clips(cleaning_changed):
    if cleaning_changed:
        clean_gaps_differently("multistream")
    own = skeljax.evaluate("multistream")["test"]
    assert (own["clips"], list(own["by_subject"])) == (6, ["4"])
    shutil.move("clips", "elsewhere")  # only split.csv is left to go by
    given = skeljax.evaluate("multistream", "elsewhere")
    assert (given["test"], given["duplicates_dropped"]) == (own, 12)


def test_training_clips_that_were_saved_again_are_known_while_the_data_is_there():
    for path in Path("clips").rglob("*.npy"):
        (folder := Path("again", path.parent.name)).mkdir(parents=True, exist_ok=True)
        np.save(folder / f"1{path.name}", np.load(path).astype(float).round(3))
    assert skeljax.evaluate("multistream", "again")["duplicates_dropped"] == 12


def test_new_recordings_under_old_names_are_new_where_the_digests_still_hold():
    shutil.copytree("clips", "later")
    np.save("later/wave/1_clean.npy", np.load("clips/wave/1_clean.npy")[::-1])
    assert skeljax.evaluate("multistream", "later")["test"]["clips"] == 7


@pytest.mark.parametrize("run", COMMANDS)
def test_the_same_command_gives_the_results_and_another_is_refused(run):
    clean_gaps_differently(run)
    before = snapshot(Path(run))
    assert skeljax.train("clips", run, **COMMANDS[run], **READING) == stored(run, "metrics.json")
    with pytest.raises(SkeljaxError, match="--seed was 0 and is now 1"):
        skeljax.train("clips", run, **COMMANDS[run], **READING, seed=1)
    Path("clips/wave/2_clean.npy").unlink()
    with pytest.raises(SkeljaxError, match=r"the data changed \(18 clips"):
        skeljax.train("clips", run, **COMMANDS[run], **READING)
    assert snapshot(Path(run)) == before


def test_an_unfinished_run_is_refused_and_left_as_it_is():
    for name in ("metrics.json", "split.csv", "model.json", "weights.npz"):
        Path("multistream", name).unlink()
    before = snapshot(Path("multistream"))
    with pytest.raises(SkeljaxError, match=r"begun by an earlier skeljax.*another --out"):
        skeljax.train("clips", "multistream", **COMMANDS["multistream"], **READING)
    assert snapshot(Path("multistream")) == before


def test_a_new_run_starts_from_an_old_one_and_keeps_its_test_people():
    clean_gaps_differently("multistream")
    metrics = skeljax.train("clips", "tuned", init_from="multistream", freeze=True, epochs=1, **READING)
    assert (metrics["test"]["clips"], list(metrics["test"]["by_subject"])) == (6, ["4"])
    assert stored("tuned", "run.json")["format_version"] == 2


def test_an_old_run_knows_what_its_own_parent_trained_on():
    parent = digest(Path("multistream/weights.npz").read_bytes())
    edit("detector", "run.json", lambda request: request["settings"].update(init_from="gone/multistream"))
    edit("detector", "run.json", lambda request: request["fingerprints"].update({"run of --init_from": parent}))
    split = skeljax.split(skeljax.open_data("clips", **READING), init_from="detector", test_subjects="1,4")
    assert set(split.test.column("subject")) == {"4"}


def test_a_layout_of_the_users_own_keeps_its_guesses():
    assert RunFolder("paper").read("model.json")["layout"]["min_confidence"] > 0
    edit("paper", "model.json", lambda card: card["layout"].update(name="mine"))
    assert RunFolder("paper").read("model.json")["layout"]["min_confidence"] == 0


def test_a_setting_that_was_added_since_gets_its_old_value(monkeypatch):
    monkeypatch.setitem(migration.NETWORK_OPTIONS["multistream"], "added", "as before")
    card = RunFolder("detector").read("model.json")
    assert card["architecture"]["options"]["added"] == card["detection"]["detector"]["added"] == "as before"
