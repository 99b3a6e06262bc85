import re
import shutil
from pathlib import Path

import pytest

import skeljax
from skeljax.cli.flags import explain
from skeljax.cli.table import COMMANDS

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
REFERENCE = (ROOT / "docs" / "reference.md").read_text(encoding="utf-8")


def blocks(page):
    return re.findall(r"```python\n(.*?)```", page.read_text(encoding="utf-8"), re.DOTALL)


@pytest.mark.parametrize("page", filter(blocks, PAGES), ids=lambda page: page.name)
def test_the_python_examples_run(page, run_of, recordings, tmp_path, monkeypatch, capsys):
    if "onnxruntime" in "".join(blocks(page)):
        pytest.importorskip("jax2onnx")
    shutil.copytree(run_of("multistream"), tmp_path / "runs" / "demo")
    shutil.copytree(recordings, tmp_path / "runs" / "demo" / "synthetic")
    monkeypatch.chdir(tmp_path)
    exec("\n".join(blocks(page)), {"__name__": "example"})
    expected = {"detection.md": "fell at", "using.md": "falling", "README.md": "falling"}
    assert expected.get(page.name, "") in capsys.readouterr().out


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8")):
        target = page.parent / file if file else page
        assert target.exists()
        if anchor:
            headings = re.findall(r"^#+ (.+)", target.read_text(encoding="utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]


def test_the_reference_has_every_flag_and_public_name():
    for flag, text in {explain(field) for command in COMMANDS.values() for field in command.fields}:
        assert f"| `{flag}` | {text} |" in REFERENCE.replace("\\|", "|")
    for name in {*skeljax.__all__, *skeljax.preprocess.__all__} - {"preprocess"}:
        assert f"`{name}" in REFERENCE
