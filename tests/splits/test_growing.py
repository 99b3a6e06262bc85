"""Splits of data that is small, uneven, or larger than it was."""

import dataclasses
import itertools
import re

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import skeljax
from skeljax import ClipInfo, SkeljaxError
from skeljax.splits.caveats import caveats
from skeljax.splits.choosing import make_split
from skeljax.splits.folds import make_folds
from skeljax.splits.options import SplitOptions
from skeljax.splits.table import write_sides
from tests.splits.datasets import are_disjoint, dataset_of, studio, values


def people(subjects, labels="ab", takes=(1, 2)):
    return [
        ClipInfo(f"{label}/{subject}_{take}", label, str(subject), digest=f"{label} {subject} {take}")
        for label, subject, take in itertools.product(labels, subjects, takes)
    ]


def sides_by(field, split):
    return dict(zip(split.dataset.column(field), split.sides, strict=True))


def split_after(parent, infos, **options):
    return make_split(dataset_of(infos), SplitOptions(**options), parent.next_lineage())


@pytest.mark.parametrize("seed", range(3))
def test_a_new_person_moves_at_most_two_others(seed):
    splits = [sides_by("subject", skeljax.split(dataset_of(people(range(n))), split_seed=seed)) for n in range(6, 30)]
    moves = [sum(after[name] != side for name, side in before.items()) for before, after in itertools.pairwise(splits)]
    assert max(moves) <= 2
    assert np.mean(moves) < 1


def test_without_subjects_new_clips_and_renamed_folders_move_few_clips():
    def split(folders, count):
        infos = [
            ClipInfo(f"{name}/{n}.npy", name, digest=f"{i} {n}") for i, name in enumerate(folders) for n in range(count)
        ]
        return sides_by("digest", skeljax.split(dataset_of(infos), validation=0))

    before, after = split(["wave", "sit"], 50), split(["hello", "sit"], 51)
    assert sum(after[clip] != side for clip, side in before.items()) <= 2


@settings(max_examples=60)
@given(st.lists(st.sets(st.sampled_from("abcde"), min_size=1, max_size=3), min_size=2, max_size=7), st.integers(0, 5))
def test_as_many_classes_are_tested_as_any_choice_of_subjects_allows(repertoires, seed):
    def classes_of(chosen):
        return set().union(*(repertoires[subject] for subject in chosen))

    everyone = set(range(len(repertoires)))
    choices = (set(chosen) for count in everyone for chosen in itertools.combinations(everyone, count))
    best = max(len(classes_of(chosen)) for chosen in choices if classes_of(everyone - chosen) == classes_of(everyone))
    dataset = dataset_of(info for subject in everyone for info in people([subject], sorted(repertoires[subject])))
    split = skeljax.split(dataset, split_seed=seed, validation=0)
    assert split.classes == dataset.classes
    if best:
        assert len(set(split.test.column("label"))) == best
        assert are_disjoint(values(split, "subject"))


def test_a_class_that_one_person_alone_performs_is_named():
    split = skeljax.split(dataset_of(people(range(10)) + people([3], ["fall"])))
    assert caveats([split])[0] == "These classes have no test clip, so no score says anything of them: fall."


@pytest.mark.parametrize("subjects", range(2, 9))
@pytest.mark.parametrize("takes", [1, 2, 5])
def test_validation_takes_at_most_a_quarter_of_the_training_side(subjects, takes):
    split = skeljax.split(studio(subjects, takes=takes))
    assert 3 * len(split.validation) <= len(split.train)
    assert len(split.validation) or (subjects, takes) == (2, 1)
    if subjects == 4:
        assert len(set(split.train.column("subject"))) == 3


@pytest.mark.parametrize("subjects", [2, 4, 13])
def test_a_split_says_what_it_did(subjects):
    assert f"{max(1, round(subjects / 5))} of {subjects} subjects" in skeljax.split(studio(subjects)).description
    split = skeljax.split(studio(subjects, named=False, takes=1))
    said = re.search(r"(\d+) of (\d+) clips \((\d+)%\)", split.description).groups()
    assert list(map(int, said)) == [len(split.test), 9 * subjects, round(100 * len(split.test) / (9 * subjects))]


def test_spellings_of_one_subject_stay_together():
    dataset = dataset_of(people(range(1, 6)) + people([f"0{n}" for n in range(1, 6)]))
    assert are_disjoint([set(map(int, side)) for side in values(skeljax.split(dataset, validation=0), "subject")])
    assert len(make_folds(dataset, SplitOptions(folds="subject"))) == 5


def test_clips_with_no_subject_are_a_fold_of_their_own():
    other_view = [ClipInfo("x", "a", "1", performance="p"), ClipInfo("y", "a", performance="p")]
    folds = make_folds(dataset_of(people([1, 2]) + people([""]) + other_view), SplitOptions(folds="subject"))
    assert {name: len(split.test) for name, split in folds.items()} == {"1": 6, "2": 4, "no subject": 4}


def test_subjects_in_no_fold_are_counted():
    folds = make_folds(dataset_of(people([1, 2, 3])), SplitOptions(folds="1,2"))
    assert "4 clips are in no fold, so they train but are never tested." in caveats(list(folds.values()))


def test_an_old_split_is_kept_after_its_clips_are_renamed(tmp_path):
    split, table = skeljax.split(dataset_of(people(range(5), ["sit|stand;\t", "b"]))), tmp_path / "split.csv"
    write_sides(table, split.dataset.infos, split.sides.tolist(), [""] * 20)
    names = split.dataset.column("name")[::-1]  # each takes another's name
    renamed = dataset_of(dataclasses.replace(i, name=name) for i, name in zip(split.dataset.infos, names, strict=True))
    assert skeljax.split(renamed, split=table).sides.tolist() == split.sides.tolist()


@pytest.mark.parametrize("takes", [(1, 2), (1, 2, 3), (3, 4)])
def test_fine_tuning_keeps_the_parents_test_people_and_tests_on_no_other_of_its_people(takes):
    parent = skeljax.split(dataset_of(people(range(10))), test_subjects="8,9", validation=0)
    child = split_after(parent, people(range(16), takes=takes), split_seed=5)
    assert set(child.test.column("subject")) == {"8", "9"}
    assert set(map(int, child.validation.column("subject"))) <= set(range(10, 16))
    assert "" not in child.sides


def test_people_of_a_grandparent_are_not_called_new_even_under_new_names():
    first = skeljax.split(dataset_of(people(range(5))), test_subjects=4, validation=0)
    second = split_after(first, people(range(10, 15)))
    renamed = [dataclasses.replace(info, subject="anna") for info in people([0], takes=(1, 2, 3))]
    third = split_after(second, renamed + people(["01", 20], takes=[3]), test_subjects=("anna", "1"))
    assert sorted(third.test.column("name")) == ["a/01_3", "a/0_3", "b/01_3", "b/0_3"]
    notes = " ".join(caveats([third]))
    assert "was trained on them: anna, 01." in notes
    assert "4 clips were left out of testing" in notes


def test_a_new_class_of_the_parents_people_is_tested_and_they_are_named():
    parent = skeljax.split(dataset_of(people(range(10))), test_subjects="8,9", validation=0)
    child = split_after(parent, people(range(10)) + people([1, 2], ["fall"]))
    assert set(child.test.column("label")) == {"a", "b", "fall"}
    assert not any(child.past[child.sides == "test"] == "train")
    assert any("are not new people" in note for note in caveats([child]))


def test_no_fold_tests_on_what_the_parent_trained_on():
    lineage = skeljax.split(dataset_of(people(range(5))), test_subjects=4, validation=0).next_lineage()
    for folds in ("subject", "3"):
        splits = make_folds(dataset_of(people(range(7))), SplitOptions(folds=folds), lineage).values()
        assert sorted(np.concatenate([split.test.column("subject") for split in splits])) == sorted("456" * 4)
    with pytest.raises(SkeljaxError, match="trained on every clip"):
        make_folds(dataset_of(people(range(4))), SplitOptions(folds="subject"), lineage)
