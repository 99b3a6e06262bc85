import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from skeljax.data.synthetic import perform
from skeljax.detection.events import Event
from skeljax.detection.scoring import Trial, score_detection
from skeljax.reporting import write_page, write_report
from skeljax.skeleton import Clip, ClipInfo, Layout, load_layout
from tests.reporting.pages import AWKWARD, CURVE, NO_CURVE, NOTHING, Page, metrics_of, review_of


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
    write_report(tmp_path, metrics, history, examples, review_of(["wave", "fall"]))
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
        "“wave” taken for “fall” 97.5% sure Typical “wave” wave.csv",
        "wave.csv wave (1.0%) fall (97.5%)",  # a label to check
        "fall right leg ; early fall.csv",
    ):
        assert expected in page.text
    assert "Synthetic" not in page.text
    assert "1 of 4 clips" not in page.text  # that confusion's one clip plays among the surest mistakes
    links = [value for _, attributes in page.elements for key, value in attributes.items() if key in ("src", "href")]
    assert [link[:22] for link in links] == ["data:image/png;base64,"] * 2
    figures = {"confusion", "curves", "example", "accuracy_by_class", "accuracy_by_view", "accuracy_by_subject"}
    assert {path.stem for path in tmp_path.glob("*.png")} == figures


def test_a_confusion_plays_an_example(tmp_path):
    write_page(tmp_path / "report.html", metrics_of(["wave", "fall"]), review_of(["wave", "fall"])._replace(surest=[]))
    assert "“wave” taken for “fall” 1 of 4 clips Typical “wave” wave.csv" in Page(tmp_path).text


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
    write_report(tmp_path, metrics, {}, [example], review_of(AWKWARD))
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


@pytest.mark.parametrize(("layout", "count"), [("kinect_v2", 1000), ("mediapipe_holistic", 60)])
def test_the_page_stays_small_and_shows_every_class(tmp_path, layout, count):
    layout, classes = load_layout(layout), [f"class {index}" for index in range(count)]
    clip = Clip(np.random.default_rng(0).random((300, 2, len(layout.joints), 3)), layout)
    write_page(tmp_path / "report.html", metrics_of(classes), review_of(classes, clip))
    assert (tmp_path / "report.html").stat().st_size < 4e6
    assert {f"{name}.csv" for name in classes} <= set(Page(tmp_path).pieces)


def test_one_joint_in_one_frame_is_a_dot(tmp_path):
    clip = Clip(np.ones((1, 1, 1, 3)), Layout("dot", ("a",), (-1,)))
    write_page(tmp_path / "report.html", metrics_of(["a", "b"]), review_of(["a", "b"], clip))
    assert {attributes["d"] for tag, attributes in Page(tmp_path).elements if tag == "path"} - {"M100 100"} == {
        "M100 100 100 100"
    }


def test_a_report_is_drawn_without_matplotlib_or_jax(tmp_path):
    code = """
import sys
from skeljax.reporting import write_report
from tests.reporting.pages import CURVE, metrics_of, review_of
classes, history = ["wave", "a long name " * 9], {"network": {"train": CURVE, "validation": CURVE}}
review = review_of(classes)
write_report(sys.argv[1], metrics_of(classes), history, [review.surest[0].clip], review)
print({"matplotlib", "jax"} & set(sys.modules))
"""
    command = [sys.executable, "-c", code, tmp_path]
    assert subprocess.check_output(command, text=True, cwd=Path(__file__).parents[2]).strip() == "set()"
