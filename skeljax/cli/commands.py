"""One function for each command. Each imports what it needs, so that `--help`, `inspect` and `prepare` load no JAX."""

import contextlib
import json as json_module
import sys
from pathlib import Path
from typing import Any

import skeljax
from skeljax.cli import outputs, printing
from skeljax.cli.detecting import check_annotating
from skeljax.errors import SkeljaxError, naming
from skeljax.files import check_replaceable, printable
from skeljax.names import amount
from skeljax.skeleton.mapping import joint_map


def demo(out: str = "runs/demo") -> None:
    """Trains both models on synthetic recordings, and prints how they did."""
    from skeljax.workflows.demo import demo

    skeljax.tune()
    print(printing.demo_table(demo(out)))


def poses(*sources: str, out: str, **reading: Any) -> int:
    """Writes the skeletons of videos, and names those that were skipped. The status is 1 if none was written."""
    from skeljax.workflows.poses import poses

    written, skipped = poses(sources, out, **reading)
    for name, reason in skipped:
        print(printable(f"skeljax: {name}: {reason}"), file=sys.stderr)
    print(f"{out}: the poses of {amount(len(written), 'video')}, {len(skipped):,} skipped")
    return 0 if written else 1


def prepare(*sources: str, out: str, **reading: Any) -> None:
    """Writes a store, and prints what it holds."""
    dataset = skeljax.prepare(sources, out, **reading)
    classes = amount(len(dataset.classes), "class", "classes")
    print(f"{out}: {amount(len(dataset), 'clip')}, {classes}, {amount(len(dataset.skipped), 'file')} skipped")


def inspect(
    *data: str, json: bool = False, animate: str | None = None, clip: str | None = None, **reading: Any
) -> None:
    """Prints a summary of the data, and draws a clip if `animate` names a file."""
    from skeljax.data.summary import describe, summarize

    if animate:
        check_replaceable(Path(animate), ".gif")
    dataset = skeljax.open_data(data, **reading)
    if animate:
        from skeljax.reporting import write_animation

        chosen = next((index for index, info in enumerate(dataset.infos) if (clip or "") in info.name), None)
        if chosen is None:
            raise SkeljaxError(f"no clip has {clip!r} in its name; the names look like {dataset.infos[0].name}")
        write_animation(animate, dataset[chosen])
        print(f"Drew {dataset.infos[chosen].name} into {animate}", file=sys.stderr)
    print(json_module.dumps(summarize(dataset)) if json else describe(summarize(dataset)))


def train(data: list[str], out: str, json: bool = False, **options: Any) -> None:
    """Trains a run, and prints its scores."""
    joining = {name: options.pop(name) for name in ("coordinator", "processes", "process_index") if name in options}
    skeljax.tune(**joining)
    # Gloo announces each connection on the standard output, where it would spoil the JSON.
    with outputs.standard_output_dropped() if joining else contextlib.nullcontext():
        metrics = skeljax.train(_sources(data), out, **options)
    if metrics:
        report = Path(out, "report.html")
        print(json_module.dumps(metrics) if json else f"{printing.scores(metrics)}\nReport: {report}")


def evaluate(
    run: str, data: list[str] | None = None, json: bool = False, timeline: str | None = None, **options: Any
) -> None:
    """Prints a run's scores, and draws its detections if `timeline` names a file."""
    if timeline:
        check_replaceable(Path(timeline), ".png")
    skeljax.tune()
    metrics = skeljax.evaluate(run, data and _sources(data), **options)
    print(json_module.dumps(metrics) if json else printing.scores(metrics))
    if timeline:
        if "detection" not in metrics:
            raise SkeljaxError(
                "--timeline needs long recordings, with a manifest that gives the start and end of each action"
            )
        from skeljax.reporting import write_timeline

        write_timeline(timeline, metrics["detection"]["timelines"])


def predict(
    *files: str,
    run: str,
    json: bool = False,
    top: int | None = None,
    fuse: bool = False,
    annotate: str | None = None,
    plain: bool = False,
    **reading: Any,
) -> int:
    """Prints a line for each clip. A file that cannot be used is named, the rest go on, and the status is 1."""
    check_annotating(annotate, plain)
    if annotate and (len(files) > 1 or Path(files[0]).is_dir()):
        raise SkeljaxError("--annotate writes one video, so give it one file")
    recognizer = _load(run, reading)
    failures: list[str] = []

    def readable(file: str) -> list["skeljax.Dataset"]:
        try:
            found = [recognizer.inputs.open(file)]
            with naming(file):
                joint_map(found[0].layout, recognizer.card.architecture.layout)
            problems = [f"{file}: {name}: {reason}" for name, reason in found[0].skipped]
        except SkeljaxError as error:
            found, problems = [], [str(error)]
        for problem in problems:
            if fuse:
                raise SkeljaxError(problem)
            print(f"skeljax: {problem}", file=sys.stderr)
        failures.extend(problems)
        return found

    clips = (dataset for file in files for dataset in readable(file))
    for prediction in recognizer.predict(clips, top=(5 if json else 1) if top is None else top, fuse=fuse):
        best = [{"label": label, "probability": probability} for label, probability in prediction.top]
        print(json_module.dumps(prediction._asdict() | {"top": best}) if json else printing.prediction(prediction))
        if annotate:
            _annotate_prediction(recognizer.inputs.recording(files[0]), prediction.top, annotate, plain)
    return 1 if failures else 0


def _annotate_prediction(recording: Any, top: list[tuple[str, float]], out: str, plain: bool) -> None:
    from skeljax.workflows.annotating import annotate

    caption = ", ".join(f"{label} {probability:.0%}" for label, probability in top[:3])
    annotate(recording, out, lambda _: {None: caption}, plain=plain)


def embed(run: str, data: list[str], out: str, **reading: Any) -> None:
    """Writes the embedding of each clip into one `.npz` file."""
    from skeljax.inference.embeddings import write_embeddings

    check_replaceable(Path(out), ".npz")
    recognizer = _load(run, reading)
    dataset = recognizer.inputs.open(_sources(data))
    features = recognizer.embed(dataset)
    write_embeddings(Path(out), features, dataset.infos)
    print(f"{out}: {amount(len(features), 'clip')}, {features.shape[1]} values each")


def search(file: str, *, run: str, data: list[str], json: bool = False, top: int = 10, **reading: Any) -> None:
    """Prints the clips of `data` that are most like `file`."""
    recognizer = _load(run, reading)
    for match in recognizer.search(file, recognizer.inputs.open(_sources(data)), top=top):
        print(json_module.dumps(match._asdict()) if json else printing.match(match))


def export(run: str, out: str, **reading: Any) -> None:
    """Writes a run as one ONNX file."""
    _load(run, reading).export(out)
    print(f"{out}: written, and its answers match the run's")


def _load(run: str, reading: dict[str, Any]) -> "skeljax.Recognizer":
    skeljax.tune()
    return skeljax.load(run, **reading)


def _sources(data: list[str]) -> list[str]:
    return [part for source in data for part in ([source] if Path(source).exists() else source.split(","))]
