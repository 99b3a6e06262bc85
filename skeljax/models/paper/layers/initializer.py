"""MATLAB's default initial weights."""

import math

import jax
import jax.numpy as jnp
import numpy as np
from flax import nnx
from jaxtyping import Array, Float, PRNGKeyArray


def initialize(module: nnx.Module, key: PRNGKeyArray) -> None:
    """Makes every `recurrent_kernel` orthogonal and every other kernel Glorot uniform.

    All come from one draw, since a draw takes far longer to compile than to run.
    """
    kernels = [(path[-1], param) for path, param in nnx.to_flat_state(nnx.state(module, nnx.Param)) if param.ndim > 1]
    ends = np.cumsum([param.size for _, param in kernels])
    noise = jnp.split(jax.random.uniform(key, (ends[-1],), jnp.float32, minval=-1), ends[:-1])
    for (name, param), values in zip(kernels, noise, strict=True):
        param[...] = (_orthogonal if name == "recurrent_kernel" else _glorot)(values.reshape(param.shape))


def _glorot(noise: Float[Array, "*window inputs outputs"]) -> Float[Array, "*window inputs outputs"]:
    *window, inputs, outputs = noise.shape
    return noise * math.sqrt(6 / (math.prod(window) * (inputs + outputs)))


def _orthogonal(noise: Float[Array, "inputs outputs"]) -> Float[Array, "inputs outputs"]:
    q, r = jnp.linalg.qr(noise.T)
    return q.T * jnp.sign(r.diagonal())[:, None]
