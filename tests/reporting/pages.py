"""Made-up runs to report on, and a reader of the page."""

import dataclasses
import json
from html.parser import HTMLParser

import numpy as np

from skeljax.data.synthetic import perform
from skeljax.metrics import score
from skeljax.reporting.occlusion import MOMENTS, part_names
from skeljax.reporting.review import Doubt, Mistake, Portrait, Review
from skeljax.skeleton import Clip, ClipInfo, load_layout

AWKWARD = [
    '"><script>alert(1)</script>',
    r"$x^$ \frac",
    "=1+1",
    "_hidden",
    "跌倒",
    "गिरना 🙂",
    "سقوط",
    "{{ 7 * 7 }}",
    "a\nb",
]
NOTHING = {"clips": 0, "accuracy": None}
CURVE = {"step": [1, 2, 3], "loss": [2.0, 1.0, 0.5], "accuracy": [0.1, 0.5, 0.9]}
NO_CURVE = {"step": [], "loss": [], "accuracy": []}


class Page(HTMLParser):
    def __init__(self, folder, name="report.html"):
        super().__init__()
        self.pieces, self.elements = [], []
        self.feed((folder / name).read_text(encoding="utf-8"))
        self.text = " ".join(" ".join(self.pieces).split()).replace("“ ", "“").replace(" ”", "”")

    def handle_starttag(self, tag, attributes):
        self.elements.append((tag, dict(attributes)))

    def handle_data(self, data):
        self.pieces.append(data)


def metrics_of(classes, groups=("",), **changes):
    """Four clips a class, all right but for one of the first class, which is taken for the last."""
    labels = np.arange(len(classes)).repeat(4)
    groups = np.resize(np.array(groups, object), len(labels))
    probabilities = np.eye(len(classes))[[-1, *labels[1:]]]
    scores = score(labels, probabilities, classes, subjects=groups, views=groups, majority=0)
    metrics = {
        **{"model": "paper", "data": ["clips.zip"], "synthetic": False, "classes": classes, "parameters": 1234},
        **{"seconds": 3.0, "protocol": "xsub", "split": "Held out.", "notes": [], "duplicates_dropped": 0},
        **{"skipped": [], "settings": {}, "train": scores, "validation": NOTHING, "test": scores, "train_counts": {}},
    }
    return json.loads(json.dumps(metrics | changes))


def review_of(classes, clip=None):
    """Goes with `metrics_of`. The last limb and the second moment decide every class, and its clip bears its name."""
    clip = clip or Clip(perform(58, 1), load_layout("kinect_v2"))
    clips = [dataclasses.replace(clip, info=ClipInfo(f"{label}.csv", label)) for label in classes]
    parts = np.zeros((1, len(part_names(clip.layout))))
    parts[0, max(-2, -parts.size)] = 3
    portraits = {one.info.label: Portrait(one, parts, 3 * np.eye(MOMENTS)[1]) for one in clips}
    mistake = Mistake(clips[0], classes[-1], 0.975)
    return Review(
        portraits, [mistake] * 6, [mistake], [Doubt(clips[0].info.name, classes[0], classes[-1], 0.975, 0.01)]
    )
