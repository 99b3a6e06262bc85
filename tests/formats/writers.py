"""Files as other tools write them, made from known joints; and reading them back."""

import io
import json
import pickle
import re
import tempfile
import warnings
from pathlib import Path

import c3d
import h5py
import numpy as np
import pytest
import scipy.io

from skeljax.errors import SkeljaxError
from skeljax.formats.files import Files
from skeljax.formats.finding import find_recording
from skeljax.formats.options import ReadOptions
from skeljax.formats.reader import Reader
from tests.people import save


def recordings_at(path, **options):
    with Files() as files:
        return list(Reader.of(ReadOptions(**options)).read_all(find_recording(path, files), files))


def parse(name, data, **options):
    """The recordings in a file with this name and these bytes."""
    with tempfile.TemporaryDirectory() as folder:
        return recordings_at(save(Path(folder, name), data), **options)


def following_advice(path, *expected, **options):
    """Reads a path, giving the first flag that each refusal names. Those must be the `expected` ones, in order."""
    for flag in expected:
        with pytest.raises(SkeljaxError) as refusal:
            recordings_at(path, **options)
        name, value = re.search(r"--(\w+)=(\S*[^\s,;)])", str(refusal.value)).groups()
        assert f"--{name}={value}" == flag
        options[name] = tuple(value.split(",")) if name == "axes" else int(value) if value.isdecimal() else value
    return recordings_at(path, **options)


def written(write):
    stream = io.BytesIO()
    write(stream)
    return stream.getvalue()


def npz(**arrays):
    return written(lambda file: np.savez_compressed(file, **arrays))


def hdf5(**arrays):
    def write(stream):
        with h5py.File(stream, "w") as file:
            file.update(arrays)

    return written(write)


def matlab_73(**variables):
    """MATLAB's header, then HDF5 with the axes reversed and text as 16-bit numbers."""

    def write(stream):
        with h5py.File(stream, "w", userblock_size=512) as file:
            for name, value in variables.items():
                is_text = isinstance(value, str)
                file[name] = np.atleast_2d(np.array(list(map(ord, value)), "u2") if is_text else value).T
                file[name].attrs["MATLAB_class"] = np.bytes_("char" if is_text else "double")
        stream.seek(0)
        stream.write(b"MATLAB 7.3 MAT-file".ljust(124) + b"\x00\x02IM")

    return written(write)


def markers(labels, points, rate=100, unit="mm", vertical="+Z", **lists):
    """A C3D file of (frames, markers, 3) points, where NaN is not seen. `lists` are more parameters, such as ANGLES."""
    writer = c3d.Writer(point_rate=rate, point_units=unit)
    writer.set_point_labels(labels)
    writer.set_screen_axis("+X", vertical)
    for name, (label,) in lists.items():
        writer.point_group.add_str(name, "", label, len(label), 1)
    rows = np.concatenate([np.nan_to_num(points), -1.0 * np.isnan(points[..., :2])], -1).astype(np.float32)
    frames = np.empty((len(rows), 2), object)
    for index, row in enumerate(rows):
        frames[index, 0], frames[index, 1] = row, np.empty((0, 0))
    writer.add_frames(frames)
    with warnings.catch_warnings(action="ignore"):  # that there are no analog data
        return written(writer.write)


def bvh(offsets, orders, table, names=None, parents=None):
    """A BVH file whose root also has three position channels. By default its joints are a chain."""
    names, parents = names or [f"link{index}" for index in range(len(offsets))], parents or range(-1, len(offsets) - 1)

    def lines(joint):
        channels = [f"{axis}position" for axis in "XYZ" if not joint] + [f"{axis}rotation" for axis in orders[joint]]
        yield from (f"{'JOINT' if joint else 'ROOT'} {names[joint]}", "{", "OFFSET {} {} {}".format(*offsets[joint]))
        yield f"CHANNELS {len(channels)} {' '.join(channels)}"
        for child in (child for child, parent in enumerate(parents) if parent == joint):
            yield from lines(child)
        yield from ["End Site", "{", "OFFSET 0 1 0", "}"] * (joint not in parents) + ["}"]

    rows = [" ".join(f"{value:.6f}" for value in row) for row in table]
    return "\n".join(["HIERARCHY", *lines(0), "MOTION", f"Frames: {len(rows)}", "Frame Time: 0.0166667", *rows, ""])


def openpose_frame(people, **more):
    entries = [{"person_id": [-1], "pose_keypoints_2d": person.ravel().tolist(), **more} for person in people]
    return json.dumps({"version": 1.3, "people": entries})


def alphapose(values, image="{}.jpg", tracked=False):
    entries = [
        {"image_id": image.format(frame), "keypoints": person.ravel().tolist(), "idx": body + 1 if tracked else [0.0]}
        for frame, people in enumerate(values)
        for body, person in enumerate(people)
        if not np.isnan(person).all()
    ]
    return json.dumps(entries)


def mmpose(values, names=None):
    """As its demos write, with `names`, or else as its inferencer does. The last channel is the score."""
    frames = [
        {
            "frame_id": frame,
            "instances": [{"keypoints": p[:, :-1].tolist(), "keypoint_scores": p[:, -1].tolist()} for p in people],
        }
        for frame, people in enumerate(values, bool(names))
    ]
    meta = {"keypoint_id2name": dict(enumerate(names or ()))}
    return json.dumps({"meta_info": meta, "instance_info": frames} if names else frames)


def azure(values, step=66_667):
    frames = [
        {
            "timestamp_usec": 200_000 + step * frame,
            "bodies": [{"body_id": 5 + body, "joint_positions": p.tolist()} for body, p in enumerate(people)],
        }
        for frame, people in enumerate(values)
    ]
    return json.dumps({"k4abt_sdk_version": "1.1.2", "frames": frames})


def kinetics(values, label="waving"):
    data = [
        {
            "frame_index": index,
            "skeleton": [{"pose": p[:, :2].ravel().tolist(), "score": p[:, 2].tolist()} for p in frame],
        }
        for index, frame in enumerate(values, 1)
    ]
    return json.dumps({"data": data, "label": label, "label_index": 3})


def json_lines(joints):
    return "\n".join(json.dumps({"bodies": [{"joints": body} for body in frame]}) for frame in joints.tolist())


# Each takes (frames, bodies, joints, 3).
WRITERS = {
    "a.npy": lambda joints: written(lambda file: np.save(file, joints)),
    "fortran.npy": lambda joints: written(lambda file: np.save(file, np.asfortranarray(joints, ">f8"))),
    "a.npz": lambda joints: npz(pose=joints, id=[1, 2]),
    "a.mat": lambda joints: written(lambda file: scipy.io.savemat(file, {"pose": joints, "by": "me"})),
    "v73.mat": lambda joints: matlab_73(pose=joints, by="me"),
    "a.h5": lambda joints: hdf5(**{"take/pose": joints, "by": "me"}),
    "a.json": lambda joints: json.dumps({"pose": joints.tolist()}).encode(),
    "a.jsonl": lambda joints: json_lines(joints).encode(),
    "array.pkl": pickle.dumps,
    "one.pkl": lambda joints: pickle.dumps({"frame_dir": "a", "label": 3, "keypoint": joints.swapaxes(0, 1)}),
    "many.pkl": lambda joints: pickle.dumps([{"label": np.int64(3), "keypoint": joints.swapaxes(0, 1)}]),
}
