import jax
import numpy as np
import pytest
from flax import nnx
from scipy.spatial.transform import Rotation

from skeljax.data import synthetic
from skeljax.data.dataset import Dataset
from skeljax.data.packing import ClipArrays
from skeljax.errors import SkeljaxError
from skeljax.models.branch import Block
from skeljax.models.multistream import MultiStream
from skeljax.preprocess import mirror
from skeljax.skeleton import Clip, Layout, load_layout

SMALL = {"depth": 2, "width": 8}


def build(layout, **options):
    """A network with no weight at zero, as after training."""
    graph, shapes = jax.eval_shape(lambda: nnx.split(MultiStream(layout, 5, **SMALL | options, rngs=nnx.Rngs(0))))
    rng = np.random.default_rng(0)
    return nnx.merge(graph, jax.tree.map(lambda leaf: np.float32(rng.normal(0, 0.1, leaf.shape)), shapes))


def embedder(network):
    return jax.jit(lambda joints, lengths: network(network.preprocess_batch(ClipArrays.of(joints, lengths))).embedding)


@pytest.fixture(scope="module")
def embed():
    return embedder(build(load_layout("kinect_v2"), bodies=2))


@pytest.fixture(scope="module")
def clips():
    layout = load_layout("kinect_v2")
    dataset = Dataset.from_clips([Clip(synthetic.perform(action, 1), layout) for action in synthetic.ACTIONS])
    assert set(dataset.extents["bodies"]) == {1, 2}
    return dataset.gather(np.arange(len(dataset)), MultiStream.frames, 2)


def test_a_clip_has_its_own_128_values_whatever_else_is_in_the_batch(embed, clips):
    embeddings = embed(*clips)
    assert embeddings.shape == (len(clips[0]), 128)
    assert abs(np.diff(embeddings, axis=0)).max(1).min() > 0.01
    alone = embed(*(np.repeat(array[3:4], len(array), 0) for array in clips))
    np.testing.assert_allclose(alone[0], embeddings[3], atol=1e-5)


def test_the_order_of_bodies_is_irrelevant(embed, clips):
    np.testing.assert_allclose(embed(clips[0][:, :, ::-1], clips[1]), embed(*clips), atol=1e-5)


def test_heading_place_and_unit_are_irrelevant(embed, clips):
    joints, lengths = clips
    moved = 1000 * (joints @ Rotation.from_euler("y", 2.5).as_matrix() + [3, -1, 2]) * joints.any(-1, keepdims=True)
    np.testing.assert_allclose(embed(np.float32(moved), lengths), embed(joints, lengths), atol=1e-3)


def test_the_partners_place_matters(embed, clips):
    joints, lengths = clips
    paired = joints[:, :, 1].any((1, 2, 3))
    moved = joints.copy()
    moved[paired, :, 1] += 0.5
    np.testing.assert_array_equal(abs(embed(moved, lengths) - embed(joints, lengths)).max(1) > 1e-3, paired)


def test_a_mirror_swaps_the_sides_that_the_network_reads(clips):
    network = build(load_layout("kinect_v2"))
    clip, length, features = (
        clips[0][0, :, :1],
        clips[1][0],
        jax.jit(lambda *clip: network.preprocess(ClipArrays.of(*clip)).streams),
    )
    for plain, mirrored in zip(features(clip, length), features(mirror(clip, network.layout), length), strict=True):
        assert abs(plain[:, 0] - plain[:, 1]).max() > 0.1
        np.testing.assert_allclose(mirrored[:, ::-1], plain, atol=2e-3)


def test_padding_is_never_read(embed, clips):
    joints, lengths = clips[0].copy(), np.full_like(clips[1], 20)
    joints[:, 20:] = np.nan
    np.testing.assert_array_equal(embed(joints, lengths), embed(clips[0], lengths))


@pytest.mark.parametrize(
    ("layout", "streams"),
    [
        (load_layout("coco"), ("joint", "bone", "motion", "summary")),
        (Layout("chain", ("a", "b", "c"), (-1, 0, 1)), ("joint", "motion")),
        (Layout("point", ("a",), (-1,)), ("bone",)),
    ],
    ids=["coco", "chain", "point"],
)
def test_any_layout_and_degenerate_clips_give_finite_values(layout, streams):
    joints = np.float32(np.random.default_rng(0).normal(size=(4, MultiStream.frames, 1, len(layout.joints), 3)))
    joints[..., layout.dimensions :] = 0
    joints[1], joints[2] = joints[1, 0], 0
    network = build(layout, streams=streams, depth=4)
    assert sum(len(branches.stems) for branches in network.branches) == len(streams)
    assert np.isfinite(embedder(network)(joints, np.int32([30, 30, 30, 1]))).all()


@pytest.mark.parametrize("stride", [1, 2])
def test_a_block_is_a_residual_convolution_for_each_stream(stride):
    block, rng = Block(2, 8, 8, 3, "float32", nnx.Rngs(0)), np.random.default_rng(0)
    streams = np.float32(rng.normal(size=(2, 6, 2, 8)))
    found = block(jax.numpy.asarray(streams), halve=stride == 2)
    for x, convolve, project, result in zip(streams, block.convolve.kernel, block.project.kernel, found, strict=True):
        normed = x / np.sqrt(np.mean(x**2, -1, keepdims=True) + 1e-5)
        padded, axes = np.pad(normed, [(2 - stride, 1), (0, 0), (0, 0)], "edge"), ("WNC", "WIO", "WNC")
        convolved = jax.lax.conv_general_dilated(padded, convolve.reshape(3, 8, 8), [stride], "VALID", None, None, axes)
        expected = x.reshape(-1, stride, 2, 8).max(1) + jax.nn.relu(convolved) @ project
        np.testing.assert_allclose(result, expected, atol=1e-5)


def test_the_gradient_with_respect_to_a_clip_is_finite(clips):
    network = build(load_layout("kinect_v2"), bodies=2, depth=1)
    joints, lengths = clips[0].copy(), clips[1]
    joints[0], joints[1, :, :, 7] = joints[0, 0], joints[1, :, :, 6]  # a still pose, and a joint on its parent
    gradient = jax.jit(jax.grad(lambda joints: embedder(network)(joints, lengths).sum()))(joints)
    assert np.isfinite(gradient).all()
    assert gradient.any((1, 2, 3, 4)).all()


@pytest.mark.parametrize("shape", [(2, 30, 2, 25, 3), (2, 30, 1, 20, 3), (30, 1, 25, 3)])
def test_clips_of_another_shape_are_refused(shape):
    with pytest.raises(SkeljaxError, match="must have the shape"):
        build(load_layout("kinect_v2")).preprocess_batch(ClipArrays.of(np.ones(shape, np.float32)))
