import os

import pytest

from support.browser import Watch, chromium, find_chromium
from support.judging import server  # noqa: F401


@pytest.fixture(scope="module")
def browser():
    if not find_chromium():
        (pytest.fail if os.environ.get("CI") else pytest.skip)("Chromium is not on the PATH")
    with chromium() as running:
        yield running


@pytest.fixture
def watch():
    return Watch()


@pytest.fixture
def visit(browser, watch):
    """Opens a page from disk. The test fails if any page logs an error or asks the network."""
    contexts = []

    def visit(path, **context):
        contexts.append(browser.new_context(**context))
        page = contexts[-1].new_page()
        watch.attach(page)
        page.goto(path.as_uri())
        return page

    yield visit
    for context in contexts:
        context.close()
    assert watch == Watch()
