"""Matrix products in the forms that reach XLA's fastest CPU kernels."""

import jax
import jax.numpy as jnp
from jaxtyping import Array, Float


def matmul(a: Float[Array, "*batch m k"], b: Float[Array, "*#batch k n"], precision: str) -> Float[Array, "*batch m n"]:
    """`a @ b` with the factors rounded to the type `precision`, and the sums and the result in float32."""
    return jnp.matmul(a.astype(precision), b.astype(precision), preferred_element_type=jnp.float32)


def kernel_gradient(
    x: Float[Array, "*rows inputs"], grad: Float[Array, "*rows outputs"], precision: str
) -> Float[Array, "inputs outputs"]:
    """`x.T @ grad`. The barrier stops XLA folding the transpose into the product, which picks a slower kernel."""
    transposed = jax.lax.optimization_barrier(x.reshape(-1, x.shape[-1]).T)
    return matmul(transposed, grad.reshape(-1, grad.shape[-1]), precision)


def flax_dtype(precision: str) -> str | None:
    """The `dtype` of a Flax layer. With none it follows its inputs, so that float64 stays float64."""
    return None if precision == "float32" else precision
