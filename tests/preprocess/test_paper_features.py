import itertools
import subprocess
import sys

import jax
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from skeljax.errors import SkeljaxError
from skeljax.preprocess import even_frames, paper_features, random_frames, tree_walk
from skeljax.skeleton import Layout, builtin_layouts

# As printed in section 2.1 of the paper, which counts from 1.
PAPERS_WALK = (
    *(2, 21, 3, 4, 3, 21, 9, 10, 11, 12, 25, 24, 25, 12, 11, 10, 9, 21, 5, 6, 7, 8, 23, 22, 23, 8, 7, 6, 5, 21),
    *(2, 1, 17, 18, 19, 20, 19, 18, 17, 1, 13, 14, 15, 16, 15, 14, 13, 1, 2),
)
jitted_features = jax.jit(paper_features, static_argnames="centre")


def slow_features(joints, centre=False):
    origin = joints[0, 1] if centre else np.zeros(3, np.float32)
    frames = [joints[i * len(joints) // 10] - origin for i in range(10)]
    return np.array([[frame[joint - 1, axis] for axis in range(3) for joint in PAPERS_WALK] for frame in frames])


def padded(joints):
    return np.concatenate([joints, np.full((300 - len(joints), 25, 3), np.nan, np.float32)])


def test_the_walk_is_the_papers():
    assert tuple(joint + 1 for joint in tree_walk("kinect_v2")) == PAPERS_WALK


@st.composite
def trees(draw):
    names = draw(st.permutations(["spine", "head", "pelvis", "left_a", "right_a", "tail"]))[: draw(st.integers(1, 6))]
    return Layout("tree", tuple(names), (-1, *(draw(st.integers(0, i)) for i in range(len(names) - 1))))


@given(trees() | st.sampled_from(list(builtin_layouts().values())))
def test_a_walk_crosses_every_bone_once_each_way(layout):
    walk, links = tree_walk(layout), [link for link in enumerate(layout.parents) if link[1] >= 0]
    assert sorted(itertools.pairwise(walk)) == sorted([*links, *((b, a) for a, b in links)])
    assert walk[0] == walk[-1] == (layout.joints.index("spine") if "spine" in layout.joints else layout.root)


def test_the_walk_follows_names_and_not_numbers():
    names = ("pelvis", "left_arm", "right_arm", "tail", "left_neck", "head", "spine")
    walk = tree_walk(Layout("odd", names, (-1, 6, 6, 6, 6, 4, 0)))
    assert list(dict.fromkeys(walk)) == [6, 4, 5, 3, 2, 1, 0]


@given(st.integers(1, 300), st.booleans())
def test_features_equal_the_slow_reference_and_ignore_padding(length, centre):
    joints = np.random.default_rng(length).normal(size=(length, 25, 3)).astype(np.float32)
    np.testing.assert_array_equal(jitted_features(padded(joints), length, centre=centre), slow_features(joints, centre))


def test_features_are_the_same_eagerly_and_under_vmap():
    clips = [np.random.default_rng(n).normal(size=(n, 25, 3)).astype(np.float32) for n in (1, 47, 300)]
    batched = jax.jit(jax.vmap(paper_features))(np.stack([*map(padded, clips)]), np.array([*map(len, clips)]))
    np.testing.assert_array_equal(batched, [*map(slow_features, clips)])
    np.testing.assert_array_equal(paper_features(clips[1], 47), batched[1])


def test_a_length_of_a_small_type_does_not_overflow():
    assert even_frames(np.arange(300), np.uint8(200)).tolist() == list(range(0, 200, 20))


@jax.jit
def draws(length):
    return jax.vmap(lambda key: random_frames(key, np.arange(300), length))(jax.random.split(jax.random.key(0), 9999))


@given(st.integers(1, 300))
def test_random_frames_cover_each_tenth_and_nothing_else(length):
    for i, drawn in enumerate(np.asarray(draws(length)).T):
        assert set(drawn) == set(range(i * length // 10, -(-(i + 1) * length // 10)))


@pytest.mark.parametrize(("shape", "remedy"), [((30, 20, 3), "layout"), ((30, 2, 25, 3), "main actor")])
def test_a_clip_of_the_wrong_shape_is_refused(shape, remedy):
    with pytest.raises(SkeljaxError, match=remedy):
        paper_features(np.zeros(shape), 30)


def test_importing_preprocessing_loads_no_heavy_library():
    code = "import sys, skeljax.preprocess; print(*{'flax', 'orbax', 'matplotlib'} & sys.modules.keys())"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == ""
