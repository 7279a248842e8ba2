import pytest
from support.browser import chromium

from xlnn.export import EXPORTS


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    with chromium(tmp_path_factory.mktemp("profile")) as started:
        started.send("Emulation.setFocusEmulationEnabled", enabled=True)
        started.send("Browser.grantPermissions", permissions=["clipboardReadWrite", "clipboardSanitizedWrite"])
        yield started


@pytest.fixture
def show(browser, tmp_path):
    def opened(model):
        (tmp_path / "page.html").write_text(EXPORTS["html"](model), "utf-8")
        browser.open(tmp_path / "page.html")

    yield opened
    assert not browser.seen("Runtime.exceptionThrown")
    urls = [event["request"]["url"] for event in browser.seen("Network.requestWillBeSent")]
    assert {url for url in urls if not url.startswith("data:")} <= {(tmp_path / "page.html").as_uri()}
