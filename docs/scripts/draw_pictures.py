"""Follows the tutorials in full, and draws docs/pictures from what they produce. All of it is synthetic.

python docs/scripts/draw_pictures.py [TUTORIAL...]

What the commands print is what the tutorials quote.
"""

import contextlib
import itertools
import shutil
import sys
import tempfile
from typing import Any

import av
import matplotlib.pyplot as plt
import numpy as np
from jaxtyping import Float
from matplotlib.axes import Axes
from PIL import Image

import skeljax
from follow import DOCS, follow
from skeljax.cli.main import run
from skeljax.reporting.style import BLUE, INK, ORANGE

PICTURES = DOCS / "pictures"
BONES = np.array(skeljax.load_layout("kinect_v2").bones)
Names = dict[str, Any]  # those that a tutorial's Python defines


def frames_of(video: str, width: int = 640) -> list[Image.Image]:
    """The frames of a practice video, cut to `width` on the right, at two thirds of their size."""
    with av.open(video) as container:
        pictures = [frame.to_image() for frame in container.decode(video=0)]
    return [picture.resize((width * 2 // 3, 320), box=(0, 0, width, 480)) for picture in pictures]


def write_gif(name: str, frames: list[Image.Image]) -> None:
    """One palette for all frames and no dithering, so that the still background costs nothing."""
    palette = Image.fromarray(np.vstack(frames[::4])).quantize(48, Image.Quantize.FASTOCTREE)
    first, *rest = (frame.quantize(palette=palette, dither=Image.Dither.NONE) for frame in frames)
    first.save(PICTURES / name, save_all=True, append_images=rest, duration=70, loop=0)


def draw_pose(axes: Axes, pose: Float[np.ndarray, "25 3"], colour: str) -> None:
    """As a camera sees it, whose x runs to the left."""
    axes.plot(-pose[BONES, 0].T, pose[BONES, 1].T, color=colour, solid_capstyle="round")
    axes.set(aspect="equal", xticks=[], yticks=[], frame_on=False)


def videos(names: Names) -> None:
    shutil.copy("clip.gif", PICTURES)
    write_gif("labelled.gif", frames_of("labelled.mp4"))
    films = []
    for action in names["ACTIONS"].values():  # by a person whom the model has not seen
        names["write_video"]("new.mp4", names["perform"](action, subject=5, camera=2), turn=25)
        run(["predict", "--run=runs/moves", "new.mp4", "--annotate=labelled.mp4"])
        films.append(frames_of("labelled.mp4", width=450))
    moments = itertools.zip_longest(*films)
    held = [[frame or film[-1] for frame, film in zip(moment, films, strict=True)] for moment in moments]
    gap = np.full((320, 8, 3), 255, np.uint8)
    write_gif("actions.gif", [Image.fromarray(np.hstack([wave, gap, kick, gap, jump])) for wave, kick, jump in held])


def fall_alarm(_: Names) -> None:
    shutil.copy("found.png", PICTURES)
    write_gif("found.gif", frames_of("found.mp4")[45:125])


def paper(names: Names) -> None:
    shutil.copy("runs/xsub/curves.png", PICTURES)
    features = np.asarray(names["features"]).reshape(10, 3, 49)
    figure, panels = plt.subplots(1, 3, figsize=(9, 2.6), sharey=True, layout="constrained")
    for axis, axes in enumerate(panels):
        figure.colorbar(axes.imshow(features[:, axis], aspect="auto"), label="metres" if axis == 2 else "")
        axes.set(title="xyz"[axis], xlabel="step along the bones", ylabel="" if axis else "frame")
    figure.savefig(PICTURES / "features.png")


def preprocessing(names: Names) -> None:
    figure, panels = plt.subplots(3, 8, figsize=(9, 4.6), sharex=True, sharey=True, layout="constrained")
    for row, clip, label in zip(panels, np.asarray(names["batch"]), ("kick", "wave", "pick-up"), strict=True):
        for axes, bodies in zip(row, clip[::2], strict=True):
            draw_pose(axes, bodies[0], INK)
        row[0].set_ylabel(label)
    figure.savefig(PICTURES / "augmented.png")

    figure, panels = plt.subplots(1, 2, figsize=(6, 3.4), sharex=True, sharey=True, layout="constrained")
    turned = skeljax.preprocess.rotate(names["first"], names["angles"])
    for axes, clip, title in zip(panels, (names["first"], turned), ("Before", "After"), strict=True):
        draw_pose(axes, np.asarray(names["second"][28]), BLUE)
        draw_pose(axes, np.asarray(clip[28]), ORANGE)
        axes.set_title(title)
    figure.legend([panels[0].lines[-1], panels[0].lines[0]], ["first camera", "second camera"], loc="center")
    figure.savefig(PICTURES / "aligned.png")


if __name__ == "__main__":
    drawers = {"videos": videos, "fall-alarm": fall_alarm, "paper": paper, "preprocessing": preprocessing}
    skeljax.tune()
    for tutorial in sys.argv[1:] or drawers:
        with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
            drawers[tutorial](follow(DOCS / "tutorials" / f"{tutorial}.md"))
