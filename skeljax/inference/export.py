"""One ONNX file from raw joints to probabilities and familiarity."""

import dataclasses
import json
import logging
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import jax
import jax.numpy as jnp
import jax2onnx
import numpy as np
import onnx
import onnxruntime
from jaxtyping import Array, Float

from skeljax.data.packing import ClipArrays
from skeljax.errors import SkeljaxError
from skeljax.files import SIGNATURE, check_replaceable, whole_file
from skeljax.inference.graph_cleaning import Sampling, sample_raw
from skeljax.models.familiarity import familiarity
from skeljax.models.forward import as_function
from skeljax.models.network import Network
from skeljax.runs.card import ModelCard

TOLERANCE = 1e-4

Reference = Callable[[Any], tuple[np.ndarray, np.ndarray]]  # the run's own probabilities and familiarity of some clips

SLOTS = 4  # bodies past these are ignored

# Any number of bodies becomes `SLOTS`. This is written in ONNX, which unlike JAX can cut an axis of unknown size.
_FIT_SLOTS = """
fit_slots (float[batch, frames, bodies, {joints}, {channels}] joints)
    => (float[batch, frames, {slots}, {joints}, {channels}] fitted)
    <int64[1] zero = {{0}}, int64[1] axis = {{2}}, int64[1] slots = {{{slots}}},
     int64[10] more_bodies = {{0, 0, 0, 0, 0, 0, 0, {slots}, 0, 0}}>
{{
    padded = Pad(joints, more_bodies)
    fitted = Slice(padded, zero, slots, axis)
}}
"""


def export_onnx(card: ModelCard, network: Network, path: Path, reference: Reference) -> None:
    """The file appears only if onnxruntime gives what `reference` does."""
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
    layout, target = card.layout, card.architecture.layout
    shape = {"slots": SLOTS, "joints": len(layout.joints), "channels": len(layout.channels)}
    function, weights = as_function(network, from_cache=False)
    weights = jax.device_get(weights)
    sampling = Sampling(network.frames, network.bodies, network.trims, network.closely)

    def sample(values: Float[Array, "frames slots joints channels"]) -> ClipArrays:
        return sample_raw(values, layout, card.reading, target, sampling)

    def answer(values: Float[Array, "batch frames slots joints channels"]) -> tuple[Array, Array]:
        logits, _, signs = function(weights, jax.vmap(sample)(values))
        return jax.nn.softmax(logits / card.temperature), familiarity(signs, card.least_signs, jnp)

    logging.getLogger("jax2onnx").setLevel(logging.ERROR)
    try:
        inputs = [("batch", "frames", *shape.values())]
        core = jax2onnx.to_onnx(answer, inputs, input_names=["values"], output_names=["probabilities", "familiarity"])
    except Exception as error:  # a user's module may use anything
        raise SkeljaxError(f"jax2onnx cannot convert this model: {error}") from error
    _drop_unused_constants(core.graph)
    graph = onnx.parser.parse_graph(_FIT_SLOTS.format(**shape))
    first = onnx.helper.make_model(graph, ir_version=core.ir_version, opset_imports=core.opset_import)
    first = onnx.compose.add_prefix(first, "slots/", rename_inputs=False)
    return onnx.compose.merge_models(first, core, [("slots/fitted", "values")])


def _drop_unused_constants(graph: Any) -> None:
    """jax2onnx leaves some, and onnxruntime warns of each whenever the file is opened."""
    used = set(_names_read(graph))
    for index in reversed(range(len(graph.initializer))):
        if graph.initializer[index].name not in used:
            del graph.initializer[index]


def _names_read(graph: Any) -> Iterator[str]:
    yield from (output.name for output in graph.output)
    for node in graph.node:
        yield from node.input
        for attribute in node.attribute:
            yield from _names_read(attribute.g)  # the body of a loop or a branch, or else empty


def _check(content: bytes, card: ModelCard, network: Network, reference: Reference) -> None:
    session, rng = onnxruntime.InferenceSession(content), np.random.default_rng(0)
    pose = rng.normal(0, 0.3, (len(card.layout.joints), len(card.layout.channels)))
    for batch, frames, bodies in ((1, 7, 1), (5, 3 * network.frames + 1, network.bodies)):
        steps = rng.normal(0, 0.1 / frames**0.5, (batch, frames, bodies, *pose.shape)).cumsum(1)
        body = np.arange(bodies)[:, None, None]
        joints = ((pose + body + steps / (1 + 2 * body)) / np.abs(card.layout.scale).max()).astype(np.float32)
        if "c" in card.layout.channels:
            joints[..., card.layout.channels.index("c")] = rng.uniform(card.layout.min_confidence, 1, joints.shape[:-1])
        pairs = zip(session.run(None, {"joints": joints}), reference(list(joints)), strict=True)
        error = np.max([np.abs(exported - own).max() for exported, own in pairs])
        if not error <= TOLERANCE:
            raise SkeljaxError(f"the ONNX model differs from JAX by {error:.1e}, so it was not written")
