"""The page on lock-outs says only what is true of an account."""

import json
import re
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from playwright.sync_api import expect

from ivr.dialogue.loader import load_dialogue
from ivr.resources import DIALOGUES
from tests.web.console.browsing import enter, go, refresh, rows
from tests.web.hosting import PROFILE, running_site


def locked_account(site, account=None):
    account = account or site.new_account()
    for _ in range(5):
        site.fail(account)
    return account


def look_up(page, text):
    page.get_by_role("searchbox").fill(text)
    page.keyboard.press("Enter")


def test_a_mistyped_account_does_not_exist_and_a_pasted_one_is_found(page, site):
    account = locked_account(site)
    main = enter(page, site, "accounts")
    look_up(page, f"{account}9")
    expect(main).to_contain_text("There is no such account")
    expect(main).not_to_contain_text(re.compile("Not locked|Unlock|Clear"))

    look_up(page, f"\u200b{account[:3]}\u2013{account[3:]} ")
    expect(main).to_contain_text(re.compile(r"locked until .*\d:\d\d.*, because too many calls"))
    page.get_by_role("button", name="Unlock").click()
    expect(main.get_by_role("status")).to_have_text("The account is unlocked.")
    assert not site.store.attempts.standing(account).locked

    locked_account(site, account)
    refresh(page)
    expect(main).to_contain_text("locked until")
    expect(main).not_to_contain_text("is unlocked")


def test_the_list_holds_each_account_that_is_locked_now_once(page, site):
    quiet, redialled, freed = (locked_account(site) for _ in range(3))
    stranger = locked_account(site, site.unknown_account())
    for _ in range(3):
        site.begin(redialled)
    site.store.attempts.unlock(freed)
    enter(page, site, "accounts", site.token_for("unlock"))
    listed = [account for account, *_ in rows(page, "Locked now")]
    assert listed[:2] == [redialled, quiet]
    assert not {freed, stranger} & set(listed)
    assert len(set(listed)) == len(listed)


class Crm(BaseHTTPRequestHandler):
    def do_GET(self):
        status = {"/111111": 200, "/333333": 500}.get(self.path, 404)
        self.send_response(status)
        self.end_headers()
        self.wfile.write(json.dumps(PROFILE).encode())

    def log_message(self, *_):
        """The test needs no log."""


@pytest.fixture
def crm():
    with ThreadingHTTPServer(("127.0.0.1", 0), Crm) as server:
        threading.Thread(target=server.serve_forever, args=(0.05,)).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


def test_with_a_look_up_the_crm_says_whether_an_account_exists(page, crm, tmp_path):
    lookup = f'\nlookup: {{url: "{crm}/{{account}}", timeout: 1}}\n'
    (path := tmp_path / "dialogue.yaml").write_text(
        (DIALOGUES / "bank" / "dialogue.yaml").read_text() + lookup
    )
    with running_site([load_dialogue(path)]) as site:
        main = enter(page, site, "accounts?account=111111")
        expect(main).to_contain_text("Not locked")
        look_up(page, "222222")
        expect(main).to_contain_text("There is no such account")
        look_up(page, "333333")
        expect(main).to_contain_text("it is not known whether this account exists")
        expect(main).not_to_contain_text("Not locked")
        go(page, "dialogue")
        expect(main).to_contain_text("Look-up by HTTP")
