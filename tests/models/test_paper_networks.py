import functools

import jax
import numpy as np
import pytest
from flax import nnx
from scipy.signal import correlate2d
from scipy.special import expit

from skeljax.data.dataset import Dataset
from skeljax.data.packing import ClipArrays
from skeljax.errors import SkeljaxError
from skeljax.models.paper import CNN_RNN_1, READINGS, PaperNetwork
from skeljax.preprocess import paper_features
from skeljax.skeleton import Clip, Layout, builtin_layouts, load_layout

KINECT = load_layout("kinect_v2")
FEATURES = np.random.default_rng(0).normal(size=(3, 10, 147)).astype(np.float32)


def outline(layout=KINECT, **options):
    return nnx.eval_shape(lambda: PaperNetwork(layout, 60, **options, rngs=nnx.Rngs(0)))


@functools.cache
def initialized(reading):
    return nnx.jit(lambda: PaperNetwork(KINECT, 60, reading=reading, rngs=nnx.Rngs(0)))()


@jax.jit
def call(module, *arguments):
    return module(*arguments)


@pytest.fixture(autouse=True)
def full_precision_on_gpus():
    with jax.default_matmul_precision("highest"):
        yield


@pytest.mark.parametrize(("reading", "count"), [("frames", 476_652), ("image", 837_100)])
def test_parameter_counts(reading, count):
    network = outline(reading=reading)
    assert sum(leaf.size for leaf in jax.tree.leaves(network.extractor)) == count
    assert sum(leaf.size for leaf in jax.tree.leaves(network.classifier)) == 278_588


def test_initial_weights_are_matlabs():
    for path, param in nnx.to_flat_state(nnx.state(initialized("frames"))):
        value = np.asarray(param[...])
        if path[-1] == "recurrent_kernel":
            np.testing.assert_allclose(value @ value.T, np.eye(128), atol=1e-5)
        elif path[-1] == "bias":
            np.testing.assert_array_equal(value, np.repeat([0, 1, 0, 0], 128) if "lstm" in str(path) else 0)
        else:
            limit = np.sqrt(6 / (value.size / value.shape[-1] + value.size / value.shape[-2]))
            np.testing.assert_allclose([value.min(), value.max(), value.std()], limit * np.array([-1, 1, 3**-0.5]), 0.1)


def by_definition(network, features, reading):
    """The paper's method from the definitions of its layers, with no JAX or Flax: logits of both networks."""
    weights = jax.tree.map(np.float64, nnx.to_pure_dict(nnx.state(network)))
    first, second = weights["extractor"], weights["classifier"]

    def convolved(x):
        x = x[None]
        for block in first["convolutions"]["blocks"].values():
            kernels = block["kernel"].transpose(3, 2, 0, 1)
            x = np.array([sum(map(functools.partial(correlate2d, mode="same"), x, kernel)) for kernel in kernels])
            x = np.maximum(x + block["bias"][:, None, None], 0)
            rows, columns = (range(0, size - (reading == "image"), 2) for size in x.shape[1:])
            x = np.array([[x[:, i : i + 2, j : j + 2].max((1, 2)) for j in columns] for i in rows]).transpose(2, 0, 1)
        return x.transpose(1, 2, 0).ravel()

    def lstm(layer, steps):
        h = c = np.zeros(len(layer["recurrent_kernel"]))
        for x in steps:
            i, f, g, o = np.split(x @ layer["input_kernel"] + h @ layer["recurrent_kernel"] + layer["bias"], 4)
            c = expit(f) * c + expit(i) * np.tanh(g)
            h = expit(o) * np.tanh(c)
            yield h

    images = [features] if reading == "image" else [row.reshape(3, -1).T for row in features]
    *_, embedding = lstm(first["second_lstm"], lstm(first["first_lstm"], map(convolved, images)))
    ends = np.concatenate([next(lstm(second[name], [embedding])) for name in ("forward_lstm", "backward_lstm")])
    return [x @ layer["head"]["kernel"] + layer["head"]["bias"] for x, layer in ((embedding, first), (ends, second))]


@pytest.mark.parametrize(
    "settings",
    [
        {"reading": "frames"},
        {"reading": "image"},
        {"reading": "frames", "channels": (3, 4), "kernel": 5, "units": 6, "frames": 4},
        {"reading": "image", "channels": (3,), "units": 6, "frames": 5, "plain": True},
    ],
    ids=str,
)
def test_both_networks_compute_what_their_layers_are_defined_to(settings):
    graph, shapes = nnx.split(outline(**settings))
    rng, features = np.random.default_rng(1), FEATURES[:1, : settings.get("frames", 10)]
    network = nnx.merge(graph, jax.tree.map(lambda leaf: np.float32(rng.normal(0, 0.1, leaf.shape)), shapes))
    logits = jax.jit(lambda network: [network.extractor(features).logits[0], network(features).logits[0]])(network)
    np.testing.assert_allclose(logits, by_definition(network, features[0], settings["reading"]), atol=1e-4)


def test_the_classifier_reads_a_sequence_both_ways():
    classifier, x = initialized("frames").classifier, FEATURES[:, :6, :128]
    swapped = nnx.clone(classifier)
    swapped.forward_lstm, swapped.backward_lstm = swapped.backward_lstm, swapped.forward_lstm
    swapped.head.kernel[...] = np.roll(swapped.head.kernel[...], 128, 0)
    np.testing.assert_allclose(call(swapped, x[:, ::-1]), call(classifier, x), atol=1e-5)
    assert not np.allclose(call(classifier, x[:, ::-1]), call(classifier, x), atol=1e-2)


def test_dropout_moves_the_logits_and_leaves_the_frozen_features():
    network = initialized("image")
    plain, dropped = call(network, FEATURES), call(network, FEATURES, jax.random.key(0))
    np.testing.assert_allclose(plain.logits, call(network.classifier, plain.embedding[:, None]), atol=1e-6)
    np.testing.assert_allclose(dropped.embedding, plain.embedding, atol=1e-6)
    assert not np.allclose(dropped.logits, plain.logits, rtol=0.1)


def test_bfloat16_gives_nearly_the_same_float32_gradients():
    exact = initialized("image").extractor
    rounded = jax.tree.unflatten(
        jax.tree.structure(outline(reading="image", precision="bfloat16").extractor), jax.tree.leaves(exact)
    )
    gradient = jax.jit(jax.grad(lambda module: module(FEATURES).logits.sum()))
    for got, expected in zip(*(jax.tree.leaves(gradient(m)) for m in (rounded, exact)), strict=True):
        assert got.dtype == np.float32
        assert np.linalg.norm(got - expected) <= 0.2 * np.linalg.norm(expected)


@pytest.mark.parametrize("reading", READINGS)
@pytest.mark.parametrize(
    "layout", [builtin_layouts()["coco"], Layout("pair", ("a", "b"), (-1, 0))], ids=["coco", "pair"]
)
def test_other_layouts_fit(layout, reading):
    joints, lengths = np.zeros((5, 10, 1, len(layout.joints), 3), np.float32), np.full(5, 10)
    output = jax.eval_shape(
        lambda n: n(n.preprocess_batch(ClipArrays.of(joints, lengths))), outline(layout, reading=reading)
    )
    assert (output.logits.shape, output.embedding.shape) == ((5, 60), (5, 128))


@pytest.mark.parametrize("random_frames", [False, True])
def test_the_frames_that_the_host_gathers_hold_the_papers_ten(random_frames):
    network = outline(random_frames=random_frames, centre=True)
    clips = [np.random.default_rng(n).normal(size=(n, 2, 25, 3)).astype(np.float32) for n in (3, 47, 299)]
    gathered = Dataset.from_clips([Clip(c, KINECT) for c in clips]).gather(np.arange(3), network.frames, network.bodies)
    expected = [jax.jit(functools.partial(paper_features, centre=True))(clip[:, 0], len(clip)) for clip in clips]
    preprocess = jax.jit(network.preprocess_batch)
    np.testing.assert_array_equal(preprocess(ClipArrays.of(*gathered)), expected)
    assert np.array_equal(preprocess(ClipArrays.of(*gathered), jax.random.key(0)), expected) != random_frames


@pytest.mark.parametrize(
    ("options", "remedy"),
    [
        ({"reading": "video"}, "frames or image"),
        ({"reading": "image", "walk_length": 1}, "frames reading"),
        ({"precision": "int8"}, "float32 or bfloat16"),
        ({"reading": "image", "frames": 7}, "more frames"),
        ({"channels": ()}, "a number for each block"),
        ({"channels": (8, 0)}, "above 0"),
        ({"dropout": 1.0}, "below 1"),
    ],
)
def test_settings_that_cannot_work_are_refused(options, remedy):
    with pytest.raises(SkeljaxError, match=remedy):
        nnx.eval_shape(lambda: CNN_RNN_1(60, **options, rngs=nnx.Rngs(0)))


def test_features_of_the_wrong_shape_are_refused():
    with pytest.raises(SkeljaxError, match=r"\(batch, steps, 128\), not \(128, 128\)"):
        initialized("image").classifier(np.zeros((128, 128), np.float32))
    with pytest.raises(SkeljaxError, match=r"\(batch, 10, 147\)"):
        initialized("image").extractor(FEATURES.swapaxes(1, 2))


@pytest.mark.parametrize("reading", READINGS)
def test_the_pytorch_baseline_is_the_same_network(reading):
    torch = pytest.importorskip("torch")
    from baselines.torch_paper import Both, inference

    ours, weights = initialized(reading), {}
    for i, block in enumerate(ours.extractor.convolutions.blocks):
        weights[f"extractor.convolutions.{3 * i}.weight"] = np.transpose(block.kernel[...], (3, 2, 0, 1))
    lstms = {
        "extractor.lstms.{}_l0": ours.extractor.first_lstm,
        "extractor.lstms.{}_l1": ours.extractor.second_lstm,
        "classifier.lstm.{}_l0": ours.classifier.forward_lstm,
        "classifier.lstm.{}_l0_reverse": ours.classifier.backward_lstm,
    }
    for name, lstm in lstms.items():
        parts = {"weight_ih": lstm.input_kernel, "weight_hh": lstm.recurrent_kernel, "bias_ih": lstm.bias}
        weights |= {name.format(part): np.asarray(param[...]).T for part, param in parts.items()}
    weights["classifier.head.1.weight"] = np.asarray(ours.classifier.head.kernel[...]).T
    theirs = Both(60, reading).requires_grad_(False)
    for name, parameter in theirs.named_parameters():
        parameter.copy_(torch.tensor(np.array(weights.get(name, 0))))
    np.testing.assert_allclose(inference(theirs)(torch.tensor(FEATURES))[0], call(ours, FEATURES).logits, atol=1e-6)
