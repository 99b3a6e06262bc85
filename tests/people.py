"""Hand-made skeletons, and the files that hold them."""

import numpy as np

from skeljax.skeleton import load_layout

KINECT = load_layout("kinect_v2")
_CENTRE = {"pelvis": 0.95, "spine": 1.2, "spine_shoulder": 1.43, "neck": 1.5, "head": 1.65}
_RIGHT = {
    "shoulder": (0.17, 1.4, 0),
    "elbow": (0.21, 1.14, 0),
    "wrist": (0.23, 0.9, 0),
    "hand": (0.23, 0.82, 0),
    "hand_tip": (0.23, 0.75, 0),
    "thumb": (0.2, 0.82, -0.03),
    "hip": (0.08, 0.92, 0),
    "knee": (0.1, 0.52, 0),
    "ankle": (0.1, 0.13, 0),
    "foot": (0.1, 0.07, -0.1),
}


def person(frames=40, x=0.0, wave=0.3):
    """(frames, 25, 3): someone who stands 3 m from the camera and swings the right hand by `wave` metres."""
    pose = np.array([_joint(name) for name in KINECT.joints]) + np.array([x, -1, 3])
    joints = np.repeat(pose[None], frames, axis=0)
    joints[:, [10, 11, 23, 24], 2] -= wave * np.sin(np.arange(frames) / 6)[:, None]
    return joints.astype(np.float32)


def _joint(name):
    if name in _CENTRE:
        return 0, _CENTRE[name], 0
    side, part = name.split("_", 1)
    return np.multiply(_RIGHT[part], [-1 if side == "left" else 1, 1, 1])


def noise(*shape, seed=0):
    """Numbers that differ from each other and from 0, and that text holds exactly."""
    return (np.random.default_rng(seed).integers(1, 4096, shape) / 64).astype(np.float32)


def skeleton_text(frames):
    """NTU's text for frames that are each a list of (id, pose)."""
    lines = [len(frames)]
    for bodies in frames:
        lines.append(len(bodies))
        for body, pose in bodies:
            lines += [f"{body} 0 1 2 1 3 0 0.25 -0.5 2", 25]
            lines += [f"{x:.9g} {y:.9g} {z:.9g} 10.5 20.5 30.5 40.5 0.1 0.2 0.3 0.4 1" for x, y, z in pose]
    return "\n".join(map(str, lines)) + "\n"


def save(path, contents):
    path.parent.mkdir(parents=True, exist_ok=True)
    if isinstance(contents, np.ndarray):
        np.save(path, contents)
    else:
        path.write_bytes(contents.encode() if isinstance(contents, str) else contents)
    return path


def save_ntu(folder, name, joints=None):
    joints = person(8) if joints is None else joints
    return save(folder / f"{name}.skeleton", skeleton_text([[(2**56, pose)] for pose in joints]))


def table(rows, delimiter=","):
    return "".join(delimiter.join(map(str, row)) + "\n" for row in rows)
