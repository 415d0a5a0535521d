"""The console's telephone."""

import re

from playwright.sync_api import expect

from ivr.simulate.demo import example_answers
from ivr.store.store import Store
from tests.web.console.browsing import MARKUP, enter, pages_only, rows
from tests.web.hosting import KEYS, PROFILE, wait_for


def test_a_call_through_an_https_proxy_is_verified_and_found_in_the_console(page, site, proxy):
    account = site.new_account()
    enter(page, site, "phone", url=proxy.url)
    assert "token" not in page.url
    page.get_by_label("Display name").fill(MARKUP)
    microphone, phone = page.get_by_role("switch"), page.get_by_label("Telephone")
    microphone.uncheck()  # The recording starts when it is switched on.
    page.get_by_role("button", name="Call", exact=True).click()

    expect(phone).to_contain_text("account number")
    for key in account:
        page.get_by_role("button", name=key, exact=True).click()
    expect(phone).to_contain_text("date of birth")
    microphone.check()
    expect(phone).to_contain_text("zip code")
    microphone.uncheck()
    page.keyboard.type(KEYS["zip"])
    expect(phone).to_contain_text("phone number")
    page.keyboard.type(KEYS["phone"])
    expect(phone).to_contain_text("Ended: Verified")

    reference = {"reference": page.locator("code").inner_text()}
    call = site.api.post("/v1/references/redeem", json=reference).json()
    assert (call["outcome"], call["account"], call["line"]) == ("verified", account, "browser")

    page.get_by_role("link", name="Calls", exact=True).click()
    row = page.get_by_role("row").filter(has_text=account)
    expect(row).to_contain_text(MARKUP)
    expect(row).to_contain_text("Verified")
    row.get_by_role("link").first.click()
    spoken = page.locator(".timeline li").filter(has_text="Birth date").last
    expect(spoken).to_contain_text(re.compile("Spoken.*Accepted"))
    expect(page.locator(".facts")).to_contain_text(MARKUP)
    assert not [value for value in PROFILE.values() if value in page.content()]


def test_a_double_click_calls_once_prompts_are_heard_and_leaving_hangs_up(page, site):
    page.add_init_script("""
        const connect = AudioNode.prototype.connect;
        AudioNode.prototype.connect = function (to) {
          if (to instanceof AudioDestinationNode) {
            const speaker = connect.call(this, this.context.createAnalyser());
            const samples = new Float32Array(2048);
            setInterval(() => {
              speaker.getFloatTimeDomainData(samples);
              window.loud ||= Math.max(...samples) > 0.2;
            }, 20);
          }
          return connect.call(this, to);
        };
    """)
    enter(page, site, "phone")
    page.get_by_role("switch").uncheck()
    page.get_by_role("button", name="Call", exact=True).dblclick(delay=50)
    expect(page.get_by_label("Telephone")).to_contain_text("Welcome")
    page.wait_for_function("() => window.loud")
    (call,) = site.hotline.calls
    page.get_by_role("link", name="Calls", exact=True).click()
    expect(page.locator(f"tr[data-key='{call}']")).to_contain_text("Abandoned")


def call(page):
    page.get_by_role("switch").uncheck()
    page.get_by_role("button", name="Call", exact=True).click()
    return page.get_by_label("Telephone")


def test_a_cut_network_ends_the_call_and_nothing_claims_to_be_live(page, site, proxy):
    page.clock.install()
    main = enter(page, site, "phone", url=proxy.url)
    phone = call(page)
    expect(phone).to_contain_text("On the line")
    expect(main).to_contain_text("Live")
    expect(page.locator("aside")).to_contain_text("Taking calls")

    proxy.cut()
    for _ in range(2):  # A check is due within two seconds, and waits for eight.
        page.clock.fast_forward(8000)
    expect(phone).to_contain_text("The connection to the server was lost", timeout=20_000)
    expect(main).to_contain_text("The server cannot be reached")
    expect(page.locator("body")).not_to_contain_text(re.compile("On the line|Live|Taking calls"))

    proxy.mend()
    expect(page.locator("aside")).to_contain_text("Taking calls")
    expect(main).not_to_contain_text("The server cannot be reached")
    wait_for(lambda: not site.hotline.calls)


def test_a_call_to_a_server_that_is_down_does_not_blame_the_microphone(page, site, proxy):
    enter(page, site, "phone", url=proxy.url)
    expect(page.get_by_role("switch")).to_be_checked()
    proxy.stop()
    page.get_by_role("button", name="Call", exact=True).click()
    phone = page.get_by_label("Telephone")
    expect(phone.get_by_role("alert")).to_contain_text("the server cannot be reached")
    expect(page.locator("body")).not_to_contain_text("No microphone")


def test_a_line_token_picks_one_of_several_dialogues(page, site):
    enter(page, site, token=site.token_for("line"))
    page.get_by_label("Dialogue").select_option("ask-all")
    expect(call(page)).to_contain_text("Welcome")
    assert [live.dialogue for live in site.store.calls.page(live=True, limit=1)] == ["ask-all"]
    page.close()
    wait_for(lambda: not site.hotline.calls)


def test_the_demo_opens_on_the_phone_with_the_keys_for_each_answer(page, dialogues):
    example = example_answers(dialogues[0])
    with Store.temporary() as store, pages_only(dialogues[:1], store, example=example) as site:
        enter(page, site)
        expect(page.get_by_role("heading", level=1)).to_have_text("Test call")
        assert [keys for *_, keys in rows(page, "Try it")] == ["123456", *KEYS.values()]
