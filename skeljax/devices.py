"""Spreading a batch over devices: CPU cores, GPUs, and those of other processes."""

import contextlib
import functools
import inspect
from collections.abc import Callable, Iterator, Sequence
from typing import Any, TypeVar, cast

import jax
import numpy as np
from jax.sharding import Mesh, NamedSharding, PartitionSpec
from jaxtyping import Int, PyTree

from skeljax.compiling import Tuning, compile_ahead, options
from skeljax.cores import available_cores

AXIS = "batch"
LEAST_ROWS = 8  # a device with fewer rows of a batch spends longer waiting for the others than working

Method = TypeVar("Method", bound=Callable)
Apply = Callable[[PyTree, PyTree], PyTree]  # from weights and inputs to outputs
Gather = Callable[[Int[np.ndarray, "*rows"]], PyTree]  # the host's arrays for some clips


@contextlib.contextmanager
def outside_callers_mesh() -> Iterator[None]:
    """Sets aside a mesh from the caller's `jax.set_mesh`, under which JAX refuses every other. Also a decorator."""
    with jax.set_mesh(None):
        yield


def keeps_batch_sharding(method: Method) -> Method:
    """Lets `method(self, inputs, key=None)` take a batch that is split over an explicit axis of the caller's mesh.

    Such an axis must be named at each reshape and loop, so inside the method XLA chooses. The result is split alike.
    """

    @functools.wraps(method)
    def call(*arguments: Any, **keywords: Any) -> Any:
        given = inspect.signature(method).bind(*arguments, **keywords)
        spec = jax.typeof(jax.tree.leaves(given.args[1])[0]).sharding.spec
        if not any(spec):
            return method(*arguments, **keywords)
        positional = functools.partial(method, **given.kwargs)
        return jax.sharding.auto_axes(positional, out_sharding=PartitionSpec(spec[0]))(*given.args)

    return cast(Method, call)


def make_mesh(devices: Sequence[Any], batch_size: int) -> Mesh:
    """As many of the devices as a batch of this size keeps busy, and as many from each process."""
    processes = sorted({device.process_index for device in devices})
    each = max(1, batch_size // (LEAST_ROWS * len(processes)))
    chosen = [[device for device in devices if device.process_index == process][:each] for process in processes]
    return Mesh(np.array([device for local in chosen for device in local]), (AXIS,))


def round_up(rows: int, mesh: Mesh) -> int:
    """The least number of rows, from this one up, that the devices share evenly."""
    return -(-rows // mesh.size) * mesh.size


def replicate(tree: PyTree, mesh: Mesh) -> PyTree:
    """A copy on every device. Each process must give the same values."""
    sharding = NamedSharding(mesh, PartitionSpec())
    return jax.tree.map(lambda leaf: jax.make_array_from_process_local_data(sharding, np.asarray(leaf)), tree)


def distribute(gather: Gather, rows: Int[np.ndarray, "*rows"], mesh: Mesh) -> PyTree:
    """Splits the last axis of `rows` over the devices. A process gathers only the rows of its own."""
    sharding = NamedSharding(mesh, PartitionSpec(*[None] * (rows.ndim - 1), AXIS))
    shares = sharding.addressable_devices_indices_map(rows.shape)
    parts = [jax.device_put(gather(rows[share]), device) for device, share in shares.items()]

    def join(*leaves: jax.Array) -> jax.Array:
        return jax.make_array_from_single_device_arrays(rows.shape + leaves[0].shape[rows.ndim :], sharding, leaves)

    return jax.tree.map(join, *parts)


def compiler_options(mesh: Mesh, tuning: Tuning = Tuning.USUAL) -> dict[str, Any]:
    """The options of `jax.jit` for a program that runs on each device of the mesh."""
    return options(tuning, fills_cores=len(mesh.local_devices) >= available_cores())


@functools.lru_cache(maxsize=16)
def _data_parallel(function: Apply, mesh: Mesh, tuning: Tuning) -> Apply:
    """`function(weights, inputs)` jitted so that each device takes a share of the rows, and all get the result."""

    whole, shared = (NamedSharding(mesh, spec) for spec in (PartitionSpec(), PartitionSpec(AXIS)))
    mapped = jax.shard_map(
        function, mesh=mesh, in_specs=(whole.spec, shared.spec), out_specs=shared.spec, check_vma=False
    )
    results = whole if mesh.is_multi_process else shared  # a process can read only its own devices
    chosen = compiler_options(mesh, tuning)
    return jax.jit(mapped, in_shardings=(whole, shared), out_shardings=results, compiler_options=chosen)


def map_rows(
    function: Apply, weights: PyTree, gather: Gather, count: int, mesh: Mesh, batch: int, tuning: Tuning = Tuning.USUAL
) -> PyTree:
    """`function(weights, inputs)` for `count` rows, on the host. It compiles once, whatever the count."""
    apply, rows = _data_parallel(function, mesh, tuning), np.arange(round_up(batch, mesh))
    done, running = [], None
    for start in range(0, count, len(rows)):
        inputs = _inputs(gather, np.minimum(start + rows, count - 1), mesh)
        if running is not None:  # waiting only now lets the gathering overlap with the batch before
            done.append(jax.device_get(running))
        running = apply(weights, inputs)
    return jax.tree.map(lambda *parts: np.concatenate(parts)[:count], *done, jax.device_get(running))


def compile_rows_ahead(
    function: Apply, weights: PyTree, gather: Gather, mesh: Mesh, batch: int, tuning: Tuning
) -> None:
    """Begins to compile, on another thread, what `map_rows` will need with these arguments."""
    inputs = _inputs(gather, np.zeros(round_up(batch, mesh), int), mesh)
    compile_ahead(_data_parallel(function, mesh, tuning), weights, inputs)


def _inputs(gather: Gather, rows: Int[np.ndarray, " rows"], mesh: Mesh) -> PyTree:
    """jit shares arrays out in a fifth of the time, but refuses to beside other processes, even on local devices."""
    return distribute(gather, rows, mesh) if jax.process_count() > 1 else gather(rows)


def is_first_process() -> bool:
    """Whether this is the process that writes files and shows progress."""
    return jax.process_index() == 0


def from_first_process(tree: PyTree, mesh: Mesh) -> PyTree:
    """The first process's arrays, in every process. Unlike JAX's broadcast, it suits machines of unequal cores.

    It also connects the mesh's devices, for which Gloo waits only 30 seconds: a first step may compile for longer.
    """
    if jax.process_count() == 1:
        return tree
    return jax.device_get(_first_devices(mesh)(replicate(tree, mesh)))


@functools.cache
def _first_devices(mesh: Mesh) -> Callable[[PyTree], PyTree]:
    def first(tree: PyTree) -> PyTree:
        return jax.tree.map(lambda leaf: jax.lax.all_gather(leaf, AXIS)[0], tree)

    return jax.jit(
        jax.shard_map(first, mesh=mesh, in_specs=PartitionSpec(), out_specs=PartitionSpec(), check_vma=False)
    )
