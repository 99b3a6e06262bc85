"""On synthetic figures, whose joints are known. `experiments/video_poses.py` measures real footage."""

import numpy as np
import pytest
from PIL import Image

from skeljax.video.estimator import Estimator
from skeljax.video.scene import Scene
from tests.footage import PLACES, joints_of, room


def looks(networks, pictures, max_people=4, fps=10):
    estimator = Estimator(networks, max_people)
    return [estimator.look(picture, index / fps) for index, picture in enumerate(pictures)]


def error(joints, figure, size=(320, 240)):
    """The mean distance from the drawn joints, in heights of the figure."""
    return np.linalg.norm(joints[list(PLACES), :2] * size - joints_of(*figure), axis=-1).mean() / figure[2]


def test_a_falling_figure_is_followed_to_the_floor(networks):
    figures = [(100 + 5 * step, 120 + 6 * step, 170, 9 * step) for step in range(11)]
    for figure, bodies in zip(figures, looks(networks, map(room, figures)), strict=True):
        assert list(bodies) == [0]
        assert error(bodies[0], figure) < 0.04


def test_a_figure_in_the_dark_is_found(networks):
    (bodies,) = looks(networks, [room((160, 120, 180)).point(lambda value: value // 8)])
    assert error(bodies[0], (160, 120, 180)) < 0.04


@pytest.mark.parametrize(("max_people", "expected"), [(1, [0]), (2, [0, 1]), (4, [0, 1, 2])])
def test_people_who_enter_late_are_found_up_to_the_limit(networks, max_people, expected):
    figures, size = [(100, 130, 190), (330, 130, 170), (540, 130, 120)], (640, 240)
    pictures = [room(*figures[:count], size=size) for count in (1, 1, 2, 2, 3, 3)]
    found = looks(networks, pictures, max_people, fps=2)
    assert (list(found[1]), list(found[-1])) == ([0], expected)
    assert max(error(found[-1][person], figures[person], size) for person in expected) < 0.04


def test_no_one_is_seen_before_a_figure_comes_or_after_it_has_gone(networks):
    pictures = [room()] * 2 + [room((160, 120, 180))] * 2 + [room()] * 3
    assert [len(bodies) for bodies in looks(networks, pictures)] == [0, 0, 1, 1, 0, 0, 0]


def test_someone_whom_the_detector_cannot_find_is_picked_up_where_they_lie(networks, monkeypatch):
    estimator, lying = Estimator(networks, 1), (170, 170, 170, 110)
    for look, picture in enumerate([room(), room((150, 120, 170))]):
        estimator.look(picture, look / 10)
    monkeypatch.setattr(networks, "detect", lambda *_: [])
    found = [estimator.look(room(lying), look / 10) for look in range(2, 7)]
    assert error(found[-1][0], lying) < 0.04


def test_fast_movement_is_looked_at_more_often(networks):
    def count_looks(pixels_a_frame):
        estimator, count = Estimator(networks, 1), 0
        for frame in range(13):
            if estimator.is_due(frame / 30):
                estimator.look(room((80 + pixels_a_frame * frame, 120, 170)), frame / 30)
                count += 1
        return count

    assert (count_looks(0), count_looks(12)) == (5, 13)


def test_the_scene_tells_a_newcomer_from_the_furniture_under_any_exposure():
    furniture, newcomer = (70, 120, 170), (240, 150, 130, 90)
    scene = Scene(room(furniture))
    scene.update(Image.eval(room(furniture, newcomer), lambda value: value * 0.7))

    def support(figure):
        joints = np.zeros((33, 4))
        joints[list(PLACES), :2] = joints_of(*figure)
        return scene.support(joints)

    assert support(furniture) == 0
    assert support(newcomer) > 0.7
