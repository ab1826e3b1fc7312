"""Real browsers, with the network off."""

import os
import shutil
from contextlib import ExitStack, contextmanager
from importlib.resources import files

import pytest

from sweep.views.report.page import write_report

BROWSERS = ("chromium", "chromium-browser")
OFFLINE = [
    "--disable-background-networking",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
]
PATIENCE_MS = 120_000


def do_without(reason):
    (pytest.fail if os.environ.get("SWEEP_REQUIRE_BROWSER") == "1" else pytest.skip)(reason)


# Playwright keeps an event loop running, which must end before other modules' tests start theirs.
@pytest.fixture(scope="module")
def browser():
    names = [os.environ["SWEEP_BROWSER"]] if os.environ.get("SWEEP_BROWSER") else BROWSERS
    program = next(filter(None, map(shutil.which, names)), None)
    if program is None:
        do_without("no browser: put `chromium` on PATH, or name one in SWEEP_BROWSER")
    try:
        from playwright.sync_api import sync_playwright
    except ImportError:
        do_without("Playwright is not installed")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=OFFLINE)


@contextmanager
def watched_page(browser, allowed, **device):
    """A page whose test fails on a console error, a dialog or a request that isn't `allowed`."""
    context, complaints = browser.new_context(**device), []
    context.set_default_timeout(PATIENCE_MS)
    page = context.new_page()
    page.on("console", lambda said: said.type == "error" and complaints.append(said.text))
    page.on("pageerror", lambda error: complaints.append(error.stack))
    page.on("dialog", lambda dialog: (complaints.append(dialog.message), dialog.dismiss()))
    page.on("request", lambda asked: asked.url.startswith(allowed) or complaints.append(asked.url))
    yield page
    context.close()
    # A live page knocks for as long as its watch is stopped.
    assert [one for one in complaints if not one.startswith("WebSocket connection")] == []


@pytest.fixture
def report(browser, tmp_path):
    """Opens a table's report, with a mouse or by `touch`."""
    path = tmp_path / "report.html"

    def opened(table, width=1280, height=800, touch=False):
        write_report(table, path)
        device = {"viewport": {"width": width, "height": height}, "offline": True}
        device |= {"has_touch": touch, "is_mobile": touch}
        page = pages.enter_context(watched_page(browser, path.as_uri(), **device))
        page.goto(path.as_uri())
        page.wait_for_selector("body[data-ready]")
        return page

    with ExitStack() as pages:
        yield opened


@pytest.fixture(scope="module")
def scripts(browser):
    """A blank page with the report's functions, and no chart library."""
    page = browser.new_page(offline=True)
    assets = files("sweep.views.report") / "assets"
    for name in ("text", "labels", "filters", "table"):
        page.add_script_tag(content=(assets / f"{name}.js").read_text(encoding="utf-8"))
    return page


@pytest.fixture
def firefox():
    program = shutil.which("firefox-esr") or shutil.which("firefox")
    driver = shutil.which("geckodriver")
    if not (program and driver):
        do_without("put `firefox-esr` or `firefox`, and `geckodriver`, on PATH")
    from selenium import webdriver

    options = webdriver.FirefoxOptions()
    options.binary_location = program
    options.add_argument("-headless")
    options.set_preference("network.dns.disabled", True)
    options.set_preference("network.proxy.type", 0)
    with webdriver.Firefox(options, webdriver.FirefoxService(driver)) as session:
        session.implicitly_wait(PATIENCE_MS / 1000)
        yield session
