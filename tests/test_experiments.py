"""Every script in experiments/ runs at its smallest size, and prints what it is for."""

import importlib.util
import json
import os
import re
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path
from typing import NamedTuple

import jax
import numpy as np
import pytest
from PIL import Image

from jit_timing import covered
from timing import duration

ROOT = Path(__file__).parents[1]
EXPERIMENTS = ROOT / "experiments"
pytestmark = pytest.mark.xdist_group("experiments")  # later scripts reuse the runs of earlier ones


class Smallest(NamedTuple):
    """In `arguments`, {out} is a folder that the scripts share, {ntu} synthetic files and {data} the real sets, cut."""

    arguments: str
    prints: str  # a regular expression
    needs: str = ""  # a package that the tests do not install


ONE_RUN = "--data={data} --out={out}/runs --seeds=0 --epochs=1"
SMALLEST = {
    "accuracy.py": Smallest(f"{ONE_RUN} --sets=nw-ucla --models=multistream --tables=accuracy", r"nw-ucla \| \d"),
    "applications.py": Smallest(f"{ONE_RUN} --models=multistream --parts=retrieval", r"multistream \| \d"),
    "attribution.py": Smallest("--out={out}/runs --seeds=0 --epochs=1 --subjects=3", r"\| hop \| travel; 2 \| \w"),
    "behaviour.py": Smallest(f"{ONE_RUN} --sets=nw-ucla --parts=ignored", r"A passer-by \| \d"),
    "benchmark_ddnet.py": Smallest(
        "--data={data}/shrec17.zip --rounds=1 --epochs=1 --published_epochs=1 --parts=rates", "DD-Net", "torch"
    ),
    "benchmark_default.py": Smallest("--clips=100 --rounds=1", "clips/s"),
    "benchmark_detection.py": Smallest("--minutes=1 --out={out}/detection", r"now \| [\d,]+ \|"),
    "benchmark_jit.py": Smallest("--ways=jit --seconds=0", r"(?s)(\| jit \| 1 \| \d.*){4}"),
    "benchmark_poses.py": Smallest("--data={data}/ur-fall.zip --peer={python} --rounds=1", "videos", "mediapipe"),
    "benchmark_prepare.py": Smallest("--clips=20", r"prepare from a zip +\d"),
    "benchmark_readers.py": Smallest("--sizes=30 --seconds=0", r"BVH.* \| \d"),
    "benchmark_torch.py": Smallest("--part=image --part=command --rounds=1 --epochs=1", r"clip \|.*\dx", "torch"),
    "chart_speed.py": Smallest("{out}/speeds.json --out={out}/speeds.png", "speeds.png"),
    "counting.py": Smallest("--data={data}", r"MSRC-12, all \| \d"),
    "detection.py": Smallest(f"{ONE_RUN} --sets=utkinect --noclassifier", r"utkinect \| \d"),
    "doubts.py": Smallest(f"{ONE_RUN} --sets=utd-mhad --folds=2", r"utd-mhad \| 0 \| \d+ of"),
    "first_result.py": Smallest("--people=4 --minutes=0.1 --train_only", r"train.* \| \d"),
    "reproduce_paper.py": Smallest(
        "--data={ntu} --out={out}/paper --epochs=1 --batch_size=12", r"CNN_RNN_2 test accuracy( +[\d.]+%){3}"
    ),
    "survey.py": Smallest("--only=prepare --large=0.2", r"prepare.* \| \d"),
    "ur_fall_manifest.py": Smallest("--data={data}/ur-fall.zip --out={out}/ur-fall", "segments.csv"),
    "utkinect_manifest.py": Smallest("--data={data}/utkinect.zip --out={out}/utkinect", "manifest.csv"),
    "video_poses.py": Smallest("--data={data}/ur-fall.zip", r"after: on the person +all +\d"),
    "baselines/ddnet_train.py": Smallest(
        "--manifest={data}/shrec17/manifest.csv --size=small --epochs=1", "accuracy", "torch"
    ),
    "baselines/mediapipe_poses.py": Smallest("{out}", "", "mediapipe"),
    "baselines/torch_train.py": Smallest("--features={out}/features.npz --epochs=1", r"test accuracy \d", "torch"),
}
RUN_ELSEWHERE = {"paper_method.py"}  # by test_paper_scripts.py, which also sees that it learns
# The recordings that are kept of each real set. Its other files are all kept, and its tables lose the others' rows.
KEPT = {
    "nw-ucla": r"_s0[1-3]_e01",
    "utd-mhad": r"a(1|2|22)_s[1-4]_t[12]",
    "repcount": r"stu1_3",
    "msrc12": r"P1_1_10_",
    "shrec17": r"g0[12]_f1_s0[1-4]",
    "ur-fall": r"adl-02|fall-04",
    "utkinect": r"",
}


def run_script(name, *arguments):
    environment = os.environ | {"PYTHONPATH": f"{ROOT}{os.pathsep}{EXPERIMENTS}"}
    command = [sys.executable, EXPERIMENTS / name, *arguments]
    return subprocess.run(command, cwd=ROOT, env=environment, capture_output=True, encoding="utf-8")


@pytest.fixture(scope="module")
def small_data(real_data, tmp_path_factory):
    folder = tmp_path_factory.mktemp("data")
    for name, pattern in KEPT.items():
        with zipfile.ZipFile(real_data / f"{name}.zip") as whole, zipfile.ZipFile(folder / f"{name}.zip", "w") as small:
            for member in whole.namelist():
                if member.endswith(".csv"):
                    header, *rows = whole.read(member).decode().splitlines(keepends=True)
                    small.writestr(member, header + "".join(row for row in rows if re.search(pattern, row)))
                elif member.endswith(("layout.json", ".txt")) or re.search(pattern, member):
                    small.writestr(member, whole.read(member))
    shutil.unpack_archive(folder / "shrec17.zip", folder / "shrec17")
    return folder


@pytest.fixture(scope="module")
def out(tmp_path_factory, run_of):
    """It starts with what some scripts read: a finished run, timings and features."""
    folder, rng = tmp_path_factory.mktemp("out"), np.random.default_rng(0)
    shutil.copytree(run_of("multistream"), folder / "detection" / "now")
    speeds = {"processor": "Any", "seconds": {"A step": {"skeljax": 1, "PyTorch": 2}}}
    (folder / "speeds.json").write_text(json.dumps(speeds))
    features = rng.standard_normal((4, 10, 147), np.float32)
    np.savez(folder / "features.npz", features=features, labels=[0, 1, 0, 1], is_test=[False, False, True, True])
    return folder


def test_every_script_has_an_entry():
    scripts = [path for path in EXPERIMENTS.rglob("*.py") if '__name__ == "__main__"' in path.read_text("utf-8")]
    assert {path.relative_to(EXPERIMENTS).as_posix() for path in scripts} == {*SMALLEST, *RUN_ELSEWHERE}


@pytest.mark.parametrize("name", SMALLEST)
def test_the_script_runs(name, out, recordings, request):
    arguments, prints, needs = SMALLEST[name]
    if needs and not importlib.util.find_spec(needs):
        pytest.skip(f"it needs {needs}, which is not installed")
    data = request.getfixturevalue("small_data") if "{data}" in arguments else None
    places = {"out": out, "ntu": recordings, "data": data, "python": sys.executable}
    finished = run_script(name, *(argument.format(**places) for argument in arguments.split()))
    assert finished.returncode == 0, finished.stderr
    assert re.search(prints, finished.stdout)


def test_benchmark_jit_times_a_users_module_in_every_way(tmp_path):
    module, ways = f"--module={ROOT / 'tests' / 'helpers.py'}:Tiny", ["eager", "jit", "jit+vmap", "sharded"]
    outputs = f"--json={tmp_path / 'a.json'}", f"--chart={tmp_path / 'a.png'}"
    finished = run_script("benchmark_jit.py", module, "--gradient", "--batch_sizes=17", "--seconds=0", *outputs)
    assert finished.returncode == 0, finished.stderr
    results = json.loads((tmp_path / "a.json").read_text())
    assert results["jax"] == jax.__version__
    assert [(row["case"], row["way"], row["batch_size"]) for row in results["rows"]] == [
        ("Tiny", way, size) for way, size in zip(ways, [1, 1, 17, 17], strict=True)
    ]
    assert [row["programs"] > 1 for row in results["rows"]] == [True, False, False, False]
    for row in results["rows"]:
        assert row["tracing"] > 0 and row["compiling"] > 0 and row["tracing"] + row["compiling"] < row["first_call"]
        assert f"| {row['way']} | {row['batch_size']} | {duration(row['tracing'])} |" in finished.stdout
    with Image.open(tmp_path / "a.png") as chart:
        assert len(chart.getcolors(2**16)) > 50


def test_nested_spans_are_counted_once():
    assert covered([(1, 2), (0, 5), (4, 6), (8, 9)]) == 7
