import json
import os
import shutil
import zipfile

import pytest
from numpy.testing import assert_array_equal

from skeljax.data.summary import describe, summarize
from skeljax.errors import SkeljaxError
from skeljax.formats.files import File, Files
from skeljax.formats.options import ReadOptions
from skeljax.limits import MAX_BYTES
from skeljax.sources.columns import known_columns
from skeljax.sources.manifest import read_manifest
from skeljax.sources.opening import open_data, prepare, read
from skeljax.sources.patterns import Exclusions, Pattern
from skeljax.sources.videos import without_companion_videos
from tests.people import KINECT, person, save, save_ntu, table

OPTIONS = ReadOptions(layout="kinect_v2")
HEADER = ["path", "label", "subject", "split", "start", "end"]
MANIFEST = table([HEADER, ["clips/a.npy", "wave", "007", "train", "", ""], ["clips/b.npy", "sit", "é", "test", 2, 5]])


@pytest.fixture
def folder(tmp_path):
    for index, name in enumerate(["c10/s01_v1", "c10/s01_v2", "c2/s02_v1"]):
        save(tmp_path / "data" / f"{name}.npy", person(5 + index))
    return tmp_path / "data"


@pytest.fixture
def manifest(tmp_path):
    save(tmp_path / "clips" / "a.npy", person(6))
    save(tmp_path / "clips" / "b.npy", person(9))
    return lambda contents: open_data([save(tmp_path / "list.csv", contents)], OPTIONS)


def test_folders_name_classes_in_natural_order(folder):
    dataset = open_data([folder], OPTIONS)
    assert (dataset.classes, list(dataset.column("label"))) == (("c2", "c10"), ["c10", "c10", "c2"])
    assert_array_equal(dataset[2].joints[:, 0], person(7))
    assert open_data([folder / "c2"], OPTIONS).classes == ()


def test_split_folders(folder, tmp_path):
    shutil.copytree(folder, tmp_path / "set" / "Train")
    shutil.copytree(folder / "c2", tmp_path / "set" / "val" / "c2")
    infos = open_data([tmp_path / "set"], OPTIONS).infos
    assert [(info.split, info.label) for info in infos[2:]] == [("train", "c2"), ("validation", "c2")]


def test_a_zip_with_stray_files_equals_the_folder(folder, tmp_path, monkeypatch):
    expected = open_data([folder], OPTIONS).infos
    archive = shutil.make_archive(str(tmp_path / "packed"), "zip", tmp_path, "data")
    with zipfile.ZipFile(archive, "a") as packed:
        for stray in ("__MACOSX/data/c2/._s02_v1.npy", "README.txt", "data/.DS_Store", "data/photo.png"):
            packed.writestr(stray, "text")
    dataset = open_data([archive], OPTIONS)
    assert (dataset.infos, dataset.skipped) == (expected, ())
    assert len(read(f"{archive}/data/c2/s02_v1.npy", OPTIONS).joints) == 7
    monkeypatch.chdir(folder)
    assert open_data(["."], OPTIONS).infos == expected


def test_a_zip_of_one_class_has_its_label(tmp_path):
    save(tmp_path / "data" / "wave" / "a.npy", person(3))
    packed, bare = (
        shutil.make_archive(str(tmp_path / name), "zip", top, inner)
        for name, top, inner in (("packed", tmp_path, "data"), ("bare", tmp_path / "data", "wave"))
    )
    assert (open_data(packed, OPTIONS).classes, open_data(bare, OPTIONS).classes) == (("wave",), ())


def test_stray_files_change_no_label(folder, tmp_path):
    expected = open_data([folder], OPTIONS).infos
    save(tmp_path / "notes.txt", "recorded in May")
    assert open_data([tmp_path], OPTIONS).infos == expected


def test_a_pattern_gives_subjects_views_and_performances(folder):
    save(folder / "c2" / "other.npy", person(3))
    dataset = open_data(
        [folder], ReadOptions("kinect_v2", names=r"c{label}\S{subject}_v{view}", class_names=("a", "b"))
    )
    assert [(i.label, i.subject, i.view) for i in dataset.infos] == [
        ("10", "1", "1"),
        ("10", "1", "2"),
        ("b", "2", "1"),
    ]
    assert dataset.infos[0].performance == dataset.infos[1].performance != dataset.infos[2].performance
    assert [skipped.file for skipped in dataset.skipped] == ["c2/other.npy"]


def test_an_ambiguous_pattern_is_refused():
    with pytest.raises(SkeljaxError, match="fits both"):
        Pattern("{label}_{subject}.npy").match("sit_down_anna.npy")
    assert Pattern("{label}_{subject:w}.npy").match("sit_down_anna.npy").label == "sit_down"


def test_files_keep_the_order_given_and_get_unique_names(folder, tmp_path):
    other = save(tmp_path / "s02_v1.npy", person(3))
    dataset = open_data([folder / "c2" / "s02_v1.npy", folder / "c10" / "s01_v1.npy", other], assume=KINECT)
    assert list(dataset.column("name")) == ["s02_v1.npy", "s01_v1.npy", "s02_v1.npy~2"]
    assert (dataset.classes, list(dataset.extents["frames"])) == ((), [7, 5, 3])


def test_ntu_with_the_makers_list_and_a_cut_off_file(tmp_path):
    for name in ("S001C001P001R001A010", "S001C002P001R001A002", "S002C001P003R001A001", "S002C001P003R001A005"):
        path = save_ntu(tmp_path, name)
    save(path, path.read_bytes()[:900])
    listed = save(
        tmp_path / "missing.txt", "1 of the samples is missing.\r\nIgnore it.\r\n\r\nS002C001P003R001A001\r\n"
    )
    dataset = open_data([tmp_path], ReadOptions(exclude=str(listed)))
    assert (dataset.corpus, dataset.classes) == ("ntu", ("eat meal/snack", "clapping"))
    summary = json.loads(json.dumps(summarize(dataset)))
    assert (summary["clips"], summary["views"], summary["frames"]["median"]) == (2, {"1": 1, "2": 1}, 8)
    assert summary["duplicates"] == [["S001C001P001R001A010", "S001C002P001R001A002"]]
    assert [(skipped["file"], "cut off" in skipped["reason"]) for skipped in summary["skipped"]] == [(path.name, True)]
    assert path.name in describe(summary)


@pytest.mark.parametrize(
    "line", ["c2/s02_v1.npy", r"c2\s02_v1.npy", "s02_v1", "S02_V1.npy", "/home/data/c2/s02_v1.npy"]
)
def test_ways_to_exclude_a_clip(folder, tmp_path, line):
    dataset = open_data([folder], ReadOptions("kinect_v2", exclude=str(save(tmp_path / "list.txt", line))))
    assert (len(dataset), dataset.classes) == (2, ("c10",))


def test_sources_that_give_nothing(folder, tmp_path):
    (tmp_path / "empty").mkdir()
    with (tmp_path / "huge.npy").open("wb") as huge:
        huge.truncate(MAX_BYTES + 1)
    cases = {
        "absent": "no such file",
        "empty": "holds no recordings",
        "data": "none of the 3 files.*--layout",
        "huge.npy": "513 MiB are over the limit",
        save(tmp_path / "cut.zip", b"PK\x03\x04").name: "not a readable zip",
    }
    for name, cause in cases.items():
        with pytest.raises(SkeljaxError, match=cause):
            open_data([tmp_path / name])


@pytest.mark.parametrize(
    "text",
    [
        MANIFEST,
        "\ufeff" + MANIFEST.replace(",", ";").replace("\n", "\r\n;;;;;\r\n").replace("/", "\\"),
        "Our study\n\n" + MANIFEST.replace("path,label", " Path , LABEL").replace("train", "Train"),
        MANIFEST.replace("2,5", "2.0,5.0").replace("train,,", "train").replace(",", "\t"),
        MANIFEST.replace("subject", "SubjectID").replace("start,end", "start_frame,Frame End,start_time,note_person"),
    ],
    ids=range(5),
)
def test_manifests_as_people_save_them(manifest, text):
    dataset = manifest(text)
    found = [(i.name, i.label, i.subject, i.split, i.recording) for i in dataset.infos]
    assert found == [
        ("clips/a.npy", "wave", "007", "train", ""),
        ("clips/b.npy#2-5", "sit", "é", "test", "clips/b.npy"),
    ]
    assert_array_equal(dataset[1].joints[:, 0], person(9)[2:5])
    assert_array_equal(dataset.recording("clips/b.npy").joints[:, 0], person(9))


@pytest.mark.parametrize(
    ("contents", "cause"),
    [
        (MANIFEST.replace("b.npy", "c.npy"), "line 3: no file 'clips/c.npy'"),
        (MANIFEST.replace("2,5", "2,10"), "line 3: .* outside its recording of 9 frames"),
        (MANIFEST.replace("2,5", "5,5"), "line 3: .* empty"),
        (MANIFEST.replace("2,5", "-1,5"), "line 3: start is '-1'"),
        (MANIFEST.replace("test", "dev"), "line 3: the split is 'dev'"),
        (MANIFEST.replace("label", "class"), "needs a column named label"),
        (MANIFEST.replace("path", "file"), "named path"),
        (MANIFEST.replace("train,,", "train,1,2,3"), "line 2: more cells"),
        (MANIFEST.encode("cp1252"), "UTF-8"),
        (table([HEADER]), "lists no"),
        (MANIFEST.replace("start,end", "start_time,end_time"), "'start_time' looks like start; .* or start_seconds"),
        (MANIFEST.replace("end", "last_frame"), "'last_frame' looks like end"),
        (MANIFEST.replace("subject", "Participant ID"), "looks like subject"),
        (MANIFEST.replace("subject", "sujbect"), "looks like subject"),
        (MANIFEST.replace("end", "end_seconds"), "line 3: .* one unit"),
        (MANIFEST.replace("b.npy", "a.npy").replace("2,5", ","), "line 3: all of clips/a.npy is labelled both"),
    ],
    ids=range(16),
)
def test_faults_in_a_manifest_name_their_line(manifest, contents, cause):
    with pytest.raises(SkeljaxError, match=cause):
        manifest(contents)


def test_spellings_that_differ_in_case_or_composition_are_one(manifest):
    rows = [["clips/a.npy", "Wave", "Zo\xeb"], ["clips/b.npy", "wave", "zoe\u0308"], ["clips/b.npy", "wave", "Zo\xeb"]]
    dataset = manifest(table([HEADER[:3], *rows]))
    assert (dataset.classes, set(dataset.column("subject"))) == (("wave",), {"Zo\xeb"})


def test_segments_count_rows_through_trimming_and_gaps(manifest, tmp_path):
    joints, numbers = person(20), [*range(8), *range(13, 20)]
    rows = [[n, *(joints[n] * (n > 1)).ravel()] for n in numbers]
    save(tmp_path / "long.csv", table([["frame", *(f"{j}_{axis}" for j in KINECT.joints for axis in "xyz")], *rows]))
    dataset = manifest(
        table([["path", "label", "start", "end"], *(["long.csv", "a", *s] for s in [(0, 4), (8, 11), (0, 2)])])
    )
    assert_array_equal(dataset[0].joints[:, 0], joints[2:4])
    assert_array_equal(dataset[1].joints[:, 0], joints[13:16])
    assert (len(dataset.poses), [skipped.file for skipped in dataset.skipped]) == (18, ["long.csv#0-2"])


def test_columns_that_only_describe_a_file_are_ignored():
    others = ["folder", "duration", "num_frames", "first name", "trial", "gender", "video_id", "label_id", "", "notes"]
    assert known_columns(["path", "label", *others]) == {"path": 0, "label": 1}
    with pytest.raises(SkeljaxError, match="'duration' looks like end"):
        known_columns(["path", "label", "start", "duration"])


def test_spans_in_seconds(tmp_path):
    save(tmp_path / "a.npy", person(3))
    rows = "path;label;start (s);end_seconds\na.npy;wave;0,5;1:05.5\na.npy;none;;\n"
    with Files() as files:
        spans, whole = read_manifest(files.find(save(tmp_path / "list.csv", rows)), files)
    assert [(span.start, span.end, span.in_seconds) for span in spans.segments] == [(0.5, 65.5, True)]
    assert (whole.stated.label, whole.segments) == ("none", ())


@pytest.mark.parametrize(
    ("paths", "names", "expected"),
    [
        (["Ann/wave", "Val/wave"], "{subject}/{label}", [("wave", ""), ("wave", "")]),
        (["Test/wave", "Val/wave"], "{subject}/{label}", [("wave", ""), ("wave", "")]),
        (["Ann/wave/1", "Val/wave/1"], "{label}/{take}", [("wave", ""), ("wave", "")]),
        (["training/1", "wave/1"], None, [("training", ""), ("wave", "")]),
        (["test/wave/1", "wave/1"], None, [("wave", "test"), ("wave", "")]),
        (["test/wave", "train/wave"], "{label}", [("wave", "test"), ("wave", "train")]),
    ],
)
def test_a_person_or_class_named_like_a_split_is_none(tmp_path, paths, names, expected):
    for path in paths:
        save(tmp_path / f"{path}.npy", person(3))
    infos = open_data(tmp_path, ReadOptions("kinect_v2", names=names)).infos
    assert [(info.label, info.split) for info in infos] == expected


def test_clips_named_like_notes_are_read(tmp_path):
    save(tmp_path / "license-1.npy", person(3))
    save(tmp_path / "copying.txt", table(person(3).reshape(3, -1)))
    save(tmp_path / "LICENSE-MIT.txt", "Copyright 2020. Permission is granted to anyone.")
    dataset = open_data(tmp_path, OPTIONS)
    assert (list(dataset.column("name")), dataset.skipped) == (["copying.txt", "license-1.npy"], ())


def test_a_layout_file_in_a_source_is_used_unasked(folder, tmp_path):
    expected = open_data(folder, OPTIONS)[0].joints
    save(folder / "layout.json", json.dumps({"like": "kinect_v2", "scale": [2, 2, 2]}))
    for source in (folder, shutil.make_archive(str(tmp_path / "packed"), "zip", tmp_path, "data")):
        dataset = open_data(source)
        assert (len(dataset), dataset.skipped) == (3, ())
        assert_array_equal(dataset[0].joints, 2 * expected)
        assert_array_equal(open_data(source, OPTIONS)[0].joints, expected)


def test_one_file_is_described_by_its_path(folder):
    options = ReadOptions("kinect_v2", names="c{label}/s{subject}_v{view}", class_names=("a", "b"))
    info = read(folder / "c2" / "s02_v1.npy", options).info
    assert (info.name, info.label, info.subject) == ("s02_v1.npy", "b", "2")
    assert read(save(folder / "other.npy", person(3)), options).info.label == ""


@pytest.mark.parametrize(
    ("names", "layout", "kept"),
    [
        ("a.mp4 a.npz b.mp4", None, "a.npz b.mp4"),
        ("a_rgb.avi a_skeleton.mat", "kinect_v1", "a_skeleton.mat"),
        ("a.mp4 b.mp4 c.mp4 notes.csv", None, "a.mp4 b.mp4 c.mp4 notes.csv"),
    ],
)
def test_videos_give_way_to_their_skeletons(names, layout, kept):
    found = without_companion_videos([File(name, 1, 0) for name in names.split()], ReadOptions(layout))
    assert [file.path for file in found] == kept.split()


def test_a_compressed_files_suffixes_are_dropped_together(tmp_path):
    for pattern in ("{label}/{subject}", "{label}/{subject}.csv", "{label}/{subject}.csv.gz"):
        assert Pattern(pattern).match("wave/anna.csv.gz").subject == "anna"
    assert "wave/anna.csv.gz" in Exclusions(str(save(tmp_path / "list.txt", "anna")))


def test_a_store_notices_files_that_swapped_places(tmp_path):
    paths = [save(tmp_path / "data" / f"{name}.npy", person(3) * size) for name, size in (("a", 1), ("b", 2))]
    for path in paths:
        os.utime(path, (1e9, 1e9))
    before = list(prepare(tmp_path / "data", tmp_path / "store", OPTIONS).column("digest"))
    for old, new in ((paths[0], tmp_path / "x"), (paths[1], paths[0]), (tmp_path / "x", paths[1])):
        old.rename(new)
    assert list(prepare(tmp_path / "data", tmp_path / "store", OPTIONS).column("digest")) == before[::-1]


def test_class_numbers_may_count_from_zero(tmp_path):
    for label in "01":
        save(tmp_path / label / "a.npy", person(3))
    dataset = open_data(tmp_path, ReadOptions("kinect_v2", class_names=("walk", "run")))
    assert list(dataset.column("label")) == ["walk", "run"]
    assert dataset.options.numbered_classes() == {"0": "walk", "1": "run"}
