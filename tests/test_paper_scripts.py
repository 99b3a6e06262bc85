import json
import re
import subprocess
import sys
from pathlib import Path

import numpy as np

import reproduce_paper
import skeljax

SCRIPT = Path(__file__).parents[1] / "experiments" / "paper_method.py"


def test_the_script_to_copy_learns_and_saves_both_networks(recordings, tmp_path):
    given = f"--data={recordings}", f"--out={tmp_path / 'out'}", "--test_subjects=5", "--validation=0"
    quick = "--epochs=25", "--batch_size=12", "--learning_rate=2e-3"
    printed = subprocess.check_output([sys.executable, SCRIPT, *given, *quick], text=True)
    accuracy = dict(re.findall(r"(\w+) accuracy: ([\d.]+)%", printed))
    assert list(accuracy) == ["train", "test"]
    assert float(accuracy["train"]) > 60  # chance is a third
    saved = json.loads((tmp_path / "out" / "_METADATA").read_text())["tree_metadata"]
    assert {entry["key_metadata"][0]["key"] for entry in saved.values()} == {"extractor", "classifier"}


def test_the_draw_takes_whole_performances_evenly_over_classes(recordings):
    drawn = reproduce_paper.draw(skeljax.open_data(recordings), 20, seed=0)
    assert np.unique(drawn.column("performance"), return_counts=True)[1].tolist() == [3] * 6
    assert np.unique(drawn.column("label"), return_counts=True)[1].tolist() == [6] * 3


def test_the_table_has_validation_and_the_three_groups(run_of):
    metrics = json.loads((run_of("paper") / "metrics.json").read_text())
    cells = reproduce_paper.results(run_of("paper"), metrics)
    assert cells["CNN_RNN_2 validation accuracy"] == f"{metrics['validation']['accuracy']:.1%}"
    assert float(cells["CNN_RNN_2 validation loss"]) >= 0
    groups = [float(cells[f"test accuracy, {group}"][:-1]) for group in ("daily", "health", "mutual")]
    assert abs(np.mean(groups) - 100 * metrics["test"]["accuracy"]) < 0.1  # each group has one of the three classes
