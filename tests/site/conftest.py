import pytest

from tests.support.static_host import hosting


@pytest.fixture(scope="session")
def address(site):
    """The book's address, under a sub-path as on GitHub Pages."""
    with hosting(site) as host:
        yield host.address


@pytest.fixture(scope="session")
def context(browser, address):
    with browser.new_context(base_url=address) as context:
        yield context


@pytest.fixture
def unwatched(context):
    """A tab whose requests may fail. Only a script error fails its test."""
    page, errors = context.new_page(), []
    page.on("pageerror", lambda error: errors.append(error.stack))
    yield page
    page.evaluate("localStorage.clear?.()")
    page.close()
    assert errors == []


def watch(page):
    """A list that fills with the tab's errors, missing files and requests to other sites."""
    faults = []
    page.on("pageerror", lambda error: faults.append(error.stack))
    page.on("console", lambda message: message.type == "error" and faults.append(message.text))
    return faults


@pytest.fixture
def page(unwatched):
    """A tab that also fails its test on a missing file or a request to another site."""
    faults = watch(unwatched)
    yield unwatched
    assert faults == []
