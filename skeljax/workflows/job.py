"""Everything that is settled before training begins, so that a bad request writes nothing."""

import dataclasses
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from flax import nnx

from skeljax.data.dataset import Dataset
from skeljax.detection.settings import SEGMENT_WORTH
from skeljax.errors import SkeljaxError, naming
from skeljax.files import digest
from skeljax.formats.options import ReadOptions
from skeljax.inference.recognizer import Recognizer, load
from skeljax.models.architecture import Architecture
from skeljax.models.custom import is_built
from skeljax.models.forward import program_text
from skeljax.models.network import Network
from skeljax.options import from_keywords
from skeljax.runs.card import WEIGHTS
from skeljax.runs.config import TrainOptions
from skeljax.skeleton import Layout, load_layout
from skeljax.skeleton.mapping import common_layout, joint_map
from skeljax.sources import opening
from skeljax.splits.folds import make_folds
from skeljax.splits.options import SplitOptions
from skeljax.splits.split import Split, all_training, make_split
from skeljax.splits.table import digests_on
from skeljax.training.recipes import Recipe, make_recipe
from skeljax.training.stage import Stage
from skeljax.training.transfer import inherit


@dataclass(frozen=True, eq=False)
class Job:
    sources: list[str]  # none, for a data set given in memory
    reading: ReadOptions
    splitting: SplitOptions
    options: TrainOptions
    data_layout: Layout
    split: Split  # of the model that is kept, in its layout
    folds: dict[str, Split]
    architecture: Architecture
    recipe: Recipe
    detector_stages: tuple[Stage, ...]
    module: Any
    parent: Recognizer | None  # of --init_from
    notes: list[str]

    @property
    def settings(self) -> dict[str, Any]:
        training = dataclasses.asdict(self.options) | {"model": self.architecture.model}
        return training | dataclasses.asdict(self.splitting) | dataclasses.asdict(self.reading)

    def new_network(self) -> Network:
        network = self.architecture.initialize(self.options.seed, self.module)
        return inherit(network, self.parent.network) if self.parent else network

    def request(self) -> dict[str, Any]:
        """What must be the same for a run to count as this one. The data may have moved."""
        fingerprints = {
            "data": fingerprint(self.split.dataset),
            "split": _digest(side for split in (self.split, *self.folds.values()) for side in split.sides),
            "recipe": _digest([self.architecture, self.recipe.schedule]),
        }
        if self.options.init_from:
            fingerprints["run of --init_from"] = digest(Path(self.options.init_from, WEIGHTS).read_bytes())
        if self.module is not None:
            fingerprints["module"] = _digest([program_text(self.new_network(), self.architecture.layout)])
        exclude = self.reading.exclude and str(Path(self.reading.exclude).resolve())
        places = {"paths": self.sources, "exclude": exclude, "layout": dataclasses.asdict(self.data_layout)}
        return {"settings": self.settings, "fingerprints": fingerprints, "sources": places}


def plan_job(data: opening.Sources | Dataset, module: Any, keywords: dict[str, Any]) -> Job:
    reading, splitting, options = from_keywords(keywords, ReadOptions, SplitOptions, TrainOptions)
    parent = load(options.init_from, module=module) if options.init_from else None
    given = data if isinstance(data, Dataset) else opening.open_data(data, reading)
    split, folds, notes = _splits(given.as_layout(_layout(given.layout, options, parent)), splitting)
    if parent:
        split, folds, notes = _without_inherited(split, folds, notes, options, splitting)
    model = _model(options, module, parent)
    clips, bodies = len(split.train), 1 + int(split.train.paired.any())
    recipe, for_detector = (make_recipe(model, count, bodies, options) for count in (clips, SEGMENT_WORTH * clips))
    network = recipe.network if parent is None else _inherited_options(parent.card.architecture, recipe)
    return Job(
        sources=[] if isinstance(data, Dataset) else [str(path.resolve()) for path in opening.as_paths(data)],
        reading=reading,
        splitting=splitting,
        options=options,
        data_layout=given.layout,
        split=split,
        folds=folds,
        architecture=Architecture(model, split.dataset.layout, len(split.classes), network),
        recipe=recipe,
        detector_stages=() if is_built(module) else for_detector.stages,  # a detector needs one class more
        module=module,
        parent=parent,
        notes=notes,
    )


def fingerprint(dataset: Dataset) -> str:
    """Differs where a clip, its name or its label does."""
    infos = (f"{i.name}|{i.digest}|{i.label}|{i.subject}|{i.view}" for i in dataset.infos)
    return f"{len(dataset):,} clips, {_digest([*infos, dataset.extents['fps'].tobytes()])}"


def _splits(dataset: Dataset, splitting: SplitOptions) -> tuple[Split, dict[str, Split], list[str]]:
    if splitting.folds:
        folds = make_folds(dataset, splitting)
        split = all_training(dataset, "folds", f"{len(folds)}-fold cross-validation; the model kept saw every clip.")
    else:
        folds, split = {}, make_split(dataset, splitting)
    if len(split.classes) < 2:
        raise SkeljaxError(f"every training clip is of the class {split.classes[0]!r}; training needs two or more")
    unlabelled = dataset.column("label") == ""
    unused = {"label": unlabelled.sum(), "side in the split": ((split.sides == "") & ~unlabelled).sum()}
    return (
        split,
        folds,
        [f"{count:,} clips have no {lack} and were left out." for lack, count in unused.items() if count],
    )


def _layout(data: Layout, options: TrainOptions, parent: Recognizer | None) -> Layout:
    if parent is None:
        return common_layout(data, load_layout(options.as_layout)) if options.as_layout else data
    with naming(f"the run {options.init_from} does not suit this data"):
        joint_map(data, parent.card.architecture.layout)
    return parent.card.architecture.layout


def _model(options: TrainOptions, module: Any, parent: Recognizer | None) -> str:
    if module is not None and options.model:
        raise SkeljaxError("give a module or a model, not both")
    asked = options.model if module is None else "custom"
    inherited = parent.card.architecture.model if parent else None
    if asked and inherited and asked != inherited:
        raise SkeljaxError(f"the model is {asked}, but {options.init_from} holds a {inherited} model")
    if parent and options.freeze and not nnx.state(parent.network, nnx.PathContains("head")):
        raise SkeljaxError("--freeze trains the module's attribute `head` alone, and it has none")
    return asked or inherited or "multistream"


def _inherited_options(parent: Architecture, recipe: Recipe) -> dict[str, Any]:
    """The parent's network in this run's precision, with room for a second body if the new data has one."""
    own = {
        name: value for name, value in recipe.network.items() if name == "precision" or (name, value) == ("bodies", 2)
    }
    return parent.options | own


def _without_inherited(
    split: Split, folds: dict[str, Split], notes: list[str], options: TrainOptions, splitting: SplitOptions
) -> tuple[Split, dict[str, Split], list[str]]:
    """A clip that the parent run was trained on can test nothing."""
    learnt = digests_on(Path(str(options.init_from), "split.csv"), "train")
    known = np.array([info.digest in learnt for info in split.dataset.infos])
    held_out = [known & np.isin(part.sides, ("validation", "test")) for part in (split, *folds.values())]
    if not (count := int(np.sum(held_out))):
        return split, folds, notes
    if splitting.keep_duplicates:
        return split, folds, [*notes, f"{count:,} held-out clips are ones that --init_from was trained on."]
    split, *parts = (part.moved(seen, "") for part, seen in zip((split, *folds.values()), held_out, strict=True))
    note = f"{count:,} held-out clips were left out, since the run of --init_from was trained on them."
    return split, dict(zip(folds, parts, strict=True)), [*notes, note]


def _digest(parts: Iterable[Any]) -> str:
    return digest(ascii(list(parts)).encode())
