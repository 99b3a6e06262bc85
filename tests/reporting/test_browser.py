"""The page in Chromium, where that and its driver are installed."""

import dataclasses
import os
import shutil

import numpy as np
import pytest

from skeljax.data.synthetic import perform
from skeljax.reporting import write_report
from skeljax.skeleton import Clip, load_layout
from tests.reporting.pages import AWKWARD, CURVE, metrics_of, review_of

CLASSES = [*AWKWARD, "a_very_long_name_without_a_break_" * 4]
QUIET = ("headless", "disable-gpu", "disable-quic", "disable-background-networking", "disable-component-update")
# The box of one colour's bones in the first mistaken clip, at a time.
BOX = """
const [colour, seconds] = arguments, figure = document.querySelector('.mistaken svg');
figure.pauseAnimations();
figure.setCurrentTime(seconds);
const paths = [...figure.querySelectorAll(`.moving [stroke="${colour}"]`)], box = paths.at(-1).getBBox();
return {x: box.x + box.width / 2, top: box.y, partner: getComputedStyle(paths[0]).opacity};
"""


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    webdriver = pytest.importorskip("selenium.webdriver")
    program, driver = shutil.which("chromium"), shutil.which("chromedriver")
    if not (program and driver):
        pytest.skip("chromium and chromedriver are not on the PATH")
    options = webdriver.ChromeOptions()
    options.binary_location = program
    for flag in (*QUIET, *["no-sandbox"] * (hasattr(os, "geteuid") and os.geteuid() == 0)):  # root has no sandbox
        options.add_argument(f"--{flag}")
    folder, history = tmp_path_factory.mktemp("page"), {"network": {"train": CURVE, "validation": CURVE}}
    write_report(folder, metrics_of(CLASSES, groups=CLASSES, data=CLASSES), history, [], review_of(CLASSES, waving()))
    with webdriver.Chrome(options, webdriver.ChromeService(driver)) as chrome:
        chrome.get((folder / "report.html").as_uri())
        yield chrome


def waving():
    """Someone faces the camera and waves their right hand. A partner beside them leaves after half a second."""
    joints = perform(23, 1, camera=2)
    clip = Clip(np.concatenate([joints, joints + np.array([1, 0, 0])], 1), load_layout("kinect_v2"))
    return dataclasses.replace(clip, present=np.arange(len(joints))[:, None] < [len(joints), 15])


@pytest.mark.parametrize("width", [320, 390, 1280])
def test_the_page_fits_the_screen_in_readable_type(browser, width):
    screen = {"width": width, "height": 800, "deviceScaleFactor": 1, "mobile": width < 500}
    browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", screen)
    assert browser.execute_script("return document.documentElement.scrollWidth") <= width
    sizes = "return [...document.querySelectorAll('p, td, small')].map(e => parseFloat(getComputedStyle(e).fontSize))"
    assert min(browser.execute_script(sizes)) >= 12
    assert browser.execute_script("return document.querySelector('.mistaken').clientWidth") >= 90


def test_clips_play_as_they_were_performed(browser):
    left, right = "#2b6cb0", "#d9661f"
    start, middle = (browser.execute_script(BOX, right, seconds) for seconds in (0, 1.3))
    assert middle["top"] < start["top"] - 15
    assert start["x"] < browser.execute_script(BOX, left, 0)["x"]
    assert (start["partner"], middle["partner"]) == ("1", "0")


def test_those_who_ask_for_less_motion_get_still_figures(browser):
    shown = "return ['.still', '.moving'].map(kind => document.querySelector(kind).getBoundingClientRect().height > 0)"
    assert browser.execute_script(shown) == [False, True]
    browser.execute_cdp_cmd(
        "Emulation.setEmulatedMedia", {"features": [{"name": "prefers-reduced-motion", "value": "reduce"}]}
    )
    assert browser.execute_script(shown) == [True, False]
    browser.execute_cdp_cmd("Emulation.setEmulatedMedia", {"features": []})


def test_names_are_shown_as_they_are_and_nothing_is_fetched_or_run(browser):
    assert (
        browser.execute_script("return [...document.querySelectorAll('.portraits b')].map(e => e.textContent)")
        == CLASSES
    )
    assert browser.execute_script("return [document.scripts.length, performance.getEntriesByType('resource')]") == [
        0,
        [],
    ]
    assert browser.execute_script("return [...document.images].map(image => image.naturalWidth > 0)") == [True]
    assert browser.get_log("browser") == []
