"""What every public function of `skeljax.preprocess` promises. A new one is found here, and needs no new test."""

import inspect

import jax
import jax.numpy as jnp
import numpy as np
import pytest

from skeljax import SkeljaxError, load_layout, preprocess
from skeljax.data.synthetic import perform

LAYOUT, LENGTH, FRAMES = load_layout("kinect_v2"), 9, 12
RNG = np.random.default_rng(0)
FUNCTIONS = [getattr(preprocess, name) for name in preprocess.__all__ if name != "tree_walk"]  # it takes no array
ONE_BODY = {"centre_on_spine", "fill_gaps", "paper_features"}
ANY_LEADING_AXES = {"even_frames", "mix", "random_frames", "rotate", "tree_order"}
CLIP_NAMES = ("joints", "clip", "first")
ARRAYS = {  # by the name of the argument
    "times": np.linspace(0, 1, 5, dtype=np.float32),
    "angles": np.float32([0.3, -0.2, 0.1]),
    "axes": np.float32([1.1, 0.9, 1]),
    "motion": np.float32(1.2),
    "share": np.float32(0.4),
    "scales": np.float32(RNG.uniform(0.9, 1.1, 25)),
    "bends": np.float32(RNG.uniform(-0.1, 0.1, (25, 3))),
    "hidden": np.arange(25) % 7 == 3,
}
SEEN = RNG.random((FRAMES, 25)) < 0.7

every_function = pytest.mark.parametrize("function", FUNCTIONS, ids=lambda function: function.__name__)


def hard_clips():
    """Two people; a still pose; a joint on its parent, as a hidden one is; an absent second body; nobody."""
    pair = perform(58, 1)[::4][:FRAMES]
    hidden = pair.copy()
    hidden[:, :, 7] = hidden[:, :, 6]
    return np.float32([pair, pair[[0] * FRAMES], hidden, pair * [[[1]], [[0]]], 0 * pair])


CLIPS = hard_clips()


def arguments_of(function, clip, length=LENGTH):
    parameters = inspect.signature(function).parameters
    clip = clip[:, 0] if function.__name__ in ONE_BODY else clip
    known = {"key": jax.random.key(1), "layout": LAYOUT, "length": length, "count": 5, "follow": 0.5}
    known |= dict.fromkeys(CLIP_NAMES, clip) | {"second": 2 * clip, "seen": SEEN[: len(clip)]}
    required = {name: ARRAYS[name] for name, p in parameters.items() if p.default is p.empty and name not in known}
    return required | {name: known[name] for name in parameters if name in known}


def apply(function, clip, length=LENGTH):
    """The result, without its padding."""
    result = function(**arguments_of(function, clip, length))
    return result[:LENGTH] if len(result) == FRAMES else result


@every_function
def test_transformations_agree_padding_is_ignored_and_gradients_are_finite(function):
    def one(clip, length):
        result, pull = jax.vjp(lambda clip: apply(function, clip, length), clip)
        return result, pull(jnp.cos(jnp.arange(result.size, dtype=result.dtype)).reshape(result.shape))[0]

    @jax.jit
    def results(clips, lengths):
        scanned = jax.lax.scan(lambda _, row: (None, apply(function, *row)), None, (clips[:, :LENGTH], lengths))[1]
        return *jax.vmap(one)(clips, lengths), scanned

    for padding in (0, 7, np.nan):
        padded = CLIPS.copy()
        padded[:, LENGTH:] = padding
        mapped, gradients, unpadded = results(padded, np.full(len(CLIPS), LENGTH))
        assert np.isfinite(mapped).all()
        np.testing.assert_allclose(mapped, unpadded, atol=2e-4, rtol=1e-4)
        assert np.isfinite(gradients[:, :LENGTH]).all()
        assert gradients[0, :LENGTH].any()
        assert np.isnan(padding) or not gradients[:, LENGTH:].any()


@every_function
@pytest.mark.parametrize(("x64", "dtype"), [(False, "bfloat16"), (True, "float32"), (True, "float64")])
def test_the_type_that_goes_in_comes_out(function, x64, dtype):
    with jax.enable_x64(x64):
        clip = jax.ShapeDtypeStruct(CLIPS.shape[1:], dtype)
        assert jax.eval_shape(lambda clip: apply(function, clip), clip).dtype == dtype


def test_other_types_give_the_same_values_to_their_precision():
    def changed(clip):
        clip = preprocess.normalize_clip(clip, LAYOUT, LENGTH)
        return preprocess.random_noise(jax.random.key(0), preprocess.random_rotate(jax.random.key(1), clip), LAYOUT)

    rounded = CLIPS[0].astype(jnp.bfloat16)
    with jax.enable_x64():
        exact = np.asarray(jax.jit(changed)(np.float64(rounded)))
    np.testing.assert_allclose(jax.jit(changed)(np.float32(rounded)), exact, atol=1e-5)
    np.testing.assert_allclose(np.float32(jax.jit(changed)(rounded)), exact, atol=0.03)


def misshapen(function, name, value):
    """Ways of getting an argument's shape wrong that would broadcast."""
    if name not in CLIP_NAMES:
        return [np.stack([value] * 3), *([value[:1]] if np.ndim(value) and name != "times" else [])]
    if function.__name__ in ANY_LEADING_AXES:
        return [np.float32(1)]
    takes_layout = "layout" in inspect.signature(function).parameters
    return [value[:, 0], np.stack([value] * FRAMES), *([value[..., :20, :], value[..., :2]] if takes_layout else [])]


@every_function
def test_a_wrong_shape_is_refused(function):
    arguments = arguments_of(function, CLIPS[0], np.int32(LENGTH))
    for name, value in arguments.items():
        for wrong in misshapen(function, name, value) if isinstance(value, np.ndarray | np.generic) else []:
            with pytest.raises(SkeljaxError, match=f"{function.__name__}'s .* must have the shape"):
                jax.eval_shape(lambda wrong, name=name: function(**arguments | {name: wrong}), wrong)


@pytest.mark.parametrize("length", [0, FRAMES + 1, 0.5])
def test_a_length_that_the_clip_cannot_have_is_refused(length):
    for function in FUNCTIONS:
        if "length" in inspect.signature(function).parameters:
            with pytest.raises(SkeljaxError, match=f"{function.__name__}'s length must be"):
                apply(function, CLIPS[0], length)


@every_function
def test_each_documents_its_arguments_with_an_example(function):
    assert ">>>" in function.__doc__
    assert all(name in function.__doc__.partition("Args:")[2] for name in inspect.signature(function).parameters)
