import re
import shutil
from pathlib import Path

import pytest

import skeljax
import write_flags
from follow import DOCS, blocks, commands
from skeljax.cli import flags
from skeljax.cli.table import COMMANDS

PAGES = [*sorted(DOCS.parent.glob("*.md")), *sorted(DOCS.rglob("*.md"))]
# What each page's Python prints. The tutorials have tests of their own.
PRINTED = {
    "README.md": "falling",
    "counting.md": r"^5 \[",
    "detection.md": "fell at",
    "formats.md": r"\(2, 25, 4\)",
    "library.md": r"^(0\.[5-9]|1\.0)",
    "using.md": "falling",
}


def name(page: Path) -> str:
    return page.relative_to(DOCS.parent).as_posix()


def has_examples(page):
    return page.parent.name != "tutorials" and blocks(page, "python")


@pytest.mark.parametrize("page", list(filter(has_examples, PAGES)), ids=name)
def test_the_python_examples_run(page, run_of, recordings, tmp_path, monkeypatch, capsys):
    code = "\n".join(blocks(page, "python"))
    if "onnxruntime" in code:
        pytest.importorskip("jax2onnx")
    shutil.copytree(run_of("multistream"), tmp_path / "runs" / "demo")
    shutil.copytree(recordings, tmp_path / "runs" / "demo" / "synthetic")
    monkeypatch.chdir(tmp_path)
    exec(code, {"__name__": "example"})
    assert re.search(PRINTED[page.name], capsys.readouterr().out, re.MULTILINE)


def test_every_command_in_the_docs_has_only_flags_that_exist():
    shown = [arguments for page in PAGES for block in blocks(page, "sh") for arguments in commands(block)]
    assert len(shown) > 30
    for command, *arguments in shown:
        flags.parse(COMMANDS[command].fields, [word for word in arguments if not word.startswith("--flagfile")])


@pytest.mark.parametrize("page", PAGES, ids=name)
def test_links_lead_somewhere(page):
    for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8")):
        target = page.parent / file if file else page
        assert target.exists()
        if anchor:
            headings = re.findall(r"^#+ (.+)", target.read_text(encoding="utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]


def test_the_api_page_has_every_public_name():
    documented = re.findall(r"auto\w+:: skeljax\.(\w+)", (DOCS / "api.md").read_text(encoding="utf-8"))
    assert set(skeljax.__all__) <= set(documented)


def test_the_reference_has_the_flags_as_they_are():
    page = write_flags.PAGE.read_text(encoding="utf-8")
    assert page == write_flags.updated(page), "run python docs/scripts/write_flags.py"
    assert [name for name in skeljax.preprocess.__all__ if f"`{name}`" not in page] == []
