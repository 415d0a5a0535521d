import threading

import pytest
from sqlalchemy import text

from ivr.store.errors import StoreError
from ivr.store.records import Outcome, TurnRecord
from tests.store.together import together

DAY = 86400


def place(store, call_id, outcome=None, account=None, dialogue="bank", **options):
    store.calls.start(call_id, dialogue=dialogue, line="sip", **options)
    if account:
        store.calls.identify(call_id, account, known=True)
    if outcome:
        store.calls.finish(call_id, outcome)


def ids(records):
    return "".join(record.id for record in records)


def test_a_call_keeps_its_timeline_and_its_first_outcome(store, clock):
    place(store, "a", account="01-23", number="+14155550100", display_name="<b>Ann</b>\0")
    turns = TurnRecord(2.0, "zip", "voice", "unsure", 0.4), TurnRecord(5.0, "zip", "keys", "accept")
    store.calls.add_turn("a", turns[0])
    assert store.calls.get("a").outcome is None
    clock.now += 9
    assert store.calls.finish("a", "verified", {"reason": "passed"})
    assert not store.calls.finish("a", "abandoned")
    store.calls.add_turn("a", turns[1])
    store.calls.annotate("a", {"transfer": "failed"})
    call = store.calls.get("a")
    assert (call.outcome, call.account, call.turns) == (Outcome.VERIFIED, "0123", turns)
    assert (call.number, call.display_name) == ("+14155550100", "<b>Ann</b>\0")
    assert call.ended_at - call.started_at == 9
    assert call.details == {"reason": "passed", "transfer": "failed"}
    assert store.calls.get("b") is None is store.calls.get("\0")


def test_the_digits_of_an_unknown_account_are_not_kept_but_find_the_call(store):
    place(store, "a")
    store.calls.identify("a", "999999", known=False)
    assert [call.account for call in store.calls.page(account="999999")] == [None]


def test_pages_and_filters(store):
    place(store, "a", "verified", "1")
    place(store, "b", "rejected", "1", dialogue="clinic")
    place(store, "c", "verified", "2")
    place(store, "d")
    first = store.calls.page(limit=3)
    assert (ids(first), ids(store.calls.page(before=first[-1].serial))) == ("dcb", "a")
    assert ids(store.calls.page(account="1")) == "ba"
    assert ids(store.calls.page(outcome="verified")) == "ca"
    assert ids(store.calls.page(dialogue="clinic")) == "b"
    assert ids(store.calls.page(live=True)) == "d"


def test_the_summary_counts_outcomes_stumbles_and_delays(store, clock):
    start = clock.now
    place(store, "a", "verified")
    clock.now += 3600
    place(store, "b", "rejected")
    place(store, "c", "rejected", dialogue="clinic")
    turns = [("zip", "accept", 0.25), ("zip", "accept", 0.3), ("name", "unsure", 1.1)]
    together(
        3, lambda n: store.calls.add_turn("b", TurnRecord(n, turns[n][0], "voice", *turns[n][1:]))
    )
    summary = store.statistics.summary(start, dialogue="bank")
    assert summary.quarters == {start: {"verified": 1}, start + 3600: {"rejected": 1}}
    decisions = {field: step.decisions for field, step in summary.steps.items()}
    assert decisions == {"name": {"unsure": 1}, "zip": {"accept": 2}}
    assert (summary.delay_percentile(0.5), summary.delay_percentile(0.95)) == (0.3, 1.2)
    assert store.statistics.summary(clock.now).outcomes == {"rejected": 2}
    assert store.statistics.summary(start, dialogue="clinic").delay_percentile(0.5) is None


def test_calls_of_a_killed_server_end_in_error_and_others_go_on(store, open_store, clock):
    place(open_store(), "a", webhook=True)
    place(store, "b")
    place(store, "c", expires_in=200)
    clock.now += 121
    store.housekeep()
    assert [store.calls.get(id).outcome for id in "abc"] == ["error", None, None]
    assert [delivery.call.id for delivery in store.outbox.claim(10, lease=30)] == ["a"]
    clock.now += 100
    with store.housekeeping():
        pass
    assert [store.calls.get(id).outcome for id in "bc"] == [None, "abandoned"]


def test_retention_spares_new_calls_and_undelivered_ones(store, clock):
    place(store, "a", "verified")
    place(store, "b", "verified", webhook=True)
    clock.now += 8 * DAY
    place(store, "c", "verified")
    assert store.retention.purge() == 0
    store.retention.set_days(7)
    assert store.retention.purge() == 1
    assert ids(store.calls.page()) == "cb"


def test_a_reference_is_redeemed_once_and_expires(store, open_store, clock):
    place(store, "a", "verified", "1")
    reference, late = store.references.issue("a"), store.references.issue("a")
    servers = [store, open_store()]
    results = together(6, lambda n: servers[n % 2].references.redeem(reference.upper()))
    assert [call.account for call in results if call] == ["1"]
    assert store.references.redeem("0" * 32) is None
    clock.now += 600
    assert store.references.redeem(late) is None


def test_no_outcome_is_recorded_without_its_webhook(store):
    place(store, "a", webhook=True)
    with store.vault.write() as transaction:
        transaction.execute(text("DROP TABLE outbox"))
    with pytest.raises(StoreError):
        store.calls.finish("a", "verified")
    assert store.calls.get("a").outcome is None


def test_servers_share_the_outbox_and_take_over_a_lost_delivery(store, open_store, clock):
    for call_id in "abcdef":
        place(store, call_id, "verified", webhook=True)
    place(store, "g", "verified")
    assert store.outbox.claim(9, lease=30, dialogues=["clinic"]) == []
    servers = [store, open_store()]
    claims = together(4, lambda n: servers[n % 2].outbox.claim(2, lease=30, dialogues=["bank"]))
    done, retried, *lost = deliveries = [delivery for claim in claims for delivery in claim]
    assert sorted(delivery.id for delivery in deliveries) == list("abcdef")
    store.outbox.delivered(done)
    store.outbox.retry(retried, delay=5)
    clock.now += 5
    assert [(d.id, d.tries) for d in store.outbox.claim(9, lease=60)] == [(retried.id, 2)]
    clock.now += 25
    assert {d.id for d in store.outbox.claim(9, lease=60)} == {d.id for d in lost}
    assert store.outbox.count() == 5


def test_a_call_whose_outcome_waits_for_the_store_is_not_taken_for_lost(store, clock):
    place(store, "a")
    too_late = threading.Event()
    too_late.set()
    with pytest.raises(StoreError):
        store.calls.finish("a", Outcome.ERROR, withdrawn=too_late)
    clock.now += 600
    store.housekeep()
    assert store.calls.finish("a", Outcome.ERROR, {"reason": "store"})
    assert store.calls.get("a").details == {"reason": "store"}
