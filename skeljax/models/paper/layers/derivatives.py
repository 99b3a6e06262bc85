"""What keeps the tuned layers, with their hand-written gradients, from ever giving a wrong derivative."""

from typing import Any, NoReturn

import jax
import jax.numpy as jnp
from jax.extend.core import Primitive
from jax.interpreters import ad, batching, mlir
from jaxtyping import Array, ArrayLike, Float

from skeljax.errors import SkeljaxError


class ForwardModeError(SkeljaxError, TypeError):
    """It is a TypeError too, as JAX's own refusal is."""


def _refuse(*_: Any) -> NoReturn:
    raise ForwardModeError(
        "the paper's tuned layers have no forward-mode derivative (jvp, jacfwd, linearize); "
        "build the network with plain=True, or call network.set_attributes(plain=True)"
    )


# JAX cannot run a hand-written gradient forwards, and its error names no remedy. So the tangents of a tuned layer's
# inputs pass through this identity, which vanishes when it is transposed and refuses when it is run.
_tangent = Primitive("reverse_only")
_tangent.def_impl(_refuse)
_tangent.def_abstract_eval(lambda tangent: tangent)
mlir.register_lowering(_tangent, _refuse)
ad.deflinear2(_tangent, lambda cotangent, _: [cotangent])
batching.fancy_primitive_batchers[_tangent] = _refuse


def tuned_input(x: Float[ArrayLike, "*shape"]) -> Float[Array, "*shape"]:
    """`x` as a tuned layer takes it: in float32, and open to `jax.grad` but not to `jax.jvp`."""
    return _reverse_only(jnp.asarray(x, jnp.float32))


@jax.custom_jvp
def _reverse_only(x: Array) -> Array:
    return x


_reverse_only.defjvp(lambda primals, tangents: (primals[0], _tangent.bind(tangents[0])))


# A primitive, since JAX drops the rule of a `custom_jvp` inside a loop once it has been differentiated.
_borrowed = Primitive("with_derivative_of")
_borrowed.def_impl(lambda value, _: value)
_borrowed.def_abstract_eval(lambda value, _: value)
mlir.register_lowering(_borrowed, lambda _context, value, _: [value])
ad.defjvp(_borrowed, None, lambda tangent, *_: tangent)
batching.defbroadcasting(_borrowed)


def with_derivative_of(value: Float[Array, "*shape"], source: Float[Array, "*shape"]) -> Float[Array, "*shape"]:
    """`value`, with the derivative of `source`. XLA computes nothing of `source` unless a derivative needs it."""
    return _borrowed.bind(value, source)
