"""What holds for files of every format: limits, damage, extras, stamps and zips."""

import contextlib
import gzip
import os
import sys
import tracemalloc
import zipfile

import h5py
import numpy as np
import pytest
import scipy.io
from hypothesis import given
from hypothesis import strategies as st

from skeljax.errors import SkeljaxError
from skeljax.formats.files import Files
from tests.formats import writers
from tests.formats.writers import WRITERS, parse, recordings_at
from tests.people import noise, person, save

JOINTS = noise(2, 1, 25, 3)
SCORED = noise(2, 2, 18, 3) / 64
FILES = {name: write(JOINTS) for name, write in WRITERS.items()} | {
    "a.json.gz": gzip.compress(WRITERS["a.json"](JOINTS), mtime=0),
    "a.c3d": writers.markers(["a", "b", "c"], JOINTS[:, 0, :3]),
    "a.bvh": writers.bvh(JOINTS[0, 0, :2], ["ZXY"] * 2, noise(2, 9)).encode(),
    "a_1_keypoints.json": writers.openpose_frame(SCORED[0]).encode(),
    "alphapose.json": writers.alphapose(SCORED).encode(),
    "mmpose.json": writers.mmpose(SCORED).encode(),
    "kinetics.json": writers.kinetics(SCORED).encode(),
    "azure.json": writers.azure(noise(2, 1, 32, 3)).encode(),
}


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("name", FILES)
@given(at=st.integers(0, 1200), patch=st.binary(max_size=3), cut=st.booleans())
def test_damage_raises_nothing_else(name, at, patch, cut):
    data, at = FILES[name], at % len(FILES[name])
    with contextlib.suppress(SkeljaxError):
        assert parse(name, data[:at] + patch + (b"" if cut else data[at + len(patch) :]), layout="kinect_v2")


def claims_to_be_huge(stream):
    with h5py.File(stream, "w") as file:
        file.create_dataset("pose", (900_000, 4, 25, 3), "f4", chunks=(100, 1, 25, 3), compression="gzip")


def huge_header(stream):
    with zipfile.ZipFile(stream, "w") as archive, archive.open("pose.npy", "w") as member:
        np.lib.format.write_array_header_1_0(member, {"descr": "<f8", "fortran_order": False, "shape": (10**6, 25, 3)})


@pytest.mark.parametrize(
    ("name", "data"),
    [
        ("a.h5", writers.written(claims_to_be_huge)),
        ("a.npz", writers.written(huge_header)),
        ("a.json.gz", gzip.compress(bytes(40 * 2**20), 1)[:-4] + (2**30).to_bytes(4, "little")),
        ("a.json", '[{"image_id": 0, "keypoints": [1, 1, 1]}, {"image_id": 99999999999, "keypoints": [1, 1, 1]}]'),
    ],
    ids=["HDF5", "npz", "gz", "frame numbers"],
)
def test_a_small_file_that_inflates_past_a_limit_gets_no_memory(name, data):
    tracemalloc.start()
    with pytest.raises(SkeljaxError, match="over the limit"):
        parse(name, data, layout="kinect_v2")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 100e6


@pytest.mark.parametrize("way", ["link", "virtual", "raw"])
def test_hdf5_reads_nothing_outside_its_file(tmp_path, way):
    other, raw = save(tmp_path / "other.h5", writers.hdf5(pose=JOINTS)), save(tmp_path / "raw", JOINTS.tobytes())
    with h5py.File(tmp_path / "a.h5", "w") as file:
        if way == "link":
            file["pose"] = h5py.ExternalLink(str(other), "pose")
        elif way == "raw":
            file.create_dataset("pose", JOINTS.shape, JOINTS.dtype, external=str(raw))
        else:
            parts = h5py.VirtualLayout(JOINTS.shape, JOINTS.dtype)
            parts[:] = h5py.VirtualSource(str(other), "pose", JOINTS.shape)
            file.create_virtual_dataset("pose", parts)
        assert np.array_equal(file["pose"], JOINTS)
    with pytest.raises(SkeljaxError, match="holds no array"):
        recordings_at(tmp_path / "a.h5", layout="kinect_v2", array_key="pose")


def test_labels_run_no_code(tmp_path):
    class MakesFolder:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "made"),)

    save(tmp_path / "y.npy", np.array([MakesFolder()] * 2))
    with pytest.raises(SkeljaxError, match=r"y\.npy: the pickle asks for"):
        recordings_at(save(tmp_path / "X.npy", JOINTS), layout="kinect_v2")
    assert not (tmp_path / "made").exists()


def test_matlabs_function_workspace_is_no_candidate():
    variables = {"pose": person(3).reshape(3, 75), "void": np.ones((2, 40), np.uint8)}
    data = writers.written(lambda file: scipy.io.savemat(file, variables))
    data = data.replace(b"\x01\x00\x04\x00void", b"\x01" + bytes(7))  # MATLAB gives that variable no name
    assert len(parse("a.mat", data, layout="kinect_v2")[0].joints) == 3


@pytest.mark.parametrize(("name", "module"), [("a.h5", "h5py"), ("v73.mat", "h5py"), ("a.c3d", "c3d")])
def test_without_its_extra_a_file_says_what_to_install(monkeypatch, name, module):
    monkeypatch.setitem(sys.modules, module, None)
    with pytest.raises(SkeljaxError, match=r'pip install "skeljax\[formats\]"$'):
        parse(name, FILES[name])


def test_a_stamp_changes_when_files_of_one_size_and_time_swap_places(tmp_path):
    for name in "ab":
        os.utime(save(tmp_path / name / "clip", name), (1e9, 1e9))
    before = Files().find(tmp_path / "a/clip")
    assert Files().find(tmp_path / "a/clip") == before
    (tmp_path / "a").rename(tmp_path / "c")
    (tmp_path / "b").rename(tmp_path / "a")
    assert Files().find(tmp_path / "a/clip").stamp != before.stamp


def test_a_zips_index_is_read_once_for_many_members_and_again_when_it_changes(tmp_path, monkeypatch):
    def pack(text):
        with zipfile.ZipFile(tmp_path / "a.zip", "w") as archive:
            for name in "xyz":
                archive.writestr(name, name + text)

    def read(name):
        with Files() as files:
            return files.read(files.find(tmp_path / "a.zip" / name))

    pack("")
    opened, start = [], zipfile.ZipFile.__init__
    with monkeypatch.context() as patch:
        patch.setattr(zipfile.ZipFile, "__init__", lambda *arguments: opened.append(start(*arguments)))
        assert (list(map(read, "xyz")), len(opened)) == ([b"x", b"y", b"z"], 1)
    pack(" again")
    assert read("y") == b"y again"
