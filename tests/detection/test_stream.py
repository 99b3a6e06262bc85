import dataclasses
import json
import tracemalloc

import numpy as np
import pytest

import skeljax
from skeljax import SkeljaxError
from skeljax.data.synthetic import long_recording, perform
from skeljax.detection.events import HOP, Hysteresis, Moment
from skeljax.metrics import score_segments
from skeljax.skeleton.recording import Recording
from tests.helpers import launch

ACTIONS = [23, 24, 27, 10]
pytestmark = pytest.mark.xdist_group("stream")


@pytest.fixture(scope="module")
def long_run(tmp_path_factory, quick):
    """Trained on the long recordings of four synthetic people, and tested on a fifth's."""
    folder, rows = tmp_path_factory.mktemp("long"), ["path,label,subject,start,end"]
    for subject in range(1, 6):
        joints, segments = long_recording(np.roll(ACTIONS * 2, subject).tolist(), subject)
        np.save(folder / f"{subject}.npy", joints)
        rows += [f"{subject}.npy,{label},{subject},{start},{end}" for start, end, label in segments]
    (folder / "manifest.csv").write_text("\n".join(rows))
    options = quick["multistream"] | {"epochs": 100, "layout": "kinect_v2", "test_subjects": 5, "validation": 0}
    skeljax.train(folder / "manifest.csv", folder / "run", **options)
    return folder / "run"


@pytest.fixture(scope="module")
def recognizer(long_run):
    return skeljax.load(long_run)


@pytest.fixture(scope="module")
def recording():
    return long_recording(ACTIONS, 6)


def closed(stream, frames):
    return [event for event in [e for frame in frames for e in stream.push(frame)] + stream.close() if event.end]


def f1(events, segments):
    true = [(start / 30, end / 30, label) for start, end, label in segments]
    found = [(e.start_seconds, e.end_seconds, e.label, e.announced_seconds) for e in events]
    return score_segments([(true, found, 60)])["f1"]


def test_evaluate_scores_the_long_test_recordings(long_run):
    detection = skeljax.evaluate(long_run)["detection"]
    assert detection["true"] == 8
    assert detection["f1"] > 0.8
    assert (long_run / "timeline.png").exists()


def test_each_event_is_announced_and_then_closed_as_in_a_file(recognizer, recording):
    joints, segments = recording
    stream = recognizer.stream()
    events = [event for frame in joints for event in stream.push(frame)] + stream.close()
    assert [event.end is None for event in events] == [True, False] * len(segments)
    assert events[1::2] == recognizer.detect(joints)
    assert f1(events[1::2], segments) == 1
    assert all(abs(event.start - 30 * event.start_seconds) <= 1 for event in events)


@pytest.mark.parametrize("keep", [lambda frame: frame % 2 == 0, lambda frame: hash((frame, 1)) % 5 or not frame])
def test_fewer_frames_give_the_same_actions(keep, recognizer, recording):
    joints, segments = recording
    kept = np.array([frame for frame in range(len(joints)) if keep(frame)])
    assert f1(recognizer.detect(Recording(joints[kept], recognizer.card.layout, times=kept / 30)), segments) == 1


def test_lost_joints_and_frames_do_no_harm(recognizer, recording):
    joints, rng = recording[0].copy(), np.random.default_rng(0)
    joints[rng.random(joints.shape[:3]) < 0.05] = np.nan
    joints[rng.random(len(joints)) < 0.1] = 0
    assert f1(recognizer.detect(joints), recording[1]) == 1


@pytest.mark.parametrize("named", [True, False])
def test_two_people_each_get_their_own_events(named, recognizer, recording):
    other, rng = long_recording(ACTIONS[::-1], 7)[0] + np.float32([4, 0, 0]), np.random.default_rng(0)
    frames = []
    for frame in range(max(len(other), len(recording[0]))):
        people = {"ann": recording[0], "bo": other}.items()
        bodies = [{"joints": j[frame, 0]} | ({"id": name} if named else {}) for name, j in people if frame < len(j)]
        frames.append({"bodies": bodies[:: rng.choice([1, -1]) if frame else 1]})
    events = closed(recognizer.stream(), frames)
    for body, joints in zip(("ann", "bo") if named else (0, 1), (recording[0], other), strict=True):
        assert [e._replace(body=0, announced_seconds=0) for e in events if e.body == body] == [
            e._replace(announced_seconds=0) for e in recognizer.detect(joints)
        ]


def test_an_event_closes_when_its_person_vanishes(recognizer, recording):
    stream = recognizer.stream()
    begun = next(events for frame in recording[0] if (events := stream.push(frame)))
    (ended,) = [event for _ in range(27) for event in stream.push(None)]
    assert (ended.label, ended.start, ended.end is None) == (begun[0].label, begun[0].start, False)
    assert stream.close() == []


def test_a_wild_time_or_a_restarted_clock_does_not_end_the_stream(recognizer, recording):
    stream = recognizer.stream()
    stream.push(recording[0][0], time=1e9)
    frames = ({"time": frame / 30, "bodies": [{"joints": pose[0]}]} for frame, pose in enumerate(recording[0]))
    assert f1(closed(stream, frames), recording[1]) == 1


def test_bystanders_in_every_training_clip_rule_out_no_lone_person(run_of):
    loaded, fall = skeljax.load(run_of("multistream")), perform(43, 1)
    card = dataclasses.replace(loaded.card, detection=dataclasses.replace(loaded.card.detection, paired=[1.0] * 3))
    assert "falling" in [event.label for event in skeljax.Recognizer(card, loaded.network).detect(fall)]


@pytest.mark.parametrize("neighbour", ["still", "busy"])
def test_a_run_of_trimmed_clips_tells_a_partner_from_a_neighbour(neighbour, run_of):
    recognizer, falling = skeljax.load(run_of("multistream")), long_recording([43], 1)[0]
    beside = np.resize(perform(23, 2, camera=2)[: 1 if neighbour == "still" else None], falling.shape)
    events = recognizer.detect(np.concatenate([falling, beside + np.float32([1.2, 0, 0])], 1))
    assert ("falling", 0) in [(event.label, event.body) for event in events]
    assert "handshaking" not in [event.label for event in events]
    assert {(event.label, event.body) for event in recognizer.detect(perform(58, 1))} == {
        ("handshaking", b) for b in (0, 1)
    }


def test_a_class_can_be_silenced_by_its_threshold(recognizer, recording):
    labels = [label for *_, label in recording[1]]
    assert [e.label for e in recognizer.detect(recording[0], thresholds={labels[0]: 1.1})] == labels[1:]
    with pytest.raises(SkeljaxError, match="the classes are"):
        recognizer.stream(thresholds={"flying": 0.5})


def test_a_run_of_trimmed_clips_finds_a_fall_and_nothing_in_standing(run):
    fall, noise = perform(43, 1), np.random.default_rng(0).normal(0, 0.004, (150, 1, 25, 3))
    recognizer = skeljax.load(run)
    assert recognizer.detect(fall[:1] + noise) == []
    events = recognizer.detect(np.concatenate([fall[:1] + noise, fall, fall[-1:] + noise]))
    assert any(e.label == "falling" and e.start < 150 + len(fall) and e.end > 150 for e in events)


def test_memory_stays_flat_as_people_come_and_go(recognizer, recording):
    stream, sizes = recognizer.stream(), []
    tracemalloc.start()
    for frame in range(1200):
        stream.push({"bodies": [{"id": body, "joints": recording[0][0, 0]} for body in ("stays", frame // 50)]})
        sizes += [tracemalloc.get_traced_memory()[0]] if frame in (399, 1199) else []
    tracemalloc.stop()
    assert sizes[1] - sizes[0] < 20_000


def test_a_label_that_wavers_gives_one_event():
    segmenter, events = Hysteresis(0, "ab", np.array([0.6, 0.6]), [0, 0]), []
    for step, a in enumerate([0] * 3 + [0.9, 0.9, 0.9, 0.1, 0.9, 0.1, 0.1, 0.9, 0.5, 0.9] + [0] * 6):
        chances = np.array([a, 0.9 * (a == 0.1)])
        events += segmenter.step(Moment(step, step * HOP), Moment(step + 1, (step + 1) * HOP), chances, step * HOP)
    assert [(event.label, event.start, event.end) for event in events] == [("a", 3, None), ("a", 3, 13)]


def test_standard_input_is_answered_live_and_past_bad_lines(long_run, recognizer, recording):
    lines = [
        json.dumps({"time": i / 30, "bodies": [{"joints": pose[0].tolist()}]}) for i, pose in enumerate(recording[0])
    ]
    bad = [
        "{not json",
        "[1]",
        '{"bodies": [{"joints": [[1, 2, 3]]}]}',
        '{"time": "noon", "bodies": []}',
        '{"time": -1, "bodies": []}',
    ]
    lines[5:10] = bad
    with launch("detect", f"--run={long_run}", "-", "--json", stdin=-1) as process:
        process.stdin.write("\n".join(lines[: recording[1][1][0]]) + "\n")
        process.stdin.flush()
        first = json.loads(process.stdout.readline())  # while the input is still open
        process.stdin.write("\n".join(lines[recording[1][1][0] :]))
        process.stdin.close()
        rest, errors = list(map(json.loads, process.stdout)), process.stderr.read()
    assert process.returncode == 0
    assert (first["label"], "end" in first) == (recording[1][0][2], False)
    assert [line.partition(":")[0] for line in errors.splitlines()] == [f"line {number}" for number in range(6, 11)]
    assert [(e["start"], e["end"]) for e in rest if "end" in e] == [
        (e.start, e.end) for e in recognizer.detect(recording[0])
    ]


@pytest.mark.parametrize("fault", ["new id", "null joint", "absence", "ms under its name", 1.9, 1000, -5])
def test_an_action_survives_what_estimators_do(fault, recognizer, recording, tmp_path):
    joints, ((start, end, label), *_) = recording
    middle, frames = (start + end) // 2, []
    for i, pose in enumerate(joints[: end + 60, 0].tolist()):
        pose[22] = None if fault == "null joint" else pose[22]
        bodies = [{"id": 1 + (fault == "new id" and i > middle), "joints": pose}]
        time = {"time_ms": i / 0.03} if fault == "ms under its name" else {"time": i / 30}
        time = {"time": i / 30 + fault} if i == middle and not isinstance(fault, str) else time  # a stray
        frames.append(time | {"bodies": [] if fault == "absence" and middle <= i < middle + 18 else bodies})
    (tmp_path / "a.jsonl").write_text("\n".join(map(json.dumps, frames)))
    for events in (closed(recognizer.stream(), frames), recognizer.detect(tmp_path / "a.jsonl")):
        assert [(event.label, event.body) for event in events] == [(label, 1)]


@pytest.mark.parametrize(
    ("time", "cause"), [(lambda i: 33 * i, "33 s apart"), (lambda i: i // 30, "whole seconds"), (lambda i: 0, "still")]
)
def test_a_clock_that_is_no_use_is_refused_with_its_cause(time, cause, recognizer, recording):
    stream = recognizer.stream()
    with pytest.raises(SkeljaxError, match=cause):
        for frame in range(10):
            stream.push(recording[0][frame], time(frame))


def test_an_untidy_crowd_gives_the_same_events_live_and_from_a_file(recognizer, recording):
    rng, joints = np.random.default_rng(0), recording[0][:400]
    joints = np.concatenate([joints, joints[::-1] + np.float32([2, 0, 0])], 1)
    joints[rng.random(joints.shape[:3]) < 0.03] = joints[100:140, 1] = joints[200:215, 0] = joints[50:300, 0, 7] = (
        np.nan
    )
    live, from_file = closed(recognizer.stream(), joints), recognizer.detect(joints)
    assert len(live) > 2 and sorted(live, key=lambda event: event.start) == from_file
