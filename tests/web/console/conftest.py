import pytest
from playwright.sync_api import expect, sync_playwright

from tests.web.console.proxy import running_proxy
from tests.web.hosting import BIRTH_DATE, recording

FLAGS = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--use-fake-ui-for-media-stream",
    "--use-fake-device-for-media-stream",
]
# What Chromium itself logs when a request is refused or the server is away.
NETWORK_NOTES = ("Failed to load resource", "WebSocket connection to")

expect.set_options(timeout=60_000)


@pytest.fixture(scope="package")
def browser(program, tmp_path_factory):
    """Its microphone is a recording."""
    microphone = tmp_path_factory.mktemp("microphone") / "answer.wav"
    microphone.write_bytes(recording(BIRTH_DATE, before=1, after=12, rate=48000))
    flags = [*FLAGS, f"--use-file-for-fake-audio-capture={microphone}"]
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program("chromium"), args=flags)


@pytest.fixture
def new_page(browser):
    """Fails the test on a script error, a breach of the page's policy, or a request elsewhere."""
    faults, pages = [], []

    def note(message):
        if message.type == "error" and not message.text.startswith(NETWORK_NOTES):
            faults.append(message.text)

    def open_page(**options):
        page = browser.new_page(locale="en-US", ignore_https_errors=True, **options)
        page.set_default_timeout(60_000)
        page.on("pageerror", faults.append)
        page.on("console", note)
        page.on("request", lambda sent: "//127.0.0.1:" in sent.url or faults.append(sent.url))
        page.on("dialog", lambda question: question.accept())
        pages.append(page)
        return page

    yield open_page
    for page in pages:
        page.close()
    assert faults == []


@pytest.fixture
def page(new_page):
    return new_page()


@pytest.fixture
def proxy(program, site, tmp_path):
    with running_proxy(program, site.url, tmp_path) as proxy:
        yield proxy
