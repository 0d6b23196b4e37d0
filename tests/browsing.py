"""Opens pages in a real Chromium. Import the `open_page` fixture into a test module."""

import os
import shutil
from importlib.resources import files
from pathlib import Path

import pytest

WIDE, NARROW = 1280, 375
HEIGHT = 800

_OWN_SCRIPTS = {
    files("satisfice.render").joinpath(name).read_text("utf-8")
    for name in ("print.js", "sliders.js")
}
_UNFOLD = "open => document.querySelectorAll('.section').forEach(section => section.open = open)"

_TEXT_OUTSIDE_ITS_FIGURE = """() => [...document.querySelectorAll("figure text")].filter(text => {
    const own = text.getBoundingClientRect(), figure = text.closest("figure");
    const box = figure.getBoundingClientRect();
    return own.left < box.left - 1 || own.right > box.left + figure.scrollWidth + 1;
}).map(text => text.textContent)"""


@pytest.fixture(scope="module")
def open_page():
    """`open_page(path, width)` checks what every page must hold to, and gives Playwright's page.

    Its sections are open, unless it is asked for `folded`, as a reader first meets it.
    """
    playwright = pytest.importorskip("playwright.sync_api", reason="playwright is not installed")
    chromium = shutil.which("chromium")
    if chromium is None:
        pytest.skip("chromium is not installed")

    def checked(path, width=WIDE, folded=False):
        page = browser.new_page(viewport={"width": width, "height": HEIGHT})
        address, requests, problems = Path(path).resolve().as_uri(), [], []
        page.on("request", lambda request: requests.append(request.url))
        page.on("console", lambda message: problems.append(message.text))
        page.on("pageerror", lambda error: problems.append(str(error)))
        page.on("dialog", lambda dialog: (problems.append(dialog.message), dialog.dismiss()))
        page.goto(address)
        assert page.locator(".section[open]").count() == 0
        page.evaluate(_UNFOLD, True)
        assert requests == [address]
        assert problems == []
        assert page.locator("img, iframe, object, a, [onerror], [onload]").count() == 0
        scripts = page.locator("script:not(.sliders > [type='application/json'])")
        assert set(scripts.all_text_contents()) <= _OWN_SCRIPTS
        assert page.evaluate("document.documentElement.scrollWidth") <= width
        for figure in page.locator("figure > svg").all():
            drawn = figure.evaluate(
                "svg => { const b = svg.getBBox(); return [b.width, b.height] }"
            )
            assert min(drawn) > 10
        assert page.evaluate(_TEXT_OUTSIDE_ITS_FIGURE) == []
        page.evaluate(_UNFOLD, not folded)
        if folder := os.environ.get("SCREENSHOTS"):
            page.screenshot(path=Path(folder, f"{Path(path).stem}-{width}.png"), full_page=True)
        return page

    with playwright.sync_playwright() as driver:
        browser = driver.chromium.launch(executable_path=chromium)
        yield checked
        browser.close()
