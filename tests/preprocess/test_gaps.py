import functools

import jax
import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from skeljax import load_layout
from skeljax.preprocess import fill_gaps

LAYOUT = load_layout("kinect_v1")
fill = jax.jit(jax.vmap(functools.partial(fill_gaps, layout=LAYOUT)))


@given(st.integers(0, 1000))
def test_gaps_are_filled_as_numpy_interpolates(seed):
    rng = np.random.default_rng(seed)
    joints, seen = rng.normal(size=(9, 20, 3)).astype(np.float32), rng.random((9, 20)) < 0.4
    seen[rng.integers(9)] = True
    seen[:, LAYOUT.joints.index("left_hand")] = False
    filled, nobody = fill(np.stack([np.where(seen[..., None], joints, np.nan)] * 2), np.stack([seen, seen & False]))
    for joint, name in enumerate(LAYOUT.joints):
        source = LAYOUT.joints.index("left_wrist") if name == "left_hand" else joint
        at = np.flatnonzero(seen[:, source])
        expected = [np.interp(np.arange(9), at, joints[at, source, axis]) for axis in range(3)]
        np.testing.assert_allclose(filled[:, joint].T, expected, atol=1e-5)
    assert not nobody.any()
