"""An LSTM over whole sequences."""

import jax
import jax.numpy as jnp
from flax import nnx
from jaxtyping import Array, Float


class LSTM(nnx.Module):
    """Starts from a state of zeros. The gates are in the order input, forget, cell, output, with one bias each."""

    def __init__(self, inputs: int, units: int, *, rngs: nnx.Rngs) -> None:
        self.input_kernel = nnx.Param(nnx.initializers.glorot_uniform()(rngs.params(), (inputs, 4 * units)))
        self.recurrent_kernel = nnx.Param(nnx.initializers.orthogonal()(rngs.params(), (units, 4 * units)))
        self.bias = nnx.Param(jnp.repeat(jnp.array([0.0, 1.0, 0.0, 0.0]), units))

    def __call__(self, x: Float[Array, "steps batch inputs"]) -> Float[Array, "steps batch units"]:
        kernel, recurrent, bias = (
            p[...].astype(x.dtype) for p in (self.input_kernel, self.recurrent_kernel, self.bias)
        )
        projected = x @ kernel + bias[None, None]

        def cell(gates, c):
            i, f, g, o = jnp.split(gates, 4, -1)
            c = jax.nn.sigmoid(f) * c + jax.nn.sigmoid(i) * jnp.tanh(g)
            return jax.nn.sigmoid(o) * jnp.tanh(c), c

        def step(state, gates):
            h, c = cell(gates + state[0] @ recurrent, state[1])
            return (h, c), h

        h, c = cell(projected[0], 0)
        if len(x) == 1:
            return h[None]
        return jnp.concatenate([h[None], jax.lax.scan(step, (h, c), projected[1:])[1]])
