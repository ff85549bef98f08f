"""The HTML report in a real browser. $CUWHY_PICTURES names a folder for screenshots."""

import json
import os
import re
import shutil

import pytest
from playwright.sync_api import sync_playwright
from support import cuwhy, hostile
from support.root import require

SAVED = cuwhy.PROJECT / "tests/snapshots/format-1"
# The colour of each piece of text, and of the nearest background behind it.
COLOURS = """() => [...document.querySelectorAll("main *")]
    .filter(one => [...one.childNodes].some(node => node.nodeType == 3 && node.data.trim()))
    .map(one => {
        let back = one;
        while (getComputedStyle(back).backgroundColor == "rgba(0, 0, 0, 0)") back = back.parentElement;
        return [getComputedStyle(one).color, getComputedStyle(back).backgroundColor];
    })"""


@pytest.fixture(scope="module")
def browser():
    require("chromium")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"))


def show(browser, folder, command, scheme="light", width=1100):
    path = folder / "report.html"
    cuwhy.run(*command, "--format=html", "-o", path)
    page = browser.new_page(color_scheme=scheme, viewport={"width": width, "height": 700})
    events = []
    for event in ("request", "console", "dialog", "pageerror"):
        page.on(event, lambda one: events.append(getattr(one, "url", one)))
    page.goto(path.as_uri())
    assert events == [path.as_uri()]
    assert page.evaluate("document.documentElement.scrollWidth") <= width
    return page


def luminance(colour):
    parts = [int(part) / 255 for part in re.findall(r"\d+", colour)[:3]]
    linear = [
        part / 12.92 if part <= 0.04045 else ((part + 0.055) / 1.055) ** 2.4 for part in parts
    ]
    return 0.2126 * linear[0] + 0.7152 * linear[1] + 0.0722 * linear[2]


def cluster(folder):
    saved = json.loads((SAVED / "h200.json").read_text())
    for number in range(1, 257):
        own = saved | {"host": f"node{number:03}"}
        own["machine"] = saved["machine"] | ({"driver": "535.104.05"} if number in (17, 90) else {})
        (folder / f"{number}.json").write_text(json.dumps(own))
    return ["diff", folder]


@pytest.mark.parametrize("scheme", ["light", "dark"])
@pytest.mark.parametrize(
    "name", ["proven-fix", "h100-verify-mixed-cublas", "h200", "h100-run-mpi-without-cuda", "diff"]
)
def test_it_is_legible(browser, tmp_path, name, scheme):
    command = cluster(tmp_path) if name == "diff" else [SAVED / f"{name}.json"]
    show(browser, tmp_path, command, scheme, width=380)
    page = show(browser, tmp_path, command, scheme)
    if "CUWHY_PICTURES" in os.environ:
        page.screenshot(path=f"{os.environ['CUWHY_PICTURES']}/{name}-{scheme}.png", full_page=True)
    for text, background in page.evaluate(COLOURS):
        darker, lighter = sorted([luminance(text), luminance(background)])
        assert (lighter + 0.05) / (darker + 0.05) >= 4.5  # WCAG's level AA
        assert (luminance(background) < 0.5) == (scheme == "dark")
    if name == "diff":
        assert [page.locator(f".group.{kind} i").count() for kind in ("usual", "warning")] == [
            254,
            2,
        ]
    else:
        assert page.locator(".layer > b").all_inner_texts() == [
            "Program",
            "Libraries",
            "Runtime",
            "Driver",
            "GPU",
        ]


def test_a_broken_link_leads_to_its_finding(browser, tmp_path):
    page = show(browser, tmp_path, [SAVED / "proven-fix.json"])
    link = page.locator(".broken a").first
    link.click()
    assert page.locator(":target h3").inner_text() == link.inner_text()


def test_names_stay_text(browser, tmp_path):
    for command in hostile.commands(tmp_path):
        page = show(browser, tmp_path, command)
        assert page.locator("script, img, [onclick], [onerror]").count() == 0
        assert hostile.MARK in page.inner_text("main")
