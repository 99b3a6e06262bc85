"""One ONNX file from raw joints to probabilities."""

import dataclasses
import functools
import json
import logging
from collections.abc import Callable
from pathlib import Path
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Float, Int

from skeljax.data.packing import ClipArrays
from skeljax.errors import SkeljaxError
from skeljax.files import SIGNATURE, check_replaceable, whole_file
from skeljax.formats.values import image_scale
from skeljax.models.forward import as_function
from skeljax.models.network import Network
from skeljax.preprocess.gaps import fill_gaps
from skeljax.runs.card import ModelCard
from skeljax.skeleton.mapping import joint_map

try:
    import jax2onnx
    import onnx
    import onnxruntime
except ImportError:
    raise SkeljaxError('export needs the onnx extra; in the checkout, run: pip install ".[onnx]"') from None

TOLERANCE = 1e-4

# Trimming and `Dataset.gather`, for two bodies. It is written in ONNX, since only its shapes depend on the input's.
_GATHER = """
gather (float[batch, frames, bodies, {joints}, {channels}] joints)
    => (float[batch, {count}, 2, {joints}, {channels}] clips, int32[batch, 1] lengths)
    <int64[1] count = {{{count}}}, int64[{count}] steps = {{{steps}}}, int64[{dimensions}] axes = {{{axes}}},
     float[1] nought = {{0}}, int64[1] zero = {{0}}, int64[1] one = {{1}}, int64[1] two = {{2}},
     int64[3] within_frame = {{2, 3, 4}}, int64[10] another_body = {{0, 0, 0, 0, 0, 0, 0, 1, 0, 0}}>
{{
    coordinates = Gather <axis = 4> (joints, axes)
    sizes = Abs(coordinates)
    is_seen = Greater(sizes, nought)
    seen = Cast <to = 1> (is_seen)
    present = ReduceMax <keepdims = 0> (seen, within_frame)
    first = ArgMax <axis = 1> (present)
    last = ArgMax <axis = 1, select_last_index = 1> (present)
    between = Sub(last, first)
    given = Add(between, one)
    span = Max(given, count)
    stretched = Mul(steps, span)
    spread = Div(stretched, count)
    shifted = Add(first, spread)
    chosen = Min(shifted, last)
    indices = Unsqueeze(chosen, two)
    picked = GatherND <batch_dims = 1> (joints, indices)
    padded = Pad(picked, another_body)
    clips = Slice(padded, zero, two, two)
    real = Min(given, count)
    lengths = Cast <to = 6> (real)
}}
"""


def export_onnx(card: ModelCard, network: Network, path: Path, reference: Callable[[Any], np.ndarray]) -> None:
    """The file appears only if onnxruntime gives what `reference`, the run's own probabilities, does."""
    check_replaceable(path, ".onnx")
    model = _convert(card, network)
    model.doc_string = SIGNATURE
    metadata = {"classes": card.classes, "layout": dataclasses.asdict(card.layout), "fps": card.reading.fps}
    onnx.helper.set_model_props(model, {name: json.dumps(value) for name, value in metadata.items()})
    content = model.SerializeToString()
    _check(content, card, network, reference)
    with whole_file(path) as partial:
        partial.write_bytes(content)


def _convert(card: ModelCard, network: Network) -> Any:
    shape = {"count": network.frames, "joints": len(card.layout.joints), "channels": len(card.layout.channels)}
    function, weights = as_function(network)
    weights = jax.device_get(weights)

    def probabilities(clips: Float[Array, "batch count 2 joints channels"], lengths: Int[Array, "batch 1"]) -> Array:
        joints = jax.vmap(functools.partial(_clean, card, network.bodies))(clips)
        logits = function(weights, ClipArrays(joints, None, None, None, lengths[:, 0])).logits
        return jax.nn.softmax(logits / card.temperature)

    clips = ("batch", shape["count"], 2, shape["joints"], shape["channels"])
    logging.getLogger("jax2onnx").setLevel(logging.ERROR)
    try:
        core = jax2onnx.to_onnx(
            probabilities,
            [clips, jax.ShapeDtypeStruct(("batch", 1), jnp.int32)],
            input_names=["gathered", "lengths"],
            output_names=["probabilities"],
        )
    except Exception as error:  # a user's module may use anything
        raise SkeljaxError(f"jax2onnx cannot convert this model: {error}") from error
    lists = {"steps": range(network.frames), "axes": [i for i, name in enumerate(card.layout.channels) if name != "c"]}
    texts = {name: ", ".join(map(str, values)) for name, values in lists.items()}
    graph = onnx.parser.parse_graph(_GATHER.format(**shape, **texts, dimensions=card.layout.dimensions))
    gather = onnx.helper.make_model(graph, ir_version=core.ir_version, opset_imports=core.opset_import)
    gather = onnx.compose.add_prefix(gather, "gather/", rename_inputs=False)
    return onnx.compose.merge_models(gather, core, [("gather/clips", "gathered"), ("gather/lengths", "lengths")])


def _clean(
    card: ModelCard, bodies: int, values: Float[Array, "frames 2 joints channels"]
) -> Float[Array, "frames bodies model_joints 3"]:
    """What reading, cleaning and mapping do to an array, as far as a fixed shape allows."""
    layout, target = card.layout, card.architecture.layout
    axes = [values[..., layout.channels.index(axis)] for axis in "xyz"[: layout.dimensions]]
    size = jnp.abs(jnp.stack(axes)).sum(0)
    seen = (size > 0) & (size < np.finfo(np.float32).max)  # false for NaN too
    given = jnp.stack([*axes, jnp.zeros_like(size)][:3], -1)
    kept = image_scale(layout, card.reading) * np.array([1, 1, target.dimensions == 3])
    positions = (given * np.array(layout.scale) + np.array(layout.offset)) * kept
    filled = [fill_gaps(positions[:, body], seen[:, body], layout=layout) for body in range(2)]
    # The main actor is taken to be first, unless the other plainly moves more.
    first, second = (jnp.square(body - body.mean(0)).sum() for body in filled)
    swap = (second > 4 * first) | ~seen[:, 0].any()
    ordered = jnp.stack([jnp.where(swap, filled[1 - body], filled[body]) for body in range(bodies)], 1)
    return jnp.sum(joint_map(layout, target)[..., None] * ordered[:, :, None], 3)


def _check(content: bytes, card: ModelCard, network: Network, reference: Callable[[Any], np.ndarray]) -> None:
    session, rng = onnxruntime.InferenceSession(content), np.random.default_rng(0)
    pose = rng.normal(0, 0.3, (len(card.layout.joints), len(card.layout.channels)))
    for batch, frames, bodies in ((1, 7, 1), (5, 3 * network.frames + 1, network.bodies)):
        steps = rng.normal(0, 0.1 / frames**0.5, (batch, frames, bodies, *pose.shape)).cumsum(1)
        body = np.arange(bodies)[:, None, None]
        joints = ((pose + body + steps / (1 + 2 * body)) / np.abs(card.layout.scale).max()).astype(np.float32)
        error = np.abs(session.run(None, {"joints": joints})[0] - reference(list(joints))).max()
        if not error <= TOLERANCE:
            raise SkeljaxError(f"the ONNX model differs from JAX by {error:.1e}, so it was not written")
