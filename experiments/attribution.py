"""The check of docs/report.md: whether the report finds the limb and the moment of synthetic classes that have one.

    python experiments/attribution.py

Each class is one movement, of one limb at one moment. As a decoy, everyone also bends and turns all the time, which
moves the head and the hands further than most classes do and says nothing of the class.
"""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from absl import app, flags, logging

import skeljax
from figures import print_table
from skeljax.data.synthetic import body
from skeljax.reporting.occlusion import MOMENTS
from skeljax.workflows.reviewing import portraits
from skeljax.workflows.scoring import LabelledLogits

OUT = flags.DEFINE_string("out", "runs/attribution", "The folder for the runs.")
SEEDS = flags.DEFINE_list("seeds", ["0", "1", "2"], "Of the clips and of training.")
MODEL = flags.DEFINE_enum("model", "multistream", ["multistream", "paper"], "The network to train.")
EPOCHS = flags.DEFINE_integer("epochs", 60, "Of each run.")
SUBJECTS = flags.DEFINE_integer("subjects", 24, "Each does each class once.")

FRAMES = 90
# The part that moves, the moment at which it does (None for a pose that is held), and by how much.
CLASSES = {
    "reach early": ("right arm", 1, {"right_raise": 70}),
    "reach late": ("right arm", 3, {"right_raise": 70}),
    "curl": ("left arm", 0, {"left_elbow": 100}),
    "bent arm": ("left arm", None, {"left_elbow": 90}),
    "kick": ("right leg", 2, {"right_thigh": 45}),
    "side step": ("right leg", 4, {"right_straddle": 30}),
    "nod": ("head", 3, {"nod": 60}),
    "hop": ("travel", 1, {"lift": 0.25}),
}


def perform(label: str, subject: int, rng: np.random.Generator) -> skeljax.Clip:
    """One clip, with a build, a heading, a decoy and noise of its own."""
    _, moment, moves = CLASSES[label]
    time = np.linspace(0, MOMENTS, FRAMES)
    controls = {name: np.full(FRAMES, float(rest)) for name, rest in body.REST.items()}
    for name, degrees in (("bend", 15), ("turn", 30)):
        controls[name] += degrees * np.sin(rng.uniform(2.5, 4) * time + rng.uniform(0, 2 * np.pi))
    during = 1 if moment is None else np.sin(np.pi * np.clip(time - moment + rng.uniform(-0.1, 0.1), 0, 1))
    for name, amount in moves.items():
        controls[name] += amount * rng.uniform(0.8, 1.2) * during
    joints = body.pose(controls, body.random_build(rng)) @ body.rotation(body.Y, rng.uniform(-60, 60))
    joints += rng.normal((0, -0.9, 3), 0.004, joints.shape)
    return skeljax.Clip(joints, body.LAYOUT, info=skeljax.ClipInfo(f"{label}-{subject}", label, str(subject)))


def findings(seed: int) -> dict[str, tuple[list[str], list[int]]]:
    """The parts and the moments that a run's report names for each class."""
    rng, run = np.random.default_rng(seed), Path(OUT.value, f"attribution-{MODEL.value}-{seed}")
    clips = [perform(label, subject, rng) for label in CLASSES for subject in range(SUBJECTS.value)]
    dataset = skeljax.Dataset.from_clips(clips)
    skeljax.train(dataset, run, model=MODEL.value, epochs=EPOCHS.value, seed=seed)
    model, training = skeljax.load(run), skeljax.split(dataset).train
    known = LabelledLogits(training, model.outputs(training).logits, model.classes, model.card.temperature)
    found = portraits(model.network, known)
    return {label: (found[label].deciding_parts(), found[label].deciding_moments()) for label in CLASSES}


def main(_: Sequence[str]) -> None:
    logging.set_verbosity(logging.WARNING)
    skeljax.tune()

    def cell(parts: Sequence[str], moments: Sequence[int]) -> str:
        return f"{', '.join(parts) or 'none'}; {', '.join(str(moment + 1) for moment in moments) or 'none'}"

    runs = [findings(int(seed)) for seed in SEEDS.value]
    rows = (
        [label, cell([part], range(MOMENTS) if moment is None else [moment]), *(cell(*run[label]) for run in runs)]
        for label, (part, moment, _) in CLASSES.items()
    )
    print_table(["Class", "Its part; its fifths of the clip", *(f"Named, seed {seed}" for seed in SEEDS.value)], rows)


if __name__ == "__main__":
    app.run(main)
