import json

import pytest

from skeljax.metrics import score_segments


def test_segments_match_by_class_one_to_one_and_are_pooled():
    true = [(0, 10, "walk"), (20, 30, "fall"), (40, 50, "sit")]
    found = [(41, 45, "sit", 42), (0, 6, "walk", 1), (1, 10, "walk", 3), (20, 30, "sit", 21)]
    scores = score_segments([(true, found, 1200), ([(5, 6, "fall")], [(5, 6, "fall", 5.5)], 600)])
    assert [scores[key] for key in ("true", "found", "matched", "missed", "false_alarms")] == [4, 5, 2, 2, 3]
    assert (scores["precision"], scores["recall"], scores["f1"]) == pytest.approx((2 / 5, 2 / 4, 4 / 9))
    assert (scores["false_alarms_per_hour"], scores["delays"], scores["median_delay"]) == (6, [3, 0.5], 1.75)


def test_one_found_segment_serves_one_true_segment():
    assert score_segments([([(0, 5, "a"), (5, 10, "a")], [(0, 10, "a", 1)], 10)])["matched"] == 1


@pytest.mark.parametrize("fps", [7, 15, 30, 29.97])
def test_exactly_half_matches_at_any_frame_rate(fps):
    def matched(start, lead):
        truth = (start / fps, (start + 10) / fps, "a")
        return score_segments([([truth], [((start - lead) / fps, truth[1], "a", 0)], 60)])["matched"]

    assert {(matched(start, 10), matched(start, 11)) for start in range(11, 200)} == {(1, 0)}


@pytest.mark.parametrize("recordings", [[], [([], [], 0)], [([(1, 1, "a")], [(1, 1, "a", 1)], 5)]])
def test_nothing_to_match(recordings):
    scores = json.loads(json.dumps(score_segments(recordings), allow_nan=False))
    assert (scores["f1"], scores["median_delay"]) == (0, None)
