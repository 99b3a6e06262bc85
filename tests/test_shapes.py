import numpy as np
import pytest

from skeljax.cleaning.measures import pose_distance


def test_the_suite_checks_shape_annotations():
    assert pose_distance(np.ones((5, 3)), np.ones((5, 3))) == 0
    with pytest.raises(TypeError, match=r"pose_distance: first is \(5, 2\)"):
        pose_distance(np.ones((5, 2)), np.ones((5, 2)))
