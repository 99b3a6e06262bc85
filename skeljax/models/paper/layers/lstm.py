"""An LSTM over whole sequences, with its gradient.

Only the recurrence is left in the loops. The inputs' projection and each kernel's gradient are one large product.
"""

import functools

import jax
import jax.numpy as jnp
import numpy as np
from flax import nnx
from jaxtyping import Array, Float

from skeljax.models.paper.layers.derivatives import tuned_input
from skeljax.models.paper.layers.matmul import flax_dtype, kernel_gradient, matmul

Arrays = tuple[Array, ...]
State = tuple[Array, Array]  # the output h and the memory c, or their gradients


class LSTM(nnx.Module):
    """Starts from a state of zeros. The gates are input, forget, cell and output, and the forget gate's bias is 1."""

    def __init__(self, inputs: int, units: int, *, precision: str = "float32", plain: bool = False) -> None:
        self.precision, self.plain = precision, plain
        self.input_kernel = nnx.Param(jnp.zeros((inputs, 4 * units), jnp.float32))
        self.recurrent_kernel = nnx.Param(jnp.zeros((units, 4 * units), jnp.float32))
        self.bias = nnx.Param(jnp.repeat(jnp.array([0.0, 1.0, 0.0, 0.0], jnp.float32), units))

    def __call__(self, x: Float[Array, "steps batch inputs"]) -> Float[Array, "steps batch units"]:
        """The output at every step."""
        arrays = x, self.input_kernel[...], self.recurrent_kernel[...], self.bias[...]
        if self.plain:
            return _plain_lstm(self.precision, *arrays)
        return _lstm(self.precision, *map(tuned_input, arrays))


def _plain_lstm(precision: str, x: Array, kernel: Array, recurrent: Array, bias: Array) -> Array:
    sizes, dtype = (len(kernel), len(recurrent)), flax_dtype(precision)
    cell = nnx.eval_shape(lambda: nnx.OptimizedLSTMCell(*sizes, dtype=dtype, rngs=nnx.Rngs(0)))
    cell.dense_i.kernel, cell.dense_h.kernel, cell.dense_h.bias = map(nnx.Param, (kernel, recurrent, bias))
    zeros = jnp.zeros_like(x, jnp.result_type(x, kernel), shape=(x.shape[1], len(recurrent)))
    return jax.lax.scan(lambda state, step: cell(state, step), (zeros, zeros), x)[1]


@functools.partial(jax.custom_vjp, nondiff_argnums=(0,))
def _lstm(precision: str, x: Array, kernel: Array, recurrent: Array, bias: Array) -> Array:
    return _forward(precision, x, kernel, recurrent, bias)[0]


def _forward(precision: str, x: Array, kernel: Array, recurrent: Array, bias: Array) -> tuple[Array, Arrays]:
    scale = _gate_scale(len(recurrent))

    def cell(total: Array, c_before: Array) -> tuple[State, Arrays]:
        gates = jnp.tanh((total + bias[None]) * scale) * scale + (1 - scale)
        input_gate, forget_gate, candidate, output_gate = jnp.split(gates, 4, -1)
        c = forget_gate * c_before + input_gate * candidate
        tanh_c = jnp.tanh(c)
        h = output_gate * tanh_c
        return (h, c), (h, gates, c_before, tanh_c)

    def step(state: State, projected: Array) -> tuple[State, Arrays]:
        return cell(projected + matmul(state[0], recurrent, precision), state[1])

    projected, zeros = matmul(x, kernel, precision), jnp.zeros((x.shape[1], len(recurrent)), jnp.float32)
    if len(x) == 1:  # the recurrent kernel is idle
        h, *trace = (value[None] for value in cell(projected[0], zeros)[1])
    else:
        h, *trace = jax.lax.scan(step, (zeros, zeros), projected)[1]
    return h, (x, kernel, recurrent, h, *trace)


def _backward(precision: str, saved: Arrays, output_grad: Array) -> Arrays:
    x, kernel, recurrent, h, *trace = saved
    scale = _gate_scale(len(recurrent))

    def step(from_later: State, now: Arrays) -> tuple[State, Array]:
        from_output, gates, c_before, tanh_c = now
        input_gate, forget_gate, candidate, output_gate = jnp.split(gates, 4, -1)
        h_grad = from_later[0] + from_output
        c_grad = from_later[1] + h_grad * output_gate * (1 - tanh_c**2)
        gates_grad = jnp.concatenate([c_grad * candidate, c_grad * c_before, c_grad * input_gate, h_grad * tanh_c], -1)
        total_grad = gates_grad * (1 - gates) * (gates + 2 * scale - 1)  # g(1 - g) for a sigmoid, 1 - g^2 for tanh
        return (matmul(total_grad, recurrent.T, precision), c_grad * forget_gate), total_grad

    zeros = jnp.zeros_like(h[0])
    grad = jax.lax.scan(step, (zeros, zeros), (output_grad, *trace), reverse=True)[1]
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
