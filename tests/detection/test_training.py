"""What a detector is trained on, and what users get from it. All the recordings are synthetic."""

import numpy as np
import pytest

import skeljax
from skeljax.data.synthetic import long_recording, perform
from skeljax.detection.events import Event, Moment
from skeljax.detection.footage import UNKNOWN, footage_of
from skeljax.detection.history import History
from skeljax.detection.montage import Montage
from skeljax.detection.scoring import USUAL_THRESHOLD, Trial, fit_thresholds, run_trials, score_detection
from skeljax.detection.timing import HOP
from skeljax.detection.voting import Voting
from tests.helpers import Tiny
from tests.people import KINECT, save

pytestmark = pytest.mark.xdist_group("detector")
WAVE, KICK, FALL, SIT, HANDSHAKE = 23, 24, 43, 8, 58


@pytest.fixture(scope="module")
def alarm(tmp_path_factory):
    """Only falls are marked, among waves, kicks and sitting down."""
    folder, rows = tmp_path_factory.mktemp("falls"), ["path,label,subject,start,end"]
    for subject in range(1, 6):
        joints, segments = long_recording([FALL, WAVE, SIT, FALL, KICK], subject)
        save(folder / f"{subject}.npy", joints)
        rows += [f"{subject}.npy,fall,{subject},{start},{end}" for start, end, label in segments if label == "falling"]
    save(folder / "manifest.csv", "\n".join(rows))
    skeljax.train(folder, folder / "run", module=Tiny, epochs=100, layout="kinect_v2", test_subjects=5, validation=0)
    return folder / "run"


def labels_and_bodies(recognizer, *people):
    return [(event.label, event.body) for event in recognizer.detect(np.concatenate(people, 1))]


def test_one_class_trains_a_detector_and_evaluate_scores_its_events(alarm):
    detection = skeljax.evaluate(alarm, module=Tiny)["detection"]
    assert {key: detection["by_class"]["fall"][key] for key in ("matched", "missed", "false_alarms")} == {
        "matched": 2,
        "missed": 0,
        "false_alarms": 0,
    }
    events = skeljax.load(alarm, module=Tiny).detect(alarm.parent / "5.npy")
    assert [event.to_timeline() for event in events] == detection["timelines"][0]["found"]
    assert all(event.announced_seconds < event.end_seconds + 1.5 for event in events)
    assert (alarm / "false_alarms.png").exists()


def test_a_fall_goes_to_the_right_one_of_three_people(alarm):
    people = [long_recording([action], 6 + index)[0][:200] for index, action in enumerate([WAVE, FALL, SIT])]
    scene = [joints + np.float32([1.5 * index, 0, 0]) for index, joints in enumerate(people)]
    assert labels_and_bodies(skeljax.load(alarm, module=Tiny), *scene) == [("fall", 1)]


def test_a_fall_out_of_view_is_a_fall_and_walking_out_is_not(alarm):
    recognizer, (joints, ((start, end, _),)) = skeljax.load(alarm, module=Tiny), long_recording([FALL], 7)
    joints[start + (end - start) * 2 // 3 :] = np.nan
    assert labels_and_bodies(recognizer, joints) == [("fall", 0)]
    walking = joints[:1] + np.maximum(np.linspace(-2, 2, 120), 0)[:, None, None, None] * [1, 0, 0]
    assert labels_and_bodies(recognizer, np.concatenate([walking, np.zeros_like(walking)])) == []


def test_trimmed_clips_and_quiet_footage_train_a_detector_that_knows_a_partner_from_a_bystander(tmp_path):
    for subject in range(1, 7):
        save(tmp_path / "data" / "wave" / f"{subject}.npy", perform(WAVE, subject))
        save(tmp_path / "data" / "handshake" / f"{subject}.npy", perform(HANDSHAKE, subject))
        save(tmp_path / "data" / "None" / f"{subject}.npy", long_recording([KICK], subject)[0])
    skeljax.train(tmp_path / "data", tmp_path / "run", module=Tiny, epochs=300, layout="kinect_v2", validation=0)
    recognizer, waving = skeljax.load(tmp_path / "run", module=Tiny), long_recording([WAVE], 8)[0]
    assert labels_and_bodies(recognizer, waving, waving[[0] * len(waving)] + np.float32([1, 0, 0])) == [("wave", 0)]
    pair = perform(HANDSHAKE, 8)
    pair = pair[np.arange(-60, len(pair) + 60).clip(0, len(pair) - 1)]
    assert sorted(labels_and_bodies(recognizer, pair)) == [("handshake", 0), ("handshake", 1)]
    assert "handshake" not in dict(labels_and_bodies(recognizer, pair[:, :1], pair[[0] * len(pair), 1:]))


def test_sequences_hold_no_frame_of_a_held_out_segment_or_of_a_gap(tmp_path):
    joints = np.repeat(perform(WAVE, 1)[:1], 600, 0)
    joints[100:160, 0, 11, 1] += 1  # the action to learn
    joints[300:360, 0, 7, 1] += 1  # the one that is held out
    joints[450:520] = 0
    save(tmp_path / "a.npy", joints)
    manifest = save(tmp_path / "m.csv", "path,label,start,end\na.npy,right,100,160\na.npy,left,300,360\n")
    dataset = skeljax.open_data(manifest, layout="kinect_v2")
    footage = footage_of(dataset, dataset.subset([0]), ["right"], [False])
    assert [(part.extent.offset, part.extent.frames) for part in footage] == [(0, 300), (360, 90), (520, 80)]
    for seed in range(20):
        scene = Montage(dataset, footage, 1, 1).draw(np.random.default_rng(seed))
        left, right = (scene.joints[::2, 0, hand, 1] - scene.joints[::2, 0, hand - 1, 1] > 0.2 for hand in (7, 11))
        assert not left.any()
        judged = scene.present[::2, 0] & (scene.labels != UNKNOWN)
        assert np.mean(right[judged] == (scene.labels[judged] == 0)) > 0.9


def test_an_action_with_no_one_in_view_is_a_miss_and_everyone_in_quiet_footage_teaches(tmp_path):
    joints = np.repeat(perform(WAVE, 1)[:1], 300, 0)
    save(tmp_path / "quiet.npy", np.concatenate([joints, joints + np.float32([3, 0, 0])], 1))
    seen = np.r_[:100, 250:300]
    np.savez(tmp_path / "a.npz", joints=joints[seen], times=seen / 30)
    rows = "path,label,start_seconds,end_seconds\na.npz,fall,1,2\na.npz,fall,5,7\nquiet.npy,none,,\n"
    dataset = skeljax.open_data(save(tmp_path / "m.csv", rows), layout="kinect_v2")
    assert (len(dataset), len(dataset.skipped)) == (2, 1)
    assert score_detection(run_trials(lambda *_: [], dataset, dataset, []))["detection"]["missed"] == 2
    assert [part.extent.actor for part in footage_of(dataset, dataset.subset([1]), ["fall"], [False])] == [0, 1]


def voted(actions, seconds=14):
    """The events that a perfect detector's verdicts on these (start, end, class) come to."""
    history = History(KINECT, 1, 0)
    history.extend(np.arange(30 * seconds) / 30, np.arange(30 * seconds), np.ones((30 * seconds, 25, 3), np.float32))
    voting, events = Voting(0, history, "ab", np.array([0.7, 0.7]), [0.2, 0.2]), []
    for step in range(10 * seconds):
        time, verdict = (step + 0.5) * HOP, np.array([0, 0, 1.0, 1])
        for start, end, label in actions:
            if start <= time < end:
                verdict[["ab".index(label), 2, 3]] = 0.95, min(time - start, 2.5), min(end - time, 2.5)
        events += voting.step(Moment(0, step * HOP), Moment(0, (step + 1) * HOP), verdict, time)
    return [(e.start_seconds, e.end_seconds, e.label) for e in events + voting.close(seconds) if e.end is not None]


@pytest.mark.parametrize(
    "actions",
    [[(1, 11, "a")], [(1, 1.33, "b")], [(1, 1.4, "a"), (1.4, 1.8, "a"), (1.8, 2.3, "b"), (2.3, 2.7, "a")]],
    ids=["ten seconds", "a third of a second", "with no pause"],
)
def test_actions_are_found_whole_and_kept_apart(actions):
    assert voted(actions) == [(pytest.approx(a, abs=0.1), pytest.approx(b, abs=0.2), c) for a, b, c in actions]


def test_a_threshold_moves_only_where_that_saves_errors():
    def event(start, label, probability):
        return Event(label, probability, 0, 0, start, start + 2, 1, start + 1)

    true = [(10 * i, 10 * i + 1, label) for i, label in enumerate("ab" * 10)]
    hits = [event(start, label, 0.52 if label == "a" else 0.99) for start, _, label in true]
    trial = Trial("r", 3600, true, [0] * 20, hits[1::2], hits + [event(10 * i + 5, "b", 0.83) for i in range(5)])
    assert fit_thresholds([], [trial], "abc") == [0.5, 0.85, USUAL_THRESHOLD]
    assert fit_thresholds([trial], [], "abc") == [0.5, USUAL_THRESHOLD, USUAL_THRESHOLD]
    assert fit_thresholds([], [trial._replace(true=[], bodies=[])], "b") == [USUAL_THRESHOLD]
    assert score_detection([trial._replace(bodies=[1] * 20)])["detection"]["matched"] == 0  # of the wrong person
    scores = score_detection([trial])["detection"]
    assert (scores["by_class"]["a"]["missed"], scores["by_class"]["b"]["median_delay"]) == (10, 2)
    assert {(point["recall"], point["false_alarms_per_hour"]) for point in scores["curve"]} == {
        (1, 5),
        (0.5, 5),
        (0.5, 0),
    }
