"""The `count` command."""

import json as json_module
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any, cast

import skeljax
from skeljax.cli.detecting import check_annotating
from skeljax.errors import SkeljaxError
from skeljax.files import check_replaceable, printable
from skeljax.formats.options import ReadOptions
from skeljax.names import amount
from skeljax.options import from_keywords

if TYPE_CHECKING:
    from skeljax.counting.results import Count
    from skeljax.skeleton.recording import Recording


def count(
    *files: str,
    run: str | None = None,
    json: bool = False,
    timeline: str | None = None,
    annotate: str | None = None,
    plain: bool = False,
    **reading: Any,
) -> int:
    """Prints each file's count. A file that cannot be read gets one line, and the others are still counted."""
    from skeljax.workflows import annotating, counting

    from_keywords(reading, ReadOptions)  # a wrong flag is reported once, and not for each file
    check_annotating(annotate, plain)
    if annotate and len(files) > 1:
        raise SkeljaxError("--annotate writes one video, so give it one file")
    if timeline:
        check_replaceable(Path(timeline), ".png")
    if run:
        skeljax.tune()
    recognizer = skeljax.load(run) if run else None
    counts = []
    for file in files:
        try:
            recording = cast("Recording", counting.recording_of(file, recognizer, **reading))
            counts.append(counted := counting.count(recording, run=recognizer))
        except SkeljaxError as error:
            print(printable(f"skeljax: {error}"), file=sys.stderr)
            continue
        lines = [json_module.dumps(counted.to_json())] if json else map(printable, _lines(counted, len(files) == 1))
        print(*lines, sep="\n", flush=True)
        if annotate:
            annotating.annotate(recording, annotate, counting.running_count(counted, recording), plain=plain)
    if timeline and counts:
        from skeljax.reporting.repetitions import write_repetitions

        write_repetitions(timeline, counts)
    return 0 if len(counts) == len(files) else 1


def _lines(counted: "Count", in_full: bool) -> Iterator[str]:
    """The count, its sets where there are several or they have names, and `in_full` each repetition."""
    yield f"{counted.file}: {amount(counted.count, 'repetition')}"
    for number, group in enumerate(counted.sets, 1):
        if group.label or len(counted.sets) > 1:
            name = f" of {group.label} ({group.probability:.0%})" if group.label else ""
            start, end = group.repetitions[0].start_seconds, group.repetitions[-1].end_seconds
            yield f"  set {number}: {len(group.repetitions)}{name}, from {start:.1f} to {end:.1f} s"
        if in_full:
            for place, one in enumerate(group.repetitions, 1):
                yield f"{place:6} {one.start_seconds:8.2f} to {one.end_seconds:7.2f} s  ({one.duration_seconds:.2f} s)"
    for other in counted.others:
        yield f"  someone else: {amount(other.count, 'repetition')}"
