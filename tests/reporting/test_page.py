import json
import subprocess
import sys
from html.parser import HTMLParser

import numpy as np
import pytest
from PIL import Image

from skeljax.data.synthetic import perform
from skeljax.detection.events import Event
from skeljax.detection.scoring import Trial, score_detection
from skeljax.metrics import score
from skeljax.reporting import write_report
from skeljax.skeleton import Clip, ClipInfo, load_layout

AWKWARD = ['"><script>alert(1)</script>', r"$x^$ \frac", "=1+1", "_hidden", "跌倒", "गिरना 🙂", "{{ 7 * 7 }}", "a\nb"]
NOTHING = {"clips": 0, "accuracy": None}
CURVE = {"step": [1, 2, 3], "loss": [2.0, 1.0, 0.5], "accuracy": [0.1, 0.5, 0.9]}
NO_CURVE = {"step": [], "loss": [], "accuracy": []}


class Page(HTMLParser):
    def __init__(self, folder):
        super().__init__()
        self.pieces, self.elements = [], []
        self.feed((folder / "report.html").read_text(encoding="utf-8"))
        self.text = " ".join(" ".join(self.pieces).split())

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


def test_a_report_shows_its_scores_and_needs_no_other_file(tmp_path):
    metrics = metrics_of(
        ["wave", "fall"],
        groups=["1", "2"],
        notes=["The same people may be on both sides."],
        duplicates_dropped=95,
        coverage={"a.mp4": 0.9, "b.mp4": 0.25},
        stages={"extractor": {"train": 0.123, "test": 0.456}},
        folds=[{"name": "first", "clips": 8, "accuracy": 0.789}],
    )
    history = {"extractor": {"train": CURVE, "validation": CURVE}, "head": {"train": CURVE, "validation": NO_CURVE}}
    layout = load_layout("kinect_v2")
    examples = [Clip(perform(58, 1, camera=view), layout, info=ClipInfo(view=str(view))) for view in (1, 2, 3)]
    write_report(tmp_path, metrics, history, examples)
    page = Page(tmp_path)
    for expected in (
        "87.5% accuracy on 8 out-of-fold clips 95% interval over 2 subjects",
        "The same people may be on both sides.",
        "Out-of-fold 8 87.5% 87.5% 87.3% 50.0%",
        "copies of held-out ones: 95",
        "first 78.9% of 8",
        "lowest first b.mp4 25.0% a.mp4 90.0%",
        "extractor 12.3% 45.6%",
        "wave 3 1 fall 4 wave fall",  # the confusion matrix
        "wave fall 1 25.0%",
        "wave 75.0% 100.0% 85.7% 3 of 4",
        "subject 1 75.0% of 4",
        "view 2 100.0% of 4",
    ):
        assert expected in page.text
    assert "Synthetic" not in page.text
    links = [value for _, attributes in page.elements for key, value in attributes.items() if key in ("src", "href")]
    assert [link[:22] for link in links] == ["data:image/png;base64,"] * 2
    figures = {"confusion", "curves", "example", "accuracy_by_class", "accuracy_by_view", "accuracy_by_subject"}
    assert {path.stem for path in tmp_path.glob("*.png")} == figures


def test_names_stay_text_and_raise_no_warning(tmp_path, caplog):
    true, found = [(0, 1, name) for name in AWKWARD], [Event(name, 0.9, 0, 0, 0, 0.5, 30, 1) for name in AWKWARD]
    metrics = metrics_of(
        AWKWARD,
        groups=AWKWARD,
        data=AWKWARD,
        notes=AWKWARD,
        settings=dict.fromkeys(AWKWARD, AWKWARD),
        skipped=[{"file": f"{name}\udcff", "reason": name} for name in AWKWARD],
        **score_detection([Trial(name, 2, true, [0] * len(true), found, found) for name in AWKWARD[:2]]),
    )
    example = Clip(perform(1, 1), load_layout("kinect_v2"), info=ClipInfo(label=AWKWARD[1], view=AWKWARD[0]))
    write_report(tmp_path, metrics, {}, [example])
    page = Page(tmp_path)
    assert set(AWKWARD) <= set(page.pieces)
    assert set(AWKWARD) <= {attributes.get("title") for _, attributes in page.elements}
    assert "script" not in {tag for tag, _ in page.elements}
    assert "segment F1 at IoU 0.5 1.00" in page.text
    assert not [record for record in caplog.records if record.levelname == "WARNING"]


def test_scores_that_support_no_claim_say_so_first(tmp_path):
    skipped = [{"file": f"{index}.csv", "reason": "empty"} for index in range(5000)]
    history = {"network": {"train": NO_CURVE, "validation": NO_CURVE}}
    write_report(tmp_path, metrics_of(["only"], synthetic=True, test=NOTHING, skipped=skipped), history, [])
    warnings, rest = Page(tmp_path).text.split("accuracy on 4 synthetic training clips")
    assert "supports no accuracy claim" in warnings
    assert "No test clips" in warnings
    assert "Files skipped: 5,000" in rest
    assert "the first 1,000" in rest


@pytest.mark.parametrize(("count", "name"), [(60, "use a fan (with hand or paper)/feeling warm"), (201, "a")])
def test_many_long_names_are_whole_in_the_page_and_within_the_picture(tmp_path, count, name):
    classes = [f"{name} {index}" for index in range(count)]
    write_report(tmp_path, metrics_of(classes), {}, [])
    assert set(classes) <= set(Page(tmp_path).pieces)
    with Image.open(tmp_path / "confusion.png") as picture:
        pixels = np.asarray(picture.convert("L"))
    assert pixels[[0, -1]].min() == pixels[:, [0, -1]].min() == 255


def test_reporting_loads_neither_pyplot_nor_jax():
    code = "import sys, skeljax.reporting; print({'matplotlib.pyplot', 'jax'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
