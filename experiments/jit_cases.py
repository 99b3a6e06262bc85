"""What benchmark_jit.py can time, and the ways to call it."""

import functools
from collections.abc import Callable
from typing import Any, NamedTuple

import jax
import numpy as np
from flax import nnx
from jaxtyping import PyTree

from skeljax import devices
from skeljax.compiling import Tuning, options
from skeljax.data.packing import ClipArrays
from skeljax.models.architecture import Architecture
from skeljax.preprocess import normalize_clip, paper_features
from skeljax.skeleton import Layout
from timing import Work

FRAMES = 100  # of a clip that is preprocessed


class Case(NamedTuple):
    """A function to time."""

    function: Callable[[PyTree, ClipArrays], PyTree]  # of its weights and a batch of clips
    weights: PyTree
    frames: int
    layout: Layout
    tuning: Tuning = Tuning.USUAL  # the compiler's settings, which for a network are those that skeljax gives it

    def clips(self, count: int) -> ClipArrays:
        """Random clips of one body. Their values have no effect on the time."""
        shape = (count, self.frames, 1, len(self.layout.joints), 3)
        return ClipArrays.of(np.random.default_rng(0).standard_normal(shape, np.float32))


def preprocessing_cases(layout: Layout) -> dict[str, Case]:
    """The paper's features, which only pick values, and the default model's normalisation, which computes."""

    def case(of_one_clip: Callable[[ClipArrays], jax.Array]) -> Case:
        return Case(lambda _, clips: jax.vmap(of_one_clip)(clips), (), FRAMES, layout)

    return {
        "paper_features": case(lambda clip: paper_features(clip.joints[:, 0], clip.length, layout=layout)),
        "normalize_clip": case(lambda clip: normalize_clip(clip.joints, layout, clip.length)),
    }


def network_case(architecture: Architecture, module: Any = None, *, gradient: bool = False) -> Case:
    """From clips to logits, preprocessing included, or with `gradient` on to the gradient of all the weights."""
    network = architecture.outline(module)
    graph, shapes, others = nnx.split(network, nnx.Param, ...)
    rng = np.random.default_rng(0)  # NumPy compiles nothing, and a network's own initial weights take seconds

    def filled(leaf: Any) -> Any:
        is_shape = isinstance(leaf, jax.ShapeDtypeStruct)
        return rng.normal(0, 0.05, leaf.shape).astype(leaf.dtype) if is_shape else leaf

    leaves, structure = jax.tree.flatten(jax.tree.map(filled, shapes))  # a flat list is the cheapest argument
    others = jax.tree.map(filled, others)

    def logits(weights: list[jax.Array], clips: ClipArrays) -> jax.Array:
        merged = nnx.merge(graph, jax.tree.unflatten(structure, weights), others, copy=True)
        return merged(merged.preprocess_batch(clips)).logits

    function = jax.grad(lambda weights, clips: logits(weights, clips).sum()) if gradient else logits
    return Case(function, leaves, network.frames, architecture.layout, network.tuning)


def eager(case: Case, clips: ClipArrays) -> Work:
    """A call without `jax.jit`, which runs one operation at a time."""
    return functools.partial(case.function, *jax.device_put((case.weights, clips)))


def jitted(case: Case, clips: ClipArrays) -> Work:
    """One compiled call."""
    function = jax.jit(case.function, compiler_options=options(case.tuning))
    return functools.partial(function, *jax.device_put((case.weights, clips)))


def sharded(case: Case, clips: ClipArrays) -> Work:
    """One compiled call with a share of the batch on each core, as skeljax trains and predicts."""
    count = len(clips.joints)
    mesh = devices.make_mesh(jax.devices(), count)
    rows, by_rows = np.arange(devices.round_up(count, mesh)) % count, jax.P(devices.AXIS)
    shares = devices.distribute(lambda chosen: ClipArrays(*(values[chosen] for values in clips)), rows, mesh)
    mapped = jax.shard_map(case.function, mesh=mesh, in_specs=(jax.P(), by_rows), out_specs=by_rows, check_vma=False)
    function = jax.jit(mapped, compiler_options=devices.compiler_options(mesh, case.tuning))
    return functools.partial(function, devices.replicate(case.weights, mesh), shares)


WAYS = {"eager": eager, "jit": jitted, "vmap": eager, "jit+vmap": jitted, "sharded": sharded}
ON_ONE_CLIP = ("eager", "jit")
