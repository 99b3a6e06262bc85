import json
import subprocess
import sys

import numpy as np
import pytest

from skeljax.cli.main import run as command
from skeljax.cli.table import COMMANDS
from tests.helpers import launch


def lines(capsys):
    return [json.loads(line) for line in capsys.readouterr().out.splitlines()]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("train --data={tmp}/absent --out={tmp}/run", "absent"),
        ("train --data={tmp}/empty --out={tmp}/run", "empty"),
        ("train --data={tmp}/cut.skeleton --out={tmp}/run", "cut.skeleton"),
        ("train --data={data} --out={tmp}/run --epoch=3", "did you mean --epochs"),
        ("train --data={data} --out={tmp}/run --epochs=many", "--epochs"),
        ("train --data={data} --out={tmp}/run --epochs=0", "above 0"),
        ("train --data={data} --out={tmp}/run --model=resnet", "multistream, paper"),
        ("train --data={data} --out={tmp}/run --model=paper --depth=2", "--model=multistream"),
        ("train --data={data} --out={tmp}/run --flagfile={tmp}/absent", "absent"),
        ("train --data={data} --out={tmp}/cut.skeleton/run", "cannot write"),
        ("train --data={data}", "needs --out"),
        ("predict --run={tmp} {data}", "is not a run"),
        ("predict --run={tmp}", "needs a file"),
        ("evaluate --run={tmp} --epochs=3", "unknown flag --epochs"),
        ("inspect {data} --animate={tmp}/mine.gif", "skeljax did not write it"),
        ("trian", "no command 'trian'"),
    ],
)
def test_a_fault_gets_one_line(arguments, message, recordings, tmp_path, capsys):
    (tmp_path / "empty").mkdir()
    (tmp_path / "mine.gif").write_text("mine")
    (tmp_path / "cut.skeleton").write_bytes(min(recordings.iterdir()).read_bytes()[:5000])
    assert command([word.format(tmp=tmp_path, data=recordings) for word in arguments.split()]) == 1
    out, err = capsys.readouterr()
    assert (out, len(err.splitlines())) == ("", 1)
    assert message in err
    assert not (tmp_path / "run").exists()


def test_help_shows_a_commands_flags_alone(capsys):
    for name in COMMANDS:
        assert command([name, "--help"]) == 0
        assert ("--epochs" in capsys.readouterr().out) == (name == "train")


def test_what_needs_no_jax_loads_none(recordings, tmp_path):
    script = f"""
import sys, skeljax
from skeljax.cli.main import run
data = {str(recordings)!r}
for line in (["--help"], ["train", "--help"], ["inspect", data], ["prepare", data, "--out=store"]):
    assert run(line) == 0
assert "jax" not in sys.modules
import jax
before = dict(jax.config.values)
skeljax.preprocess.paper_features
assert not {{"orbax", "matplotlib", "flax"}} & set(sys.modules)
skeljax.load, skeljax.train
assert all(jax.config.values[name] == value for name, value in before.items())
"""
    subprocess.run([sys.executable, "-c", script], check=True, cwd=tmp_path, capture_output=True)


def test_predict_keeps_the_order_and_goes_on_past_a_bad_file(run_of, recordings, capsys):
    files = [str(path) for path in sorted(recordings.glob("*P001*"), reverse=True)]
    assert command(["predict", f"--run={run_of('paper')}", "--json", files[0], "absent.skeleton", *files[1:]]) == 1
    printed = lines(capsys)
    assert [line["file"] for line in printed] == files
    assert all(line["top"][0] == {"label": line["label"], "probability": line["probability"]} for line in printed)


def test_evaluate_embed_and_search_through_the_command(run_of, recordings, tmp_path, capsys):
    run, query = f"--run={run_of('multistream')}", min(recordings.iterdir())
    (tmp_path / "flags").write_text(f"{run}\n--json\n")
    process = launch("evaluate", f"--flagfile={tmp_path / 'flags'}")
    assert json.loads(process.communicate()[0]).keys() >= {
        "train",
        "validation",
        "test",
        "duplicates_dropped",
        "parameters",
    }
    for _ in range(2):  # its own file may be written again
        assert command(["embed", run, f"--data={recordings}", f"--out={tmp_path / 'e.npz'}"]) == 0
    with np.load(tmp_path / "e.npz") as saved:
        assert saved["features"].shape == (45, 128)
        assert (saved["names"][0], saved["labels"][0]) == (query.stem, "hand waving")
    capsys.readouterr()
    assert command(["search", run, f"--data={recordings}", str(query), "--json", "--top=3"]) == 0
    assert [line["label"] for line in lines(capsys)] == ["hand waving"] * 3
