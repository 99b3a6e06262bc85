"""From the files of a catalogue to a data set, whose poses go to a stream as they are read."""

import contextlib
import dataclasses
import logging
from collections import Counter

import numpy as np
from tqdm import tqdm

from skeljax.data.dataset import Dataset
from skeljax.data.packing import EXTENT, Extent
from skeljax.data.store import Streams
from skeljax.errors import SkeljaxError, Skipped
from skeljax.formats.corpora import CLASSES
from skeljax.formats.files import Files
from skeljax.formats.options import ReadOptions
from skeljax.formats.reader import Reader
from skeljax.formats.video import estimate_videos
from skeljax.names import name_key, natural, usual_spellings
from skeljax.skeleton import ClipInfo
from skeljax.sources.catalogue import Catalogue
from skeljax.sources.loading import Loaded, load
from skeljax.sources.mixing import Stretch, unify_layouts
from skeljax.sources.patterns import Exclusions
from skeljax.sources.single_poses import SINGLE_POSES
from skeljax.sources.videos import is_video

logger = logging.getLogger(__name__)


def collect(catalogue: Catalogue, reader: Reader, files: Files, streams: Streams) -> Dataset:
    """Writes the poses and their marks to `streams`, and returns the data set without them."""
    entries = [entry for entry in catalogue.entries if entry.name not in catalogue.exclusions]
    collector = _Collector(streams, catalogue.exclusions, list(catalogue.skipped))
    collector.excluded = sum(
        len(entry.segments) or 1 for entry in catalogue.entries if entry.name in catalogue.exclusions
    )
    list(estimate_videos([entry.file for entry in entries if is_video(entry.file)], files, reader.options))
    size = sum(entry.file.size for entry in entries)
    with (
        tqdm(total=size, desc="reading", unit="B", unit_scale=True, delay=1, leave=False, disable=None) as bar,
        contextlib.closing(load(entries, reader, files)) as results,
    ):
        for result in results:
            if isinstance(result, Loaded):
                collector.add(result)
            elif isinstance(result, Skipped):
                collector.skipped.append(result)
            else:
                bar.update(result)
    if not collector.infos:
        raise SkeljaxError(_nothing_usable(catalogue, collector.skipped))
    if reader.options.exclude:
        logger.info("--exclude leaves out %d clips", collector.excluded)
    return collector.dataset(reader.own_options)


def excluded(info: ClipInfo, exclusions: Exclusions) -> bool:
    """Whether the exclusions name the clip, or the recording that it is cut from."""
    return info.name in exclusions or info.recording in exclusions


def with_class_name(info: ClipInfo, class_names: dict[str, str]) -> ClipInfo:
    """The info with a label that is a number replaced by that number's name, if it has one."""
    name = class_names.get(name_key(info.label))
    return info if name is None else dataclasses.replace(info, label=name)


@dataclasses.dataclass
class _Collector:
    streams: Streams
    exclusions: Exclusions
    skipped: list[Skipped]
    excluded: int = 0
    rows: int = 0
    stretches: list[Stretch] = dataclasses.field(default_factory=list)
    infos: dict[str, ClipInfo] = dataclasses.field(default_factory=dict)
    extents: list[Extent] = dataclasses.field(default_factory=list)
    recordings: dict[str, Extent] = dataclasses.field(default_factory=dict)
    corpora: set[str] = dataclasses.field(default_factory=set)
    read_as: Counter[str] = dataclasses.field(default_factory=Counter)
    unseen: dict[str, list[str]] = dataclasses.field(default_factory=dict)
    coverage: dict[str, float] = dataclasses.field(default_factory=dict)
    repeats: Counter[str] = dataclasses.field(default_factory=Counter)

    def add(self, loaded: Loaded) -> None:
        clips = [clip for clip in loaded.clips if not excluded(clip[1], self.exclusions)]
        self.excluded += len(loaded.clips) - len(clips)
        if not clips:
            return
        self.stretches.append(Stretch(loaded.layout, len(loaded.poses), [info.label for _, info in clips]))
        if recording := clips[0][1].recording:
            recording = self._unique(recording) if recording in self.recordings else recording
            self.recordings[recording] = loaded.whole._replace(offset=self.rows)
        for extent, info in clips:
            name = self._unique(info.name) if info.name in self.infos else info.name
            if (name, recording) != (info.name, info.recording):
                info = dataclasses.replace(info, name=name, recording=recording)
            self.infos[name] = info
            self.extents.append(extent._replace(offset=self.rows + extent.offset))
        if loaded.unseen:
            self.unseen[recording] = loaded.unseen
        if loaded.coverage < 1:
            self.coverage[recording or name] = round(loaded.coverage, 3)
        self.streams.poses.write(np.ascontiguousarray(loaded.poses, "<f4").data)
        self.streams.marks.write(np.ascontiguousarray(loaded.marks).data)
        self.rows += len(loaded.poses)
        self.corpora.add(loaded.corpus)
        self.read_as[loaded.read_as] += 1

    def dataset(self, options: ReadOptions) -> Dataset:
        # The options that are kept say what only the whole data showed, so that a run reads one new file alike.
        options = options.counting_as({info.label for info in self.infos.values()})
        if self.read_as.keys() == {SINGLE_POSES}:
            options = dataclasses.replace(options, rows="poses")
        class_names = options.numbered_classes()
        layout = unify_layouts(self.stretches, self.streams)
        corpus = next(iter(self.corpora)) if len(self.corpora) == 1 else ""
        infos = _spelled_alike([with_class_name(info, class_names) for info in self.infos.values()])
        labels = {info.label for info in infos} - {""}
        known = [label for label in (*class_names.values(), *CLASSES.get(corpus, ())) if label in labels]
        return Dataset(
            poses=np.empty((0, len(layout.joints), 3), np.float32),
            marks=np.empty((0, len(layout.joints)), np.uint8),
            extents=np.array(self.extents, EXTENT),
            infos=infos,
            layout=layout,
            classes=tuple(dict.fromkeys([*known, *sorted(labels, key=natural)])),
            recordings=self.recordings,
            skipped=tuple(self.skipped),
            corpus=corpus,
            read_as=dict(self.read_as),
            coverage=self.coverage,
            unseen=self.unseen,
            options=options,
        )

    def _unique(self, name: str) -> str:
        self.repeats[name] += 1
        numbered = f"{name}~{self.repeats[name] + 1}"
        return self._unique(name) if numbered in self.infos or numbered in self.recordings else numbered


def _spelled_alike(infos: list[ClipInfo]) -> list[ClipInfo]:
    """`Anna` and `anna` are one person, who must not be on both sides of a split. The commoner spelling stays."""
    for field in ("label", "subject", "view", "setup", "fold"):
        changes = usual_spellings(getattr(info, field) for info in infos)
        for text, spelling in changes.items():
            logger.info("The %s %r is taken as %r", field, text, spelling)
        infos = [
            dataclasses.replace(info, **{field: changes[text]}) if (text := getattr(info, field)) in changes else info
            for info in infos
        ]
    return infos


def _nothing_usable(catalogue: Catalogue, skipped: list[Skipped]) -> str:
    sources = ", ".join(map(str, catalogue.sources[:3]))
    if not skipped:
        return f"{sources}: --exclude leaves no clip"
    if len(skipped) == len(catalogue.entries) == 1:
        return f"{catalogue.entries[0].file.path}: {skipped[0].reason}"
    reason = Counter(reason for _, reason in skipped).most_common(1)[0][0]
    example = next(file for file, cause in skipped if cause == reason)
    return f"{sources}: none of the {len(skipped):,} files can be used; {example}: {reason}"
