"""Writes `format_1/`: a store, a run of each model, a detector, and their answers. All the data is synthetic.

Run it with commit 229f388 on the path, in an empty folder. The files are committed, and never written again.
"""

import json
import shutil
from pathlib import Path

import numpy as np

import skeljax
from skeljax.data.synthetic import long_recording, perform

READING = {"layout": "kinect_v2", "fps": 15}
NAMES = "{label}/{subject}_{take}"
SMALL = {"batch_size": 12, "depth": 1, "width": 16, "validation": 0}


def save(path, joints):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    np.save(path, joints.astype(np.float16))


def with_gaps(joints):
    """Over a second with no one, a short gap in a wrist, a hand that is lost at the start, and a foot never seen."""
    joints = joints.copy()
    joints[8:26] = joints[2:4, :, 6] = joints[:3, :, 11] = joints[:, :, 15] = 0
    return joints


def write_sources():
    for subject in range(1, 5):
        for label, action in {"wave": 23, "fall": 43, "handshake": 58}.items():
            save(f"clips/{label}/{subject}_clean.npy", perform(action, subject)[::2])
            if subject in (1, 4):
                save(f"clips/{label}/{subject}_gaps.npy", with_gaps(perform(action, subject, 2)[::2]))
    rows = ["path,label,subject,start,end"]
    for subject in range(1, 5):
        joints, segments = long_recording(np.roll([23, 24, 43] * 2, subject).tolist(), subject)
        save(f"long/{subject}.npy", joints[::2])
        rows += [f"{subject}.npy,{label},{subject},{start // 2},{end // 2}" for start, end, label in segments]
    Path("long/manifest.csv").write_text("\n".join(rows))
    save("recording.npy", long_recording([23, 43, 24], 5)[0][::2])


def write_runs():
    skeljax.prepare("clips", "store", names=NAMES, **READING)
    common = {"names": NAMES, "test_subjects": 4, **READING}
    skeljax.train("clips", "multistream", epochs=60, **SMALL, **common)
    skeljax.train("clips", "paper", model="paper", epochs=60, learning_rate=2e-3, centre=True, **common)
    skeljax.train("long", "detector", epochs=150, test_subjects=4, **SMALL, **READING)


def write_answers():
    clean = sorted(path.as_posix() for path in Path("clips").rglob("*_clean.npy"))
    answers = {"files": clean}
    for run in ("multistream", "paper", "detector"):
        recognizer = skeljax.load(run)
        answers[run] = {
            "probabilities": recognizer.probabilities(clean).round(7).tolist(),
            "events": [event.to_json() for event in recognizer.detect("recording.npy")],
        }
    Path("answers.json").write_text(json.dumps(answers, indent=1) + "\n")


def remove_what_no_test_reads():
    """One early checkpoint stays, from which an unfinished run can be made."""
    for folder in ("long", "paper/checkpoints", "multistream/checkpoints/multistream/20", "detector/checkpoints"):
        shutil.rmtree(folder)
    for path in [*Path().glob("*/*.png"), *Path().glob("*/report.html"), *Path().glob("*/.lock")]:
        path.unlink()
    for path in Path().glob("*/run.json"):  # the data is then found from this folder, wherever it lies
        path.write_text(path.read_text().replace(f"{Path.cwd()}/", ""))


if __name__ == "__main__":
    skeljax.tune()
    write_sources()
    write_runs()
    write_answers()
    remove_what_no_test_reads()
