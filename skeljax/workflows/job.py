"""Everything that is settled before training begins, so that a bad request writes nothing."""

import dataclasses
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from flax import nnx

from skeljax.data.checks import check_layout
from skeljax.data.dataset import Dataset
from skeljax.errors import SkeljaxError, naming
from skeljax.files import digest
from skeljax.formats.options import ReadOptions
from skeljax.inference.recognizer import Recognizer, load
from skeljax.models.architecture import Architecture
from skeljax.models.forward import program_text
from skeljax.models.network import Network
from skeljax.options import from_keywords
from skeljax.runs import fingerprints
from skeljax.runs.config import TrainOptions
from skeljax.runs.folder import WEIGHTS, RunFolder
from skeljax.runs.origin import describe_sources
from skeljax.skeleton import Layout, load_layout
from skeljax.skeleton.layout import builtin_layouts
from skeljax.skeleton.mapping import joint_map
from skeljax.skeleton.sharing import SHARED, model_layout
from skeljax.sources import opening
from skeljax.splits.options import SplitOptions
from skeljax.splits.split import Split
from skeljax.training.recipes import Recipe, make_recipe
from skeljax.training.transfer import inherit
from skeljax.workflows.splitting import plan_splits


@dataclass(frozen=True, eq=False)
class Job:
    """A request for a run, with its data, its split and its recipe."""

    sources: list[Path]  # none, for a data set given in memory
    listing: str  # the fingerprint of the clips' names, labels and subjects, before any is cut into windows
    reading: ReadOptions
    splitting: SplitOptions
    options: TrainOptions
    data_layout: Layout  # of new files that state none
    split: Split  # of the model that is kept, in its layout
    folds: dict[str, Split]
    window_seconds: float | None  # where long takes are cut into windows
    architecture: Architecture
    recipe: Recipe
    module: Any
    parent: Recognizer | None  # of --init_from

    @property
    def settings(self) -> dict[str, Any]:
        """Every flag by its name."""
        training = dataclasses.asdict(self.options) | {"model": self.architecture.model}
        return training | dataclasses.asdict(self.splitting) | dataclasses.asdict(self.reading)

    @property
    def test_splits(self) -> list[Split]:
        """The splits whose test sides are scored: the folds, or else the only one."""
        return list(self.folds.values()) or [self.split]

    @property
    def other_seeds(self) -> list["Job"]:
        """A job for each further seed of --seeds. They share this one's recipe, and so its compiled steps."""
        seeds = range(self.options.seed + 1, self.options.seed + self.options.seeds)
        return [dataclasses.replace(self, options=dataclasses.replace(self.options, seed=s, seeds=1)) for s in seeds]

    def new_network(self) -> Network:
        """The network before training."""
        network = self.architecture.initialize(self.options.seed, self.module)
        return inherit(network, self.parent.network) if self.parent else network

    def request(self, run: RunFolder) -> dict[str, Any]:
        """The content of run.json: what must be the same for a run to count as this one, and where its data is."""
        dataset, splits = self.split.dataset, (self.split, *self.folds.values())
        marks = {
            "data": self.listing,
            "content of the data": fingerprints.of_values(
                [[(info.digest, info.view) for info in dataset.infos], dataset.extents["fps"].tolist()]
            ),
        }
        if self.options.init_from:
            marks["run of --init_from"] = digest(Path(self.options.init_from, WEIGHTS).read_bytes())
        marks["split"] = fingerprints.of_values([split.sides.tolist() for split in splits])
        marks["recipe"] = fingerprints.of_values([dataclasses.asdict(self.architecture), self.recipe.schedule])
        if self.module is not None:
            marks["module"] = fingerprints.of_values(program_text(self.new_network(), self.architecture.layout))
        sources = describe_sources(run, self.sources, self.reading)
        return {"settings": self.settings, "fingerprints": marks, "sources": sources}


def plan_job(data: opening.Sources | Dataset, module: Any, keywords: dict[str, Any]) -> Job:
    """Reads and splits the data, and settles the model, from the arguments of `train`."""
    reading, splitting, options = from_keywords(keywords, ReadOptions, SplitOptions, TrainOptions)
    parent = load(options.init_from, module=module) if options.init_from else None
    given = data if isinstance(data, Dataset) else opening.open_data(data, reading)
    if given is not data:  # a layout file is the user's word on which way is up
        check_layout(given, upright=given.layout in builtin_layouts().values())
    dataset = given.as_layout(_layout(given.layout, options, parent))
    split, folds, window_seconds = plan_splits(dataset, splitting, options.init_from)
    if len(split.classes) < 2:
        raise SkeljaxError(f"every training clip is of the class {split.classes[0]!r}; training needs two or more")
    model = _model(options, module, parent)
    recipe = make_recipe(model, len(split.train), 1 + int(split.train.paired.any()), options)
    network = recipe.network if parent is None else _inherited_options(parent.card.architecture, recipe)
    return Job(
        sources=[] if isinstance(data, Dataset) else opening.as_paths(data),
        listing=fingerprints.of_listing([(info.name, info.label, info.subject) for info in given.infos]),
        reading=reading,
        splitting=splitting,
        options=options,
        data_layout=load_layout(reading.layout) if reading.layout and given.layout.name == SHARED else given.layout,
        split=split,
        folds=folds,
        window_seconds=window_seconds,
        architecture=Architecture(model, split.dataset.layout, len(split.classes), network),
        recipe=recipe,
        module=module,
        parent=parent,
    )


def _layout(data: Layout, options: TrainOptions, parent: Recognizer | None) -> Layout:
    if parent is None:
        return model_layout(data, options.as_layout)
    with naming(f"the run {options.init_from} does not suit this data"):
        joint_map(data, parent.card.architecture.layout)
    return parent.card.architecture.layout


def _model(options: TrainOptions, module: Any, parent: Recognizer | None) -> str:
    if module is not None and options.model:
        raise SkeljaxError("give a module or a model, not both")
    asked = options.model if module is None else "custom"
    inherited = parent.card.architecture.model if parent else None
    if asked and inherited and asked != inherited:
        raise SkeljaxError(
            f"--init_from={options.init_from} holds a {inherited} model, which cannot start a {asked} one"
        )
    if parent and options.freeze and not nnx.state(parent.network, nnx.PathContains("head")):
        raise SkeljaxError("--freeze trains only the module's attribute `head`, and this module has none")
    return asked or inherited or "multistream"


def _inherited_options(parent: Architecture, recipe: Recipe) -> dict[str, Any]:
    """The parent's network in this run's precision, with room for a second body if the new data has one."""
    own = {
        name: value for name, value in recipe.network.items() if name == "precision" or (name, value) == ("bodies", 2)
    }
    return {name: value for name, value in parent.options.items() if name != "cues"} | own  # those are its classes'
