"""An LSTM over whole sequences, with its gradient.

Only the recurrence is left in the loops. The inputs' projection and each kernel's gradient are one large product.
"""

import functools

import jax
import jax.numpy as jnp
import numpy as np
from flax import nnx
from jaxtyping import Array, Float

from skeljax.models.layers.matmul import kernel_gradient, matmul

Arrays = tuple[Array, ...]


class LSTM(nnx.Module):
    """Starts from a state of zeros. The gates are input, forget, cell and output, and the forget gate's bias is 1."""

    def __init__(self, inputs: int, units: int, *, precision: str = "float32") -> None:
        self.precision = precision
        self.input_kernel = nnx.Param(jnp.zeros((inputs, 4 * units)))
        self.recurrent_kernel = nnx.Param(jnp.zeros((units, 4 * units)))
        self.bias = nnx.Param(jnp.repeat(jnp.array([0.0, 1.0, 0.0, 0.0]), units))

    def __call__(self, x: Float[Array, "steps batch inputs"]) -> Float[Array, "steps batch units"]:
        return _lstm(self.precision, x, self.input_kernel[...], self.recurrent_kernel[...], self.bias[...])


@functools.partial(jax.custom_vjp, nondiff_argnums=(0,))
def _lstm(precision: str, x: Array, kernel: Array, recurrent: Array, bias: Array) -> Array:
    return _forward(precision, x, kernel, recurrent, bias)[0]


def _forward(precision: str, x: Array, kernel: Array, recurrent: Array, bias: Array) -> tuple[Array, Arrays]:
    scale = _gate_scale(len(recurrent))

    def step(state: Arrays, projected: Array) -> tuple[Arrays, Arrays]:
        h, c = state
        total = projected + matmul(h, recurrent, precision) if len(x) > 1 else projected
        gates = jnp.tanh((total + bias[None]) * scale) * scale + (1 - scale)
        h_next, c_next = _cell(gates, c)
        return (h_next, c_next), (h_next, c, gates)

    zeros = jnp.zeros((x.shape[1], len(recurrent)), jnp.float32)
    h, c_before, gates = jax.lax.scan(step, (zeros, zeros), matmul(x, kernel, precision))[1]
    return h, (x, kernel, recurrent, h, c_before, gates)


def _backward(precision: str, saved: Arrays, h_grad: Array) -> Arrays:
    x, kernel, recurrent, h, c_before, gates = saved
    scale = _gate_scale(len(recurrent))

    def step(later: Arrays, now: Arrays) -> tuple[Arrays, Array]:
        h_grad, c, gates = now
        gates_grad, c_grad = jax.vjp(_cell, gates, c)[1]((h_grad + later[0], later[1]))
        total_grad = gates_grad * (1 - gates) * (gates + 2 * scale - 1)  # s(1 - s), or 1 - t^2 for the cell gate
        return (matmul(total_grad, recurrent.T, precision), c_grad), total_grad

    zeros = jnp.zeros_like(h[0])
    grad = jax.lax.scan(step, (zeros, zeros), (h_grad, c_before, gates), reverse=True)[1]
    return (
        matmul(grad, kernel.T, precision),
        kernel_gradient(x, grad, precision),
        kernel_gradient(h[:-1], grad[1:], precision),
        grad.sum((0, 1)),
    )


_lstm.defvjp(_forward, _backward)


def _gate_scale(units: int) -> Float[np.ndarray, "1 4*units"]:
    """`s * tanh(s * x) + 1 - s` is the sigmoid for s = 1/2 and tanh for s = 1, so one pass serves all four gates."""
    return np.array([[0.5, 0.5, 1, 0.5]], np.float32).repeat(units, 1)


def _cell(gates: Float[Array, "batch 4*units"], c: Float[Array, "batch units"]) -> tuple[Array, Array]:
    input_gate, forget_gate, candidate, output_gate = jnp.split(gates, 4, -1)
    c = forget_gate * c + input_gate * candidate
    return output_gate * jnp.tanh(c), c
