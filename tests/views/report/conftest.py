"""A real browser, with the network off."""

import os
import shutil

import pytest

from sweep.views.report.page import write_report

BROWSERS = ("chromium", "chromium-browser")
OFFLINE = ["--disable-background-networking", "--host-resolver-rules=MAP * ~NOTFOUND"]
PATIENCE_MS = 120_000


def _do_without(reason):
    (pytest.fail if os.environ.get("SWEEP_REQUIRE_BROWSER") == "1" else pytest.skip)(reason)


# Playwright keeps an event loop running, which must end before other modules' tests start theirs.
@pytest.fixture(scope="module")
def browser():
    names = [os.environ["SWEEP_BROWSER"]] if os.environ.get("SWEEP_BROWSER") else BROWSERS
    program = next(filter(None, map(shutil.which, names)), None)
    if program is None:
        _do_without("no browser: put `chromium` on PATH, or name one in SWEEP_BROWSER")
    try:
        from playwright.sync_api import sync_playwright
    except ImportError:
        _do_without("Playwright is not installed")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=OFFLINE)


@pytest.fixture
def report(browser, tmp_path):
    """Opens a table's report. The test fails on a console error, a dialog or a request."""
    context, complaints = browser.new_context(offline=True), []
    context.set_default_timeout(PATIENCE_MS)

    def opened(table, width=1280):
        path = tmp_path / "report.html"
        write_report(table, path)
        page = context.new_page()
        page.set_viewport_size({"width": width, "height": 800})
        page.on("console", lambda said: said.type == "error" and complaints.append(said.text))
        page.on("pageerror", lambda error: complaints.append(error.stack))
        page.on("dialog", lambda dialog: (complaints.append(dialog.message), dialog.dismiss()))
        page.on("request", lambda asked: asked.url == path.as_uri() or complaints.append(asked.url))
        page.goto(path.as_uri())
        page.wait_for_selector("body[data-ready]")
        return page

    yield opened
    context.close()
    assert complaints == []
