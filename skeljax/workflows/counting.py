"""Counting the repetitions in a file, an array or a clip. It needs JAX only to name the exercises with a run."""

import bisect
import dataclasses
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from jaxtyping import Float, Int

from skeljax.cleaning.clean import follow_and_mend
from skeljax.counting.repetitions import find_repetitions
from skeljax.counting.results import Count, ExerciseSet, Repetition
from skeljax.counting.sets import rests, slices, steady_classes
from skeljax.errors import SkeljaxError, naming
from skeljax.formats.options import ReadOptions
from skeljax.inference.inputs import Inputs, Item
from skeljax.options import from_keywords
from skeljax.skeleton import Clip, load_layout
from skeljax.skeleton.clip import PARTNER, roles_of
from skeljax.skeleton.recording import Recording
from skeljax.sources.opening import read_recording
from skeljax.workflows.annotating import Captioner, people_in

if TYPE_CHECKING:
    from skeljax.inference.recognizer import Recognizer


class _Paced(NamedTuple):
    """A cleaned clip, and where each of its file's frames falls in it."""

    clip: Clip
    places: Float[np.ndarray, " recorded"]
    slots: Int[np.ndarray, "recorded bodies"]  # where the file has each body, or -1

    def seconds(self, frames: Any) -> Any:
        return (frames - self.places[0]) / self.clip.fps

    def repetition(self, frames: slice) -> Repetition:
        edges = np.array([frames.start, frames.stop])
        return Repetition(*self.places.searchsorted(edges - 0.5).tolist(), *self.seconds(edges).clip(0).tolist())


def count(source: Item | Recording, *, run: "str | Path | Recognizer | None" = None, **reading: Any) -> Count:
    """The repetitions of whoever moves most, or of someone else if that person repeats nothing.

    Args:
        source: A file or video, a `Clip`, or an array of (frames, [bodies,] joints, channels).
        run: A run's folder, or the loaded model, to name the exercise of each set. Its reading flags then apply.
        **reading: The reading flags, such as `layout` and `fps`.

    >>> from skeljax.data.synthetic import perform
    >>> count(np.concatenate([perform(24, 1)] * 5), layout="kinect_v2").count
    5
    """
    if isinstance(run, str | Path):
        from skeljax.inference.recognizer import load

        run = load(run)
    paced = _paced(recording_of(source, run, **reading))
    actor, *rest = (_count_body(paced, body, run) for body in range(paced.clip.joints.shape[1]))
    first, *others = [person for person in (actor, *rest) if person.count > 1] or [actor]
    file = str(source) if isinstance(source, str | Path) else paced.clip.info.file
    return dataclasses.replace(first, file=file, others=tuple(dataclasses.replace(one, file=file) for one in others))


def recording_of(source: Item | Recording, run: "Recognizer | None" = None, **reading: Any) -> Recording | Clip:
    """The source as `count` reads it, which takes the same arguments."""
    if run:
        return run.inputs.changed(reading).recording(source)
    (options,) = from_keywords(reading, ReadOptions)
    if isinstance(source, Clip | Recording):
        return source
    if isinstance(source, str | Path):
        return read_recording(source, options)
    if options.layout is None:
        raise SkeljaxError('an array does not say which joints it holds; give its layout, as in layout="coco"')
    return Inputs(load_layout(options.layout), options).recording(source)


def running_count(counted: Count, recording: Recording) -> Captioner:
    """Captions for `annotate`: the count so far, and where several people exercise, each one's over their head."""
    if not counted.others:
        return lambda frame: {None: _so_far(counted, frame)}
    names, people = people_in(recording), (counted, *counted.others)
    return lambda frame: {
        names[frame, one.slots[frame]]: _so_far(one, frame) for one in people if one.slots[frame] >= 0
    }


def _so_far(counted: Count, frame: int) -> str:
    """The current set's count, which goes up as each repetition ends."""
    if not counted.sets:
        return "0"
    number = max(bisect.bisect_right(counted.sets, frame, key=lambda group: group.repetitions[0].start), 1)
    group = counted.sets[number - 1]
    done = bisect.bisect_right(group.repetitions, frame + 1, key=lambda repetition: repetition.end)
    return " ".join(filter(None, [f"set {number}:" if len(counted.sets) > 1 else None, group.label, str(done)]))


def _paced(recording: Recording | Clip) -> _Paced:
    if isinstance(recording, Clip):
        slots = np.where(recording.present, np.arange(len(recording.roles)), -1)
        return _Paced(recording, np.arange(len(slots), dtype=float), slots)
    with naming(recording.info.file or "the array"):
        scene = follow_and_mend(recording)
    bodies = list(roles_of(*scene.cast(), scene.present.max(0)))  # in the clip's order
    holds = scene.body_in_slot[..., None] == bodies
    return _Paced(scene.clip(), scene.places, np.where(holds.any(1), holds.argmax(1), -1))


def _count_body(paced: _Paced, body: int, run: "Recognizer | None") -> Count:
    groups, curve = find_repetitions(paced.clip, body)
    if run and groups:
        sets = _named_sets(paced, body, [frames for group in groups for frames in group], run)
    else:
        sets = [ExerciseSet(tuple(map(paced.repetition, group))) for group in groups]
    movement = np.where(paced.clip.present[:, body], curve, np.nan)
    return Count("", tuple(sets), paced.seconds(np.arange(len(curve))), movement, paced.slots[:, body])


def _named_sets(paced: _Paced, body: int, spans: list[slice], run: "Recognizer") -> list[ExerciseSet]:
    """Each repetition is classified, and a set ends at a rest or where the class changes for good."""
    with naming(paced.clip.info.file or "the array"):
        probabilities = run.probabilities(_cut(paced.clip, body, frames) for frames in spans)
    repetitions = tuple(map(paced.repetition, spans))
    starts, ends = np.array([(one.start_seconds, one.end_seconds) for one in repetitions]).T
    after_rests = rests(starts, ends)
    classes = np.concatenate([steady_classes(probabilities[group]) for group in slices(after_rests, len(spans))])
    sets = []
    for group in slices(after_rests + (np.flatnonzero(np.diff(classes)) + 1).tolist(), len(spans)):
        chosen = classes[group.start]
        sets.append(ExerciseSet(repetitions[group], run.classes[chosen], float(probabilities[group, chosen].mean())))
    return sets


def _cut(clip: Clip, body: int, frames: slice) -> Clip:
    """Some frames of one person, and of the other half of their pair if they have one."""
    bodies = [body, 1 - body] if PARTNER in clip.roles and body < 2 else [body]
    joints, confidence, present = (values[frames, bodies] for values in (clip.joints, clip.confidence, clip.present))
    return Clip(joints, clip.layout, clip.fps, confidence=confidence, present=present)
