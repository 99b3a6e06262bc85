import csv
import dataclasses
import gzip

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import skeljax
from skeljax import ClipInfo, SkeljaxError
from skeljax.formats.corpora import ntu_info
from skeljax.splits.caveats import caveats
from skeljax.splits.folds import make_folds
from skeljax.splits.options import SplitOptions
from skeljax.splits.table import write_sides
from tests.splits.datasets import are_disjoint, dataset_of, studio, values


def test_by_default_whole_subjects_are_held_out():
    split = skeljax.split(studio())
    assert [len(side) for side in values(split, "subject")] == [7, 1, 2]
    assert are_disjoint(values(split, "subject"))
    assert any("--folds" in note for note in caveats([split]))
    assert not any("same people" in note for note in caveats([split]))


def test_without_subjects_each_class_is_split_by_performance():
    split = skeljax.split(studio(named=False))
    assert are_disjoint(values(split, "performance"))
    assert np.unique(split.test.column("label"), return_counts=True)[1].tolist() == [12, 12, 12]
    assert "same people may be on both sides" in caveats([split])[0]


def test_patients_of_one_diagnosis_each_are_held_out_from_every_class():
    split = skeljax.split(dataset_of(ClipInfo(label="ab"[s % 2], subject=str(s)) for s in range(8) for _ in range(5)))
    assert set(split.train.column("label")) == set(split.test.column("label")) == {"a", "b"}
    assert len(set(split.validation.column("subject"))) == 1
    assert are_disjoint(values(split, "subject"))


@given(st.lists(st.tuples(*[st.sampled_from(["", *"abcdefgh"])] * 4), min_size=1, max_size=40), st.integers(0, 9))
def test_no_drawn_split_parts_a_performance_or_loses_a_class(rows, seed):
    dataset = dataset_of(ClipInfo(label=a or "z", subject=b, performance=c, recording=d) for a, b, c, d in rows)
    split = skeljax.split(dataset, split_seed=seed)
    assert split.classes == dataset.classes
    for field in ("performance", "recording"):
        assert are_disjoint([side - {""} for side in values(split, field)])


def test_the_seed_of_the_split_decides_it():
    tests = [frozenset(skeljax.split(studio(), split_seed=seed).test.column("subject")) for seed in (0, 0, 1, 2)]
    assert tests[0] == tests[1]
    assert len(set(tests)) > 1


def test_a_random_split_says_how_many_performances_were_seen():
    split = skeljax.split(studio(), protocol="random", validation=0)
    train, _, test = values(split, "performance")
    assert f"{len(train & test)} of {len(test)} test performances were seen in training." in caveats([split])


def test_copies_of_held_out_clips_are_dropped_from_training():
    sides = ["train", "train", "train", "validation", "validation", "test"]
    dataset = dataset_of(ClipInfo(label="a", split=side, digest=d) for side, d in zip(sides, "xyzyxx", strict=True))
    assert skeljax.split(dataset).sides.tolist() == [
        "duplicate",
        "duplicate",
        "train",
        "validation",
        "duplicate",
        "test",
    ]
    kept = skeljax.split(dataset, keep_duplicates=True)
    assert kept.sides.tolist() == sides
    assert any("copies of training clips" in note for note in caveats([kept]))


def test_named_subjects_match_whatever_their_zeros():
    assert set(skeljax.split(studio(), test_subjects=["02", 4]).test.column("subject")) == {"2", "4"}
    assert set(skeljax.split(studio(), test_views=3).test.column("view")) == {"3"}


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"test_subjects": "11"}, "no subject '11'; it has 1, 2"),
        ({"test_views": "1,2,3"}, "no training clips"),
        ({"protocol": "xsub"}, "defines no xsub"),
        ({"protocol": "given"}, "marks none of these clips"),
        ({"protocol": "random", "test_views": "1"}, "give one of them"),
        ({"validation": 1}, "below 1"),
        ({"validaton": 1}, "did you mean validation"),
    ],
)
def test_an_impossible_split_is_refused(options, message):
    with pytest.raises(SkeljaxError, match=message):
        skeljax.split(studio(), **options)


def test_a_saved_split_is_read_back_even_after_a_spreadsheet(tmp_path):
    dataset = studio(5)
    dataset.infos[0] = dataclasses.replace(dataset.infos[0], name="=1+1")
    split, table = skeljax.split(dataset, split_seed=3), tmp_path / "split.csv"
    write_sides(table, dataset.infos, split.sides.tolist(), [""] * len(dataset))
    rows = list(csv.reader(table.read_text().splitlines()))
    assert rows[1][0] == "'=1+1"
    assert skeljax.split(dataset, split=table).sides.tolist() == split.sides.tolist()
    lines = ["My split", "", *(f"{name if i else 'Name'};{side.upper()}" for i, (name, side, *_) in enumerate(rows))]
    table.write_text("\r\n".join(lines), encoding="utf-8-sig")
    assert skeljax.split(dataset, split=table).sides.tolist() == split.sides.tolist()


@pytest.mark.parametrize(("folds", "count"), [("subject", 10), ("3", 3), ("1+2+3+4+5,6+7+8+9+10", 2)])
def test_folds_test_each_clip_once_on_new_people(folds, count):
    splits = make_folds(studio(), SplitOptions(folds=folds)).values()
    assert len(splits) == count
    assert sorted(np.concatenate([split.indices("test") for split in splits])) == list(range(180))
    assert all(are_disjoint(values(split, "subject")) for split in splits)


@pytest.mark.parametrize("folds", ["1", "11", "given", "1+2,2+3"])
def test_impossible_folds_are_refused(folds):
    with pytest.raises(SkeljaxError, match="--folds"):
        make_folds(studio(), SplitOptions(folds=folds))


def test_ntu_protocols_give_the_official_counts(real_data):
    names = gzip.decompress((real_data / "ntu" / "usable-names.txt.gz").read_bytes()).decode().split()
    ntu120 = dataset_of(map(ntu_info, names), "ntu")
    ntu60 = ntu120.subset(np.flatnonzero(ntu120.column("setup").astype(int) <= 17))
    for dataset, protocol, counts in [
        (ntu60, "xsub", (40_091, 16_487)),
        (ntu60, "xview", (37_646, 18_932)),
        (ntu120, "xsub", (63_026, 50_919)),
        (ntu120, "xset", (54_468, 59_477)),
    ]:
        split = skeljax.split(dataset, protocol=protocol, validation=0)
        assert (len(split.train), len(split.test)) == counts
        assert "are the official counts" in caveats([split])[-1]
    assert "not the official counts" in caveats([skeljax.split(ntu60.subset(np.arange(5000)), protocol="xsub")])[-1]


def test_nw_ucla_loses_its_95_copies(real_data):
    dataset = skeljax.open_data(real_data / "nw-ucla.zip")
    for keep, training in ((False, 925), (True, 1020)):
        split = skeljax.split(dataset, protocol="xview", validation=0, keep_duplicates=keep)
        assert (len(split.train), len(split.test), split.duplicates_dropped) == (training, 464, 1020 - training)


def test_marking_only_the_test_clips_is_enough():
    dataset = dataset_of(ClipInfo(label="a", split=side) for side in ("", "test", ""))
    assert skeljax.split(dataset, validation=0).sides.tolist() == ["train", "test", "train"]


def test_a_subject_of_one_class_among_others_is_not_always_tested():
    dataset = dataset_of([*studio().infos, ClipInfo("odd", "a", "11")])
    assert not all("11" in skeljax.split(dataset, split_seed=seed).test.column("subject") for seed in range(5))
