"""A user's own Flax module as a `Network`."""

import inspect
from typing import Any

import jax
import jax.numpy as jnp
from flax import linen, nnx
from jaxtyping import Array, Float, PRNGKeyArray

from skeljax.data.packing import ClipArrays
from skeljax.errors import SkeljaxError
from skeljax.models.network import Network, Output
from skeljax.preprocess import even_frames, random_frames
from skeljax.skeleton import Layout

FRAMES = 32


def is_built(module: Any) -> bool:
    """Whether this is a module, with its number of classes fixed, and not a class or function that makes one."""
    return isinstance(module, nnx.Module | linen.Module)


class CustomNetwork(Network):
    """Gives a module (batch, frames, bodies, joints, 3), and takes its logits or its (logits, embedding).

    The module may have an attribute `frames`, and a method `preprocess(clip, key)` for one clip. Its `__call__` may
    take `train` and `key`. Both keys are None outside training. If it returns no embedding, its logits serve as one.

    Args:
        module: An NNX or Linen module, or a class or function that makes one from `classes` (and `rngs`, for NNX).
        layout: The joints of its clips.
        classes: How many logits it must give.
        bodies: 1 for the actor alone, or 2 for the partner too.
        rngs: Decides the initial weights of a module that is not built yet.
    """

    def __init__(self, module: Any, layout: Layout, classes: int, *, bodies: int, rngs: nnx.Rngs) -> None:
        if not is_built(module):
            is_linen = inspect.isclass(module) and issubclass(module, linen.Module)
            module = module(classes) if is_linen else module(classes, rngs=rngs)
        self.sampled, self.bodies = getattr(module, "frames", FRAMES), bodies
        self.frames = 2 * self.sampled
        self.layout, self.classes = layout, classes
        self.takes = tuple(name for name in ("train", "key") if name in inspect.signature(module.__call__).parameters)
        example = jnp.ones((2, self.sampled, bodies, len(layout.joints), 3), jnp.float32)
        if isinstance(module, linen.Module):
            streams = nnx.Rngs(params=rngs(), dropout=rngs())
            self.module = nnx.bridge.ToNNX(module, rngs=streams).lazy_init(example, **self._mode(None))
        else:
            self.module = nnx.clone(module)
        for stream in self._random_keys():  # as plain numbers they can be saved and copied like any weight
            stream.set_value(jax.random.key_data(stream.get_value()))
        self._check_output(example, classes)

    def preprocess(self, given: ClipArrays, key: PRNGKeyArray | None = None) -> Float[Array, "..."]:
        """Frames from across the clip, centred on the main actor's first pose, unless the module has its own way."""
        self.check_clip(given, self.layout)
        if key is None:
            clip = even_frames(given.joints, given.length, count=self.sampled)
        else:
            key, frames_key = jax.random.split(key)
            clip = random_frames(frames_key, given.joints, given.length, count=self.sampled)
        if hasattr(type(self.module), "preprocess"):
            return self.module.preprocess(clip, key)
        present = jnp.any(clip != 0, axis=(0, 2, 3), keepdims=True)
        return jnp.where(present, clip - clip[0, 0].mean(0), 0)

    def __call__(self, inputs: Float[Array, "batch ..."], key: PRNGKeyArray | None = None) -> Output:
        """The module's logits and embedding. A key puts it in training mode, and seeds its dropout."""
        if key is None:
            self.module.eval()
        else:
            self.module.train()
        for index, stream in enumerate(self._random_keys()):
            stream.set_value(jax.random.fold_in(jax.random.key(0) if key is None else key, index))
        output = self.module(inputs, **self._mode(key))
        return Output(*output) if isinstance(output, tuple) else Output(output, output)

    def _mode(self, key: PRNGKeyArray | None) -> dict[str, Any]:
        offered = {"train": key is not None, "key": key}
        return {name: offered[name] for name in self.takes}

    def _random_keys(self) -> list[nnx.RngKey]:
        return [node for _, node in nnx.iter_graph(self.module) if isinstance(node, nnx.RngKey)]

    def _check_output(self, example: Float[Array, "2 frames bodies joints 3"], classes: int) -> None:
        graph, state = nnx.split(self)

        def output(state: nnx.State) -> Output:
            network = nnx.merge(graph, state, copy=True)
            return network(network.preprocess_batch(ClipArrays.of(example)))

        logits, embedding = jax.eval_shape(output, state)
        gives = f"for inputs of shape {example.shape} the module gives"
        if logits.shape != (2, classes):
            raise SkeljaxError(f"{gives} {logits.shape}; expected (2, {classes})")
        if embedding.ndim != 2 or len(embedding) != 2:
            raise SkeljaxError(f"{gives} an embedding of {embedding.shape}; expected (2, features)")
