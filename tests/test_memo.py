import jax
import jax.numpy as jnp
import numpy as np
import pytest

from skeljax import memo
from skeljax.models.network import Output
from skeljax.models.traces import traced_once


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.setenv("SKELJAX_CACHE", str(tmp_path))
    monkeypatch.setattr(memo, "_source", None)
    memo.enable()
    return tmp_path / "traced"


def test_an_entry_serves_only_its_key_and_its_source_code(monkeypatch):
    assert [memo.remembered(key, lambda made=made: made) for key, made in [("a", b"1"), ("a", b"2"), ("b", b"3")]] == [
        b"1",
        b"1",
        b"3",
    ]
    monkeypatch.setattr(memo, "_source", "after an upgrade")
    assert memo.remembered("a", lambda: b"4") == b"4"


def test_a_damaged_entry_is_made_again(folder):
    memo.remembered("a", lambda: b"first\nsecond")
    (entry,) = folder.iterdir()
    entry.write_bytes(entry.read_bytes()[:-1])
    assert memo.remembered("a", lambda: b"anew") == b"anew" == memo.remembered("a", bytes)


def test_the_cache_is_bounded_and_need_not_be_writable(folder, monkeypatch):
    monkeypatch.setattr(memo, "MOST_ENTRIES", 3)
    for key in "abcde":
        memo.remembered(key, bytes)
    assert len(list(folder.iterdir())) == 3
    monkeypatch.setenv("SKELJAX_CACHE", str(next(folder.iterdir())))  # a file
    assert memo.remembered("a", lambda: b"made") == b"made"


@pytest.mark.skipif(jax.default_backend() != "cpu", reason="traces are kept only for a CPU")
def test_a_function_is_traced_once_for_each_shape_and_description():
    traces = []

    def run(factor, size):
        def function(values):
            traces.append((factor, size))
            return Output(factor * values["x"], jnp.sum(values["x"]))

        return jax.jit(traced_once(function, factor, Output))({"x": np.ones(size, np.float32)})

    results = [run(factor, size) for factor, size in [(2, 3), (2, 3), (5, 3), (2, 4)]]
    assert [(result.logits[0], result.embedding) for result in results] == [(2, 3), (2, 3), (5, 3), (2, 4)]
    assert traces == [(2, 3), (5, 3), (2, 4)]
