"""A project's life: recordings come, change and move, with runs that build on each other in between.

A recording's number of frames is its identity, which the test knows and skeljax does not go by. The runs are not
trained: only what they record of their data is written, by the functions that `train` uses.
"""

import dataclasses
import os
import shutil
import tempfile
from pathlib import Path

import numpy as np
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, rule

import skeljax
from skeljax import SkeljaxError
from skeljax.data.synthetic import perform
from skeljax.runs.folder import FORMAT_VERSION, RunFolder
from skeljax.runs.lineage import save_lineage
from skeljax.splits.caveats import caveats
from skeljax.splits.options import SplitOptions
from skeljax.splits.table import write_sides
from skeljax.workflows.evaluate import unseen_clips
from skeljax.workflows.splitting import plan_splits

READING = {"layout": "kinect_v2", "names": "{label}/{subject}_{take}"}
MOVEMENT = perform(23, 1)[:, 0]
LABELS = st.sampled_from(["wave", "Wave", "sit", "kick"])
SUBJECTS = st.sampled_from(["1", "01", "2", "3", "4", "5", "anna", "Anna"])
WHICH = st.integers(0, 99)
OPTIONS = st.sampled_from(
    [{}, {}, {"protocol": "random"}, {"folds": "subject"}, {"folds": "2"}, {"test_subjects": ("2",)}]
)
# What a project may be told, where its data allows no such split.
REFUSALS = ("--folds", "no subject '2'", "no training clips", "was trained on")


def identities(dataset):
    return set(dataset.extents["frames"].tolist())


def person(subject):
    return subject.lower().lstrip("0")


class Life(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.home = Path(tempfile.mkdtemp())
        self.root, self.count, self.run = self.home / "project", 0, None
        self.trained, self.trained_people = set(), set()
        for subject in "123":
            self.record("wave", subject)
            self.record("sit", subject)

    def teardown(self):
        shutil.rmtree(self.home)

    def file(self, which):
        files = sorted(self.root.glob("data/*/*"))
        return files[which % len(files)]

    def new_path(self, label, subject, suffix=".npy"):
        self.count += 1
        (folder := self.root / "data" / label).mkdir(parents=True, exist_ok=True)
        return folder / f"{subject}_{self.count}{suffix}"

    def save(self, path, joints):
        if path.suffix == ".npy":
            np.save(path, joints)
        else:
            np.savetxt(path, joints.reshape(len(joints), -1), "%.3f")
        os.utime(path, (1e9, 1e9))  # as out of an archive

    @initialize(seed=st.integers(0, 3))
    def train_first(self, seed):
        self.fine_tune({}, seed, every=1)

    @rule(label=LABELS, subject=SUBJECTS)
    def record(self, label, subject):
        path = self.new_path(label, subject)
        self.save(path, MOVEMENT[np.linspace(0, len(MOVEMENT) - 1, 20 + self.count).astype(int)])

    @rule(which=WHICH, label=LABELS, subject=SUBJECTS)
    def rename_and_relabel(self, which, label, subject):
        path = self.file(which)
        path.rename(self.new_path(label, subject, path.suffix))

    @rule(which=WHICH, suffix=st.sampled_from([".npy", ".txt"]), subject=SUBJECTS, keep=st.booleans())
    def save_again(self, which, suffix, subject, keep):
        path = self.file(which)
        joints = np.load(path) if path.suffix == ".npy" else np.loadtxt(path).reshape(-1, 25, 3)
        self.save(self.new_path(path.parent.name, subject, suffix), joints.round(3))
        if not keep:
            path.unlink()

    @rule(first=WHICH, second=WHICH)
    def swap(self, first, second):
        first, second = self.file(first), self.file(second)
        if first != second and first.suffix == second.suffix:
            spare = first.rename(self.home / "spare")
            second.rename(first)
            spare.rename(second)

    @rule()
    def move_the_project(self):
        self.count += 1
        self.root = self.root.rename(self.home / f"disk [{self.count}]")
        shutil.rmtree(self.root / "store", ignore_errors=True)  # `prepare` renews only a store of the same paths

    @rule(options=OPTIONS, seed=st.integers(0, 3), every=st.sampled_from([3, 2, 1]))
    def fine_tune(self, options, seed, every):
        dataset, parent = self.open(), self.run and self.root / self.run
        dataset = dataset.subset(range(0, len(dataset), every))  # the rest is known through the ancestors alone
        try:
            kept, folds, _ = plan_splits(dataset, SplitOptions(**options, split_seed=seed), parent)
        except SkeljaxError as error:
            if any(refusal in str(error) for refusal in REFUSALS):
                return
            raise
        for split in folds.values() or [kept]:
            assert not identities(split.test) & (self.trained | identities(split.train))
            if set(map(person, split.test.column("subject"))) & self.trained_people:
                assert any("not new people" in note for note in caveats([split]))
        self.trained |= identities(kept.train)
        self.trained_people |= set(map(person, kept.train.column("subject")))
        self.count += 1
        self.run = f"run {self.count}"
        self.write_run(RunFolder(self.root / self.run), kept)
        if parent:
            shutil.rmtree(parent)

    def write_run(self, run, split):
        run.write("run.json", {"format_version": FORMAT_VERSION})
        run.write("model.json", {"architecture": {"layout": dataclasses.asdict(split.dataset.layout)}})
        write_sides(run.path / "split.csv", split.dataset.infos, split.sides.tolist(), [""] * len(split.sides))
        save_lineage(run, split.next_lineage())

    def open(self):
        return skeljax.open_data(self.root / "data", **READING)

    @invariant()
    def the_store_agrees_with_its_sources(self):
        stored, fresh = skeljax.prepare(self.root / "data", self.root / "store", **READING), self.open()
        assert list(stored.infos) == list(fresh.infos)
        assert np.array_equal(stored.poses, fresh.poses)

    @invariant()
    def evaluate_scores_nothing_that_was_trained_on(self):
        try:
            scored, _ = unseen_clips(RunFolder(self.root / self.run), self.open(), (), keep_duplicates=False)
        except SkeljaxError as error:
            if "trained on all" not in str(error):
                raise
        else:
            assert not identities(scored) & self.trained


TestLife = Life.TestCase
TestLife.settings = settings(max_examples=14, stateful_step_count=14)
