"""Traced functions as `skeljax.memo` keeps them, in StableHLO. That spares a command about a second."""

import os
import re
from collections.abc import Callable
from typing import TypeVar

import flax
import jax
from jaxtyping import PyTree

from skeljax import memo

Record = TypeVar("Record", bound=tuple)


def traced_once(function: Callable[..., Record], description: object, record: type[Record]) -> Callable[..., Record]:
    """A function for `jax.jit` that takes the trace of `function` from the cache, for each shape of its arguments.

    Args:
        function: From trees of arrays to a named tuple of arrays.
        description: Its `repr` tells the function from any other.
        record: The class of that tuple.
    """

    def call(*arguments: PyTree) -> Record:
        if not memo.is_enabled() or jax.default_backend() != "cpu":
            return function(*arguments)
        leaves, structure = jax.tree.flatten(arguments)
        shapes = [jax.ShapeDtypeStruct(leaf.shape, leaf.dtype) for leaf in leaves]

        def trace() -> bytes:
            flat = jax.jit(lambda *leaves: tuple(function(*jax.tree.unflatten(structure, leaves))))
            with jax.sharding.use_abstract_mesh(jax.sharding.AbstractMesh((), ())):  # it is one device's share
                return bytes(jax.export.export(flat)(*shapes).serialize())

        exported = jax.export.deserialize(bytearray(memo.remembered(_key((description, shapes)), trace)))
        return record(*exported.call(*leaves))

    return call


def _key(description: object) -> str:
    settings = sorted(item for item in os.environ.items() if item[0].startswith(("JAX_", "FLAX_")))
    without_addresses = re.sub(r" at 0x\w+>", ">", repr(description))
    return repr((jax.__version__, flax.__version__, settings, without_addresses))
