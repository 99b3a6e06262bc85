"""The public data sets load with the flag files in experiments/ and no code of their own."""

import gzip
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from skeljax.data.summary import summarize
from skeljax.formats.corpora import NTU_CLASSES, ntu_info
from skeljax.formats.options import ReadOptions
from skeljax.options import from_keywords
from skeljax.sources.opening import open_data
from skeljax.sources.patterns import Exclusions

ROOT = Path(__file__).parents[2]


def options(name):
    lines = (ROOT / "experiments" / "datasets" / f"{name}.flags").read_text().splitlines()
    flags = dict(line[2:].split("=", 1) for line in lines if line.startswith("--"))
    return from_keywords(
        {key: int(value) if value.isdecimal() else value for key, value in flags.items()}, ReadOptions
    )[0]


@pytest.mark.parametrize(
    ("name", "clips", "classes", "subjects", "skipped", "pairs", "duplicates"),
    [
        ("nw-ucla", 1484, 10, 10, 0, 0, 95),
        ("utd-mhad", 861, 27, 8, 0, 0, 0),
        ("msr-action3d", 566, 20, 10, 1, 0, 0),
        ("sbu", 282, 8, 21, 0, 282, 0),
    ],
)
def test_counts_and_axes(real_data, monkeypatch, name, clips, classes, subjects, skipped, pairs, duplicates):
    monkeypatch.chdir(ROOT)
    dataset = open_data([real_data / f"{name}.zip"], options(name))
    summary = summarize(dataset)
    assert (summary["clips"], summary["two_body_clips"]) == (clips, pairs)
    counts = [len(summary[key]) for key in ("classes", "subjects", "skipped", "duplicates")]
    assert counts == [classes, subjects, skipped, duplicates]
    assert not any(map(str.isdecimal, dataset.classes))

    first = np.array([clip.joints[0, : 1 + bool(pairs)] for clip in dataset])
    joint = {name: first[:, 0, index] for index, name in enumerate(dataset.layout.joints)}
    assert 1.2 < np.median(joint["head"][:, 1] - joint["left_ankle"][:, 1]) < 1.8
    # Alone, people face the camera, and in pairs each other. On right-handed axes, left x up is forward.
    facing = first[:, 1, 0] - first[:, 0, 0] if pairs else np.array([0, 0, -1])
    forward = np.cross(joint["left_shoulder"] - joint["right_shoulder"], [0, 1, 0])
    assert ((forward * facing).sum(-1) > 0).mean() > 0.8


def test_utkinect_manifest(real_data, tmp_path):
    script = ROOT / "experiments" / "utkinect_manifest.py"
    subprocess.run([sys.executable, script, f"--data={real_data / 'utkinect.zip'}", f"--out={tmp_path}"], check=True)
    dataset = open_data([tmp_path / "manifest.csv"], options("utkinect"))
    assert (len(dataset), len(dataset.classes), len(dataset.recordings)) == (199, 10, 20)


def test_the_makers_list_excludes_no_usable_ntu_clip(real_data):
    listed = real_data / "ntu" / "NTU_RGBD120_samples_with_missing_skeletons.txt"
    exclusions = Exclusions(str(listed))
    assert sum(f"folder/{name}.skeleton" in exclusions for name in listed.read_text().splitlines()[3:]) == 535
    usable = gzip.decompress((real_data / "ntu" / "usable-names.txt.gz").read_bytes()).decode().split()[::7]
    assert not any(name in exclusions for name in usable)
    assert {ntu_info(name).label for name in usable} == set(NTU_CLASSES)
