"""Signing in, filters, refreshing, and the lists of calls and audit entries."""

import csv
import re
from urllib.parse import quote

from playwright.sync_api import expect

from tests.web.console.browsing import MARKUP, card, enter, go, refresh, rows, tab_to
from tests.web.hosting import PROFILE


def test_markup_in_an_account_or_a_name_stays_text(page, site):
    attempt = site.begin(site.new_account(MARKUP), display_name=MARKUP, number=MARKUP)
    enter(page, site, "calls")
    live = page.locator("section", has_text="Live now")
    expect(live.get_by_text(MARKUP, exact=True)).to_have_count(3)
    pages = {
        f"call?id={attempt['call_id']}": "Timeline",
        f"accounts?account={quote(MARKUP)}": "Zip",
    }
    for address, landmark in {"calls": "Past calls", **pages}.items():
        page.goto(f"{site.url}/#/{address}")
        expect(page.get_by_role("main")).to_contain_text(landmark)
        expect(page.get_by_role("main")).to_contain_text(MARKUP)
        assert page.locator("main img, main b").count() == 0
        assert not [value for value in PROFILE.values() if value in page.content()]


def test_an_operator_signs_in_and_unlocks_an_account_by_keyboard(page, site):
    account = site.new_account()
    for _ in range(5):
        site.fail(account)
    page.on("dialog", lambda question: question.accept())
    page.goto(site.url)
    expect(page.get_by_label("API token")).to_be_focused()
    page.keyboard.type("wrong\n")
    expect(page.get_by_role("alert")).to_have_text("That token is not valid.")
    page.keyboard.press("ControlOrMeta+a")
    page.keyboard.type(site.token_for("unlock") + "\n")

    expect(page.get_by_role("navigation")).to_have_text("Accounts")
    tab_to(page, page.get_by_role("searchbox"))
    page.keyboard.type(account + "\n")
    tab_to(page, page.get_by_role("button", name="Unlock"))
    page.keyboard.press("Enter")
    expect(page.get_by_role("main")).to_contain_text("Not locked")
    assert not site.store.attempts.standing(account).locked


def test_the_charts_and_the_diagram_show_the_stores_figures(page, site):
    site.succeed(site.new_account())
    site.fail(site.new_account())
    outcomes = site.api.get("/v1/statistics").json()["outcomes"]
    enter(page, site)
    row = page.locator(".outcomes li", has_text="Rejected")
    expect(row.locator("span").first).to_have_text(str(outcomes["rejected"]))
    expect(page.locator(".stumbles")).to_contain_text("Birth date")
    assert page.locator(".pile i[data-tone=verified]").last.bounding_box()["height"] > 0

    tab_to(page, period := page.get_by_role("combobox", name="Period"))
    page.keyboard.press("ArrowDown")
    expect(page.get_by_role("main")).to_contain_text("By the day")
    expect(period).to_be_focused()

    page.get_by_role("link", name="Dialogue").click()
    diagram = page.locator(".diagram")
    expect(diagram).to_contain_text("What is your zip code?")
    expect(diagram.locator(".ending[data-tone=verified]")).to_contain_text("sip:banking@")
    page.get_by_role("combobox", name="Dialogue").select_option("ask-all")
    expect(diagram).to_contain_text("All are asked")


def test_a_revoked_token_is_told_so_and_a_new_one_returns_to_the_page(page, site):
    main = enter(page, site, "calls?outcome=error", site.store.tokens.create("temp", ["calls"]))
    expect(main).to_contain_text("Past calls")
    site.store.tokens.revoke("temp")
    refresh(page)
    expect(page.get_by_role("alert")).to_contain_text("revoked")
    page.get_by_label("API token").fill(site.token)
    page.keyboard.press("Enter")
    expect(page.get_by_role("combobox", name="Outcome")).to_have_value("error")


def test_a_calls_token_is_led_to_what_it_may_see_and_told_what_it_may_not(page, site):
    account = site.new_account()
    site.fail(account)
    main = enter(page, site, "calls", site.token_for("calls"))
    page.get_by_role("link", name=account).click()
    expect(page.get_by_role("searchbox", name="Account")).to_have_value(account)
    go(page, f"accounts?account={account}")
    expect(main).to_contain_text("needs a token with the scope “unlock”")


def test_every_filter_in_force_is_shown_and_none_that_is_typed_is_dropped(page, site):
    account = site.new_account()
    site.fail(account), site.fail(site.new_account())
    main = enter(page, site, "calls")
    search = page.get_by_role("searchbox", name="Account")
    search.fill(account)
    page.get_by_role("combobox", name="Outcome").select_option("rejected")
    expect(page).to_have_url(re.compile(f"account={account}&outcome=rejected"))
    expect(card(page, "Past calls").get_by_role("row")).to_have_count(2)
    search.fill("")
    expect(page).to_have_url(re.compile(r"calls\?outcome=rejected$"))
    page.go_back()
    expect(search).to_have_value(account)

    page.get_by_role("combobox", name="Period").select_option("custom")
    page.get_by_label("From").press_sequentially("03012127")
    page.keyboard.press("Tab")
    page.keyboard.type("0930A")
    expect(page).to_have_url(re.compile("since=2127-03-01T09%3A30"))
    expect(main).to_contain_text("No calls match")

    go(page, "calls?dialogue=retired")
    expect(page.get_by_role("combobox", name="Dialogue")).to_have_value("retired")
    go(page, "calls?outcome=nonsense")
    expect(page.get_by_role("alert")).to_contain_text("“Outcome” has a value that cannot be used")
    expect(main).not_to_contain_text("query.")
    page.get_by_role("link", name="Clear the filters").click()
    expect(main).to_contain_text("Past calls")


def test_a_refresh_keeps_scroll_focus_and_typed_text(new_page, site):
    site.fail(site.new_account())
    page = new_page(viewport={"width": 500, "height": 300})
    main = enter(page, site, "calls")
    table = card(page, "Past calls").locator(".scroll")
    link = table.get_by_role("link").first.element_handle()
    page.get_by_role("searchbox", name="Account").evaluate("input => (input.value = '12')")
    link.focus()
    table.evaluate("table => { table.scrollLeft = 150; scrollTo(0, 200) }")
    site.fail(account := site.new_account())
    refresh(page)
    expect(main).to_contain_text(account)
    assert table.evaluate("table => table.scrollLeft") == 150
    assert page.evaluate("scrollY") >= 200
    assert link.evaluate("link => link === document.activeElement")
    expect(page.get_by_role("searchbox", name="Account")).to_have_value("12")


def test_the_audit_page_shows_who_unlocked_an_account_and_exports_it(page, site):
    account = site.new_account()
    site.client(site.store.tokens.create(MARKUP, ["unlock"])).delete(f"/v1/locks/{account}")
    main = enter(page, site, f"audit?account={account}&action=unlock", site.token_for("audit"))
    expect(main).to_contain_text(MARKUP)
    assert [row[1:] for row in rows(page, "Entries")] == [
        [MARKUP, "API", "Unlock", account, "Nothing changed"]
    ]
    with page.expect_download() as download:
        page.get_by_role("button", name="Export CSV").click()
    (entry,) = csv.DictReader(download.value.path().read_text().splitlines())
    assert (entry["actor"], entry["action"], entry["account"]) == (MARKUP, "unlock", account)
