"""How often the pose estimator has the person on the floor in UR Fall, and how often it sees people who are not there.

    python experiments/video_poses.py --data=ur-fall.zip

The estimator's settings were chosen on folds 1 and 2, so the row of folds 3 to 5 is the fair one. There are no marked
joints to compare with. A pose is "on the person" if half of its trunk and limb joints in the picture lie on pixels that
differ from the first frame, when the person was elsewhere; that says where the pose is, not that its limbs are right.
An empty room is the first frame of a video that starts with no one in it, held for four seconds with a camera's noise.
"""

from pathlib import Path

import numpy as np
from absl import app
from PIL import Image
from scipy import ndimage

from skeljax.formats.files import File, Files
from skeljax.formats.options import ReadOptions
from skeljax.formats.video import estimate_videos
from skeljax.video.decoding import open_video
from skeljax.video.estimator import Estimator
from skeljax.video.networks import Networks
from skeljax.video.scene import BODY
from skeljax.video.weights import load_weights
from ur_fall_manifest import DATA, timed_rows

EMPTY_AT_FIRST = ("adl-02", "adl-03", "adl-04", "adl-12", "adl-13", "adl-14", "adl-37", "adl-38", "adl-39")


def pictures(file: File, files: Files) -> list[np.ndarray]:
    with files.open(file) as stream, open_video(stream) as video:
        return [np.asarray(video.picture(frame)) for _, frame in video.frames()]


def is_on_person(joints: np.ndarray, picture: np.ndarray, first: np.ndarray) -> bool:
    differs = np.abs(picture.astype(int) - first).max(-1) > 30
    person = ndimage.binary_dilation(ndimage.binary_opening(differs), iterations=3)
    points = joints[BODY, :2]
    columns, rows = (points[((points > 0) & (points < 1)).all(1)] * picture.shape[1::-1]).astype(int).T
    return len(rows) > 2 and bool(person[rows, columns].mean() >= 0.5)


def looks_with_someone(room: np.ndarray, networks: Networks) -> list[bool]:
    estimator, random = Estimator(networks, 4), np.random.default_rng(0)
    noisy = ((room + random.normal(0, 2, room.shape)).clip(0, 255).astype(np.uint8) for _ in range(60))
    return [bool(estimator.look(Image.fromarray(picture), look / 15)) for look, picture in enumerate(noisy)]


def main(_: list[str]) -> None:
    source, rows, shares = Path(DATA.value), timed_rows(Path(DATA.value)), {}
    with Files() as files:
        videos = [files.find(source / row["path"]) for row in rows]
        for row, video, cached in zip(rows, videos, list(estimate_videos(videos, files, ReadOptions())), strict=True):
            with np.load(cached) as poses:
                joints, people = poses["joints"], poses["confidence"].any(-1).sum(-1)
            found = {"any frame: found": people > 0, "any frame: two or more": people > 1}
            if row["label"] == "fall":
                frames, start, end = pictures(video, files), int(row["start"]), int(row["end"])
                found["falling: found"], found["after: found"] = people[start:end] > 0, people[end:] > 0
                found["after: on the person"] = [
                    any(is_on_person(body, picture, frames[0]) for body in bodies)
                    for bodies, picture in zip(joints[end:], frames[end:], strict=True)
                ]
            for name, values in found.items():
                for folds in ("folds 1-2" if int(row["fold"]) <= 2 else "folds 3-5", "all"):
                    shares.setdefault((name, folds), []).extend(values)
        networks = Networks(load_weights())
        rooms = [pictures(video, files)[0] for video in videos if Path(video.name).stem in EMPTY_AT_FIRST]
        shares["empty rooms: found", "folds 3-5"] = [s for room in rooms for s in looks_with_someone(room, networks)]
    for (name, folds), values in sorted(shares.items()):
        print(f"{name:24}{folds:11}{np.mean(values):7.1%} of {len(values):,} frames")


if __name__ == "__main__":
    app.run(main)
