"""What an operator does in every test."""

from contextlib import contextmanager

from anyio.from_thread import start_blocking_portal
from playwright.sync_api import expect

from ivr.call.hotline import Hotline
from ivr.call.workers import SpeechPool
from ivr.web.server import serving_http
from tests.web.hosting import Site

MARKUP = '<img src=x onerror="document.title=1"><b>/'


def enter(page, site, address="", token=None, url=None):
    """Signs in by the server's link, and goes on to an address such as `calls?outcome=error`."""
    page.goto(f"{url or site.url}/#token={token or site.token}")
    expect(page.get_by_role("navigation")).to_be_attached()
    if address:
        go(page, address)
    return page.get_by_role("main")


def go(page, address):
    page.evaluate("address => (location.hash = `#/${address}`)", address)


def refresh(page):
    """Makes the page refresh as its timer would, without the wait."""
    page.evaluate("document.dispatchEvent(new Event('visibilitychange'))")


def card(page, title):
    return page.locator(f'section[data-key="{title}"]')


def rows(page, title):
    """The text in the cells of a card's table, even if it is folded away."""
    table = card(page, title).locator("tbody")
    expect(table).to_be_attached()
    return table.evaluate("body => [...body.rows].map(r => [...r.cells].map(c => c.textContent))")


def tab_to(page, target):
    expect(target).to_be_visible()
    for _ in range(60):
        if target.evaluate("element => element === document.activeElement"):
            return
        page.keyboard.press("Tab")
    raise AssertionError("the keyboard does not reach it")


@contextmanager
def pages_only(dialogues, store, **options):
    """The HTTP server of a hotline that is not started, and so has no speech workers."""
    hotline = Hotline(dialogues, store, SpeechPool(1))
    serving = serving_http(hotline, "127.0.0.1", 0, **options)
    with start_blocking_portal() as portal, portal.wrap_async_context_manager(serving) as web:
        yield Site(portal, hotline, web)
