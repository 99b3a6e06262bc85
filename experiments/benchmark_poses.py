"""Times `skeljax poses` against MediaPipe's own pipeline, each as a whole process from video files to joints.

    python -m venv peer && peer/bin/pip install mediapipe==0.10.21
    python experiments/benchmark_poses.py --data=ur-fall.zip --peer=peer/bin/python --run=runs/ur-fall

The videos are every third of UR Fall's folds 3 to 5, which chose none of the estimator's settings. MediaPipe runs with
its defaults: one person, every frame, smoothing on. Later releases send usage metrics, so keep to this one.
With `--run` it also plays the longest video in real time through `detect --camera`.
"""

import os
import resource
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
from absl import app, flags

from skeljax.formats.files import Files
from skeljax.video.weights import load_weights
from timing import interleaved, processor, seconds
from ur_fall_manifest import DATA, timed_rows

PEER = flags.DEFINE_string("peer", None, "The Python of an environment with mediapipe==0.10.21.", required=True)
RUN = flags.DEFINE_string("run", None, "A run that was trained on videos.")
ROUNDS = flags.DEFINE_integer("rounds", 3, "How often a single video is timed. The folder is timed once.")


def copy_videos(source: Path, folder: Path) -> list[Path]:
    """Writes the chosen videos into `folder`, and gives them from the shortest file to the longest."""
    with Files() as files:
        for row in [row for row in timed_rows(source) if int(row["fold"]) > 2][::3]:
            file = files.find(source / row["path"])
            (folder / file.name).write_bytes(files.read(file))
    return sorted(folder.iterdir(), key=lambda path: path.stat().st_size)


def run_skeljax(videos: list[Path], work: Path) -> None:
    shutil.rmtree(work / "cache" / "poses", ignore_errors=True)
    command = [sys.executable, "-m", "skeljax", "poses", *videos, f"--out={work / 'skeljax'}"]
    subprocess.run(command, check=True, capture_output=True)


def run_mediapipe(videos: list[Path], work: Path, processes: int = 1) -> None:
    command = [PEER.value, Path(__file__).parent / "baselines" / "mediapipe_poses.py", work / "mediapipe"]
    running = [subprocess.Popen([*command, *videos[i::processes]], stderr=subprocess.DEVNULL) for i in range(processes)]
    if any([process.wait() for process in running]):  # noqa: C419 (all are waited for)
        raise SystemExit(f"MediaPipe failed; try {' '.join(map(str, [*command, videos[0]]))}")


def compare_times(name: str, videos: list[Path], work: Path) -> None:
    rivals = {"skeljax": lambda: run_skeljax(videos, work), "MediaPipe": lambda: run_mediapipe(videos, work)}
    if len(videos) > 1:
        rivals["MediaPipe in two processes"] = lambda: run_mediapipe(videos, work, 2)
    times = interleaved(rivals, rounds=ROUNDS.value if len(videos) == 1 else 1, warm=False)
    frames = sum(len(np.load(work / "mediapipe" / f"{video.stem}.npy")) for video in videos)
    results = (f"{rival} {time:.2f} s ({time / times['skeljax']:.2f}x)" for rival, time in times.items())
    print(f"{name}, {frames:,} frames: {', '.join(results)}", flush=True)


def compare_joints(videos: list[Path], work: Path) -> None:
    """A body's height is its longer extent in the picture, since it may be lying."""
    found, errors = [], []
    for video in videos:
        with np.load(work / "skeljax" / f"{video.stem}.npz") as poses:
            ours, is_there = poses["joints"][..., :2] * poses["image_size"], poses["confidence"].any(-1)
            theirs = np.load(work / "mediapipe" / f"{video.stem}.npy")[..., :2] * poses["image_size"]
        for bodies, there, reference in zip(ours, is_there, theirs, strict=True):
            found.append((there.any(), reference.any()))
            if all(found[-1]):
                distances = np.linalg.norm(bodies[there] - reference, axis=-1) / np.ptp(reference, axis=0).max()
                errors.append(min(distances, key=np.mean))
    print("A person is found in {:.1%} of the frames, and by MediaPipe in {:.1%}".format(*np.mean(found, 0)))
    print(f"Joints are {np.median(errors):.2%} of the body's height from MediaPipe's at the median")


def play_live(video: Path, work: Path) -> None:
    """The annotated video has a frame for each that was not dropped."""
    import av

    def cpu_seconds() -> float:
        return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])

    film, before = work / "live.mp4", cpu_seconds()
    command = [sys.executable, "-m", "skeljax", "detect", f"--run={RUN.value}", f"--camera={video}"]
    wall = seconds(lambda: subprocess.run([*command, f"--annotate={film}"], check=True, capture_output=True))
    with av.open(video) as given, av.open(film) as kept:
        counts = f"{kept.streams.video[0].frames} of {given.streams.video[0].frames} frames kept"
    print(f"Live, with --annotate: {counts}; {cpu_seconds() - before:.1f} s of CPU in {wall:.1f} s, start-up included")


def main(_: list[str]) -> None:
    print(processor())
    with tempfile.TemporaryDirectory() as name:
        work, weights = Path(name), load_weights()
        for folder in ("videos", "mediapipe", "weights"):
            (work / folder).mkdir()
        (work / "weights" / "pose_detection.tflite").write_bytes(weights.detector)
        (work / "weights" / "pose_landmark_full.tflite").write_bytes(weights.landmarks)
        os.environ.update(SKELJAX_CACHE=str(work / "cache"), SKELJAX_POSE_MODEL=str(work / "weights"))
        videos = copy_videos(Path(DATA.value), work / "videos")
        for video in (videos[0], videos[len(videos) // 2], videos[-1]):
            compare_times(video.name, [video], work)
        compare_times(f"{len(videos)} videos", videos, work)
        compare_joints(videos, work)
        if RUN.value:
            play_live(videos[-1], work)


if __name__ == "__main__":
    app.run(main)
