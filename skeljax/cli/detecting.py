"""The `detect` command, on a file, on standard input or on a camera."""

import json as json_module
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, cast

import skeljax
from skeljax.cli import printing
from skeljax.errors import SkeljaxError
from skeljax.files import check_replaceable

if TYPE_CHECKING:
    from skeljax.detection.events import Event
    from skeljax.detection.stream import Stream
    from skeljax.skeleton.recording import Recording


def detect(
    file: str | None = None,
    *,
    run: str,
    camera: str | None = None,
    json: bool = False,
    thresholds: Sequence[str] = (),
    timeline: str | None = None,
    annotate: str | None = None,
    plain: bool = False,
    **reading: Any,
) -> None:
    """Prints each event: at the end for a file, and as it begins and ends for a live source."""
    if bool(file) == bool(camera):
        raise SkeljaxError("detect needs one source: a file, - for standard input, or --camera")
    if annotate and file == "-":
        raise SkeljaxError("--annotate needs a file or --camera; save the lines as a .jsonl file and give that")
    check_annotating(annotate, plain)
    if timeline:
        check_replaceable(Path(timeline), ".png")
    by_class = _thresholds(thresholds)
    skeljax.tune()
    recognizer = skeljax.load(run, **reading)
    stream, found = recognizer.stream(thresholds=by_class, live=bool(camera) or file == "-"), []
    try:
        for event in _events(recognizer, stream, file, camera, annotate, plain):
            print(json_module.dumps(event.to_json()) if json else printing.event(event), flush=True)
            if timeline and event.end is not None:
                found.append(event.to_timeline())
    finally:  # Ctrl-C is how a live source usually ends
        if timeline and stream.seconds >= 0:
            from skeljax.reporting import write_timeline

            name = Path(file).name if file else "camera"
            write_timeline(timeline, [{"name": name, "seconds": max(stream.seconds, 1), "true": [], "found": found}])


def check_annotating(annotate: str | None, plain: bool) -> None:
    """Refuses what `--annotate` and `--plain` could not do, before the work starts."""
    from skeljax.workflows.annotating import check_output

    if annotate:
        check_output(annotate)
    elif plain:
        raise SkeljaxError("--plain is for the video that --annotate writes; give --annotate=OUT.mp4 too")


def _events(
    recognizer: "skeljax.Recognizer",
    stream: "Stream",
    file: str | None,
    camera: str | None,
    annotate: str | None,
    plain: bool,
) -> Iterator["Event"]:
    from skeljax.detection.live import follow_lines
    from skeljax.detection.stream import replay
    from skeljax.video import require_extra
    from skeljax.workflows import annotating

    if camera:
        require_extra()
        from skeljax.workflows.camera import follow_camera

        yield from follow_camera(stream, camera, recognizer.inputs.options, annotate, plain=plain)
    elif file == "-":
        yield from follow_lines(stream, sys.stdin.buffer)
    else:
        recording = cast("Recording", recognizer.inputs.recording(str(file)))
        yield from (events := replay(stream, recording))
        if annotate:
            annotating.annotate(recording, annotate, annotating.event_captions(events), plain=plain)


def _thresholds(items: Sequence[str]) -> dict[str, float]:
    try:
        return {name.strip(): float(value) for name, _, value in (item.rpartition("=") for item in items)}
    except ValueError:
        raise SkeljaxError("--thresholds must look like 0.6, or like 0.6,falling=0.4 to give a class its own") from None
