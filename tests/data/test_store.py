import errno
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from skeljax.data import store
from skeljax.errors import SkeljaxError
from skeljax.formats.options import ReadOptions
from skeljax.sources import loading, opening
from skeljax.sources.opening import open_data, prepare
from tests.people import person, save, save_ntu


@pytest.fixture
def source(tmp_path):
    for action in (1, 2, 3):
        save_ntu(tmp_path / "ntu", f"S001C001P001R001A00{action}", person(3 + action))
    save(tmp_path / "ntu" / "cut.skeleton", "3\n")
    return tmp_path / "ntu"


@pytest.fixture
def out(tmp_path):
    return tmp_path / "stores" / "ntu"


@pytest.fixture
def workers(monkeypatch):
    monkeypatch.setattr(loading, "PARALLEL_BYTES", 0)
    monkeypatch.setattr(loading, "TASK_BYTES", 1)
    monkeypatch.setattr(loading, "available_cores", lambda: 2)


def assert_same(one, other):
    for field in ("infos", "layout", "classes", "recordings", "skipped", "corpus", "read_as"):
        assert getattr(one, field) == getattr(other, field)
    for a, b in zip(one, other, strict=True):
        assert_array_equal(a.joints, b.joints)


def test_a_store_is_mapped_and_equals_its_source(source, out):
    prepare([source], out)
    moved = open_data([out.rename(out.with_name("moved"))])
    assert isinstance(moved.poses, np.memmap)
    assert_same(moved, open_data([source]))


def test_a_store_takes_exclusions(source, out, tmp_path):
    prepare([source], out)
    options = ReadOptions(exclude=str(save(tmp_path / "list.txt", "S001C001P001R001A002.skeleton\ncut")))
    dataset = open_data([out], options)
    assert (len(dataset), dataset.classes, dataset.skipped) == (2, ("drink water", "brushing teeth"), ())


def test_the_same_command_changes_nothing_until_the_source_does(source, out):
    prepare([source], out)
    written = (out / store.POSES).stat()
    prepare([source / ".." / "ntu"], out)
    assert (out / store.POSES).stat().st_mtime_ns == written.st_mtime_ns
    save_ntu(source, "S001C001P001R001A004")
    assert len(prepare([source], out)) == 4
    assert list(out.parent.iterdir()) == [out]


def test_nothing_else_is_overwritten(source, out):
    prepare([source], out)
    with pytest.raises(SkeljaxError, match="store of other sources"):
        prepare([source / "S001C001P001R001A001.skeleton"], out)
    notes = save(out / ".notes", "mine")
    for target in (source, out, notes):
        with pytest.raises(SkeljaxError, match="other than a store"):
            prepare([source], target)


def test_a_large_source_is_cached_and_never_stale(source, tmp_path, monkeypatch):
    monkeypatch.setattr(opening, "IN_MEMORY_BYTES", 0)
    monkeypatch.setenv("SKELJAX_CACHE", str(tmp_path / "cache"))
    options = ReadOptions(exclude=str(save(tmp_path / "list.txt", "")))
    assert len(open_data([source], options)) == 3
    save(tmp_path / "list.txt", "S001C001P001R001A001")
    assert len(open_data([source], options)) == 2
    save_ntu(source, "S001C001P001R001A002", person(9))
    assert len(open_data([source], options)[0].joints) == 9
    (cached,) = (tmp_path / "cache" / "stores").iterdir()
    (cached / store.INDEX).write_text("damaged")
    assert len(open_data([source], options)) == 2


@pytest.mark.parametrize(
    ("name", "damage", "cause"),
    [
        (store.POSES, lambda data: data[:-300], "damaged"),
        (store.POSES, lambda data: bytes(len(data)), "damaged"),
        (store.INDEX, lambda data: data.replace(b"drink", b"drunk"), "damaged"),
        (store.INDEX, lambda data: b"", "damaged"),
        (store.INDEX, lambda data: data.replace(b'"version": ', b'"version": 9'), "upgrade skeljax"),
    ],
)
def test_a_damaged_or_future_store_is_refused(source, out, name, damage, cause):
    prepare([source], out)
    save(out / name, damage((out / name).read_bytes()))
    with pytest.raises(SkeljaxError, match=cause):
        open_data([out])


def test_a_full_disk_leaves_the_old_store(source, out, monkeypatch):
    def full(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    prepare([source], out)
    save_ntu(source, "S001C001P001R001A004")
    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(SkeljaxError, match="No space left"):
        prepare([source], out)
    assert (len(open_data([out])), list(out.parent.iterdir())) == (3, [out])


def test_two_at_once_both_succeed_and_leave_one_store(source, out, monkeypatch):
    def overtaken(*arguments):
        monkeypatch.undo()
        prepare(source, out)
        store._take_place(*arguments)

    monkeypatch.setattr(store, "_take_place", overtaken)
    prepare(source, out)
    assert_same(open_data(out), open_data(source))
    assert list(out.parent.iterdir()) == [out]


def test_what_a_killed_process_left_is_removed(source, out):
    save(out.with_name(".ntu.partial-x") / "lock", "")
    prepare([source], out)
    assert list(out.parent.iterdir()) == [out]


def test_workers_give_the_same_clips(source, out, request):
    expected = open_data([source])
    request.getfixturevalue("workers")
    assert_same(prepare([source], out), expected)


def test_a_worker_that_dies_leaves_no_store(source, out, workers, monkeypatch):
    monkeypatch.setattr(loading, "_load_task", lambda *_: os._exit(1))
    with pytest.raises(SkeljaxError, match="died"):
        prepare([source], out)
    assert not list(out.parent.iterdir())


def test_an_unguarded_script_runs_once_and_loads_nothing_heavy(source, tmp_path):
    script = f"""
import sys
from skeljax.sources import loading
from skeljax.sources import opening
loading.PARALLEL_BYTES, loading.TASK_BYTES, loading.available_cores = 0, 1, lambda: 2
print(len(opening.open_data({str(source)!r})), {{"jax", "scipy", "matplotlib"}} & sys.modules.keys())
"""
    result = subprocess.run(
        [sys.executable, Path(save(tmp_path / "script.py", script))], capture_output=True, text=True
    )
    assert (result.stdout, result.stderr) == ("3 set()\n", "")
