"""Several seeds as one run, the curves that it writes for TensorBoard, and runs side by side."""

import csv
import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from scipy import stats
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

import skeljax
from skeljax.cli.main import run as command
from skeljax.training import loop
from skeljax.training.step import compile_chunk
from tests.helpers import Tiny, snapshot, weights_of

RELEASED = Path(__file__).parents[1] / "released" / "format_1"
OPTIONS = {"module": Tiny, "epochs": 6, "batch_size": 16, "test_subjects": "1,2", "seed": 4}


@pytest.fixture(scope="module")
def seeded(recordings, tmp_path_factory):
    """A run of two seeds that fails in its last seed, some steps after a checkpoint, and is then resumed."""
    run, check_finite, steps = tmp_path_factory.mktemp("seeded"), loop.check_finite, []

    def failing(loss, step):
        steps.append(step)
        if steps.count(step) == 2 and step == 5:
            raise MemoryError
        check_finite(loss, step)

    compile_chunk.cache_clear()
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(loop, "check_finite", failing)
        patch.setattr(loop.Saver, "is_due", lambda _, chunk: chunk == 2)
        with pytest.raises(MemoryError):
            skeljax.train(recordings, run, seeds=2, **OPTIONS)
    assert compile_chunk.cache_info().misses == 1
    finished = snapshot(run / "seeds")
    metrics = skeljax.train(recordings, run, seeds=2, **OPTIONS)
    assert snapshot(run / "seeds") == finished
    return run, metrics


def test_seeds_give_the_mean_and_spread_of_ordinary_runs(seeded, recordings, tmp_path):
    run, metrics = seeded
    alone = skeljax.train(recordings, tmp_path, **OPTIONS | {"seed": 5})
    assert weights_of(tmp_path) == weights_of(run / "seeds" / "5") != weights_of(run)
    assert "seeds" not in alone
    values = [skeljax.evaluate(run, module=Tiny)["test"]["accuracy"], alone["test"]["accuracy"]]
    assert metrics["seeds"]["seeds"] == [4, 5]
    expected = {"mean": pytest.approx(np.mean(values)), "std": pytest.approx(np.std(values, ddof=1)), "values": values}
    assert metrics["seeds"]["accuracy"] == expected


def test_tensorboard_reads_each_point_of_a_resumed_run_once(seeded):
    run, _ = seeded
    events = EventAccumulator(str(run / "tensorboard" / "custom"), purge_orphaned_data=False).Reload()
    for side, curve in json.loads((run / "history.json").read_text())["custom"].items():
        for quantity in ("loss", "accuracy"):
            points = events.Scalars(f"{quantity}/{side}")
            assert [point.step for point in points] == curve["step"]
            assert [point.value for point in points] == pytest.approx(curve[quantity], abs=1e-5)


def edited(run, copy, change, tables=("predictions.csv",)):
    """A copy of a run, with `change(position, row)` applied to its tables."""
    shutil.copytree(run, copy, ignore=shutil.ignore_patterns("checkpoints"))
    for table in tables:
        rows = list(csv.DictReader((copy / table).read_text().splitlines()))
        with (copy / table).open("w", newline="") as file:
            writer = csv.DictWriter(file, rows[0])
            writer.writeheader()
            writer.writerows(row | change(position, row) for position, row in enumerate(rows))
    return copy


def test_the_difference_is_paired_by_subject(seeded, tmp_path, capsys):
    def answering(right):
        def change(position, row):
            return {"subject": position // 3, "predicted": row["label"] if right.ravel()[position % 18] else "other"}

        return change

    poor, good = np.arange(3) < np.array([[0, 1, 0, 1, 2, 0], [3, 3, 2, 3, 3, 2]])[..., None]
    runs = [edited(seeded[0] / "seeds" / "5", tmp_path / n, answering(r)) for n, r in (("poor", poor), ("good", good))]
    (found,) = skeljax.compare(runs)["comparisons"]
    assert (found["paired_by"], found["better"], found["significant"]) == ("subjects", 6, True)
    assert found["difference"] == pytest.approx(good.mean() - poor.mean())
    assert found["p_values"]["subjects"] == pytest.approx(stats.ttest_rel(good.mean(1), poor.mean(1)).pvalue)
    assert command(["compare", *map(str, runs)]) == 0
    assert "66.7 points more accurate" in capsys.readouterr().out


def test_a_run_of_several_seeds_is_compared_by_their_mean(seeded):
    run, metrics = seeded
    found, accuracy = skeljax.compare(run / "seeds" / "5", run), metrics["seeds"]["accuracy"]
    assert found["flags"] == {"seed": [5, 4], "seeds": [1, 2]}
    assert found["runs"][1]["scores"]["accuracy"] == accuracy
    (comparison,) = found["comparisons"]
    assert comparison["difference"] == pytest.approx(accuracy["mean"] - accuracy["values"][1])
    assert (list(comparison["p_values"]), comparison["significant"]) == (["clips", "subjects", "seeds"], False)


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        (lambda _, row: {"name": f"moved/{row['name']}"}, None),
        (
            lambda _, row: {"label": "tripping"} if row["label"] == "falling" else {},
            "the labels of 6 test clips differ",
        ),
        (lambda _, row: {"digest": "0" + row["digest"]} if "digest" in row else {}, "same names but other joints"),
        (lambda _, row: {"split": "train"} if row["subject"] == "1" else {}, "18 and 9, with 9 in common"),
        (lambda *_: {"split": "train"}, "has no test clips"),
    ],
)
def test_only_the_same_test_clips_are_compared(change, reason, seeded, tmp_path):
    run = seeded[0] / "seeds" / "5"
    (found,) = skeljax.compare(run, edited(run, tmp_path / "other", change, ("predictions.csv", "split.csv")))[
        "comparisons"
    ]
    assert reason in found["reason"] if reason else found["difference"] == 0


def test_runs_of_format_1_are_compared(seeded, capsys):
    assert command(["compare", "--json", str(RELEASED / "paper"), str(RELEASED / "multistream"), str(seeded[0])]) == 0
    found = json.loads(capsys.readouterr().out)
    assert found["flags"]["model"] == ["paper", "multistream", "custom"]
    assert [comparison["comparable"] for comparison in found["comparisons"]] == [True, False]
