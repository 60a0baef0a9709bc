import os
import shutil

import pytest
from matplotlib import pyplot

import agglo


def _program(*names):
    path = next(filter(None, map(shutil.which, names)), None)
    if path is None:
        (pytest.fail if os.environ.get("AGGLO_NO_SKIPS") else pytest.skip)(f"no {names[0]}")
    return path


@pytest.fixture(autouse=True)
def _close_figures():
    yield
    pyplot.close("all")


@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import sync_playwright

    path = _program("chromium", "google-chrome")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path)


@pytest.fixture
def firefox():
    return _program("firefox-esr", "firefox")


@pytest.fixture
def opened(browser, tmp_path):
    """Opens reports, and afterwards checks that they made no request and logged no error."""
    pages, trouble = [], []

    def open_report(clusters, view=None, phone=False, **options):
        size = {"width": 390, "height": 800} if phone else {"width": 1280, "height": 900}
        pages.append(page := browser.new_page(viewport=size, has_touch=phone, is_mobile=phone))
        page.set_default_timeout(10_000)
        page.on("console", lambda message: trouble.append(message.text))
        page.on("pageerror", lambda error: trouble.append(error))
        page.on("dialog", lambda dialog: trouble.append(dialog))
        page.on(
            "request", lambda r: r.url[:5] in ("file:", "blob:", "data:") or trouble.append(r.url)
        )
        path = tmp_path / "r.html"
        if clusters is not None:
            agglo.report(clusters, path, **options)
        page.goto(path.as_uri() + (f"#view={view}" if view else ""))
        page.wait_for_selector("body[data-ready]")
        return page

    yield open_report
    for page in pages:
        page.close()
    assert not trouble
