import subprocess
import sys

import pytest
from sqlalchemy import Engine, event

from ivr.store.attempts import Guess
from ivr.store.calling_numbers import LimitedNumber
from ivr.store.errors import StoreError
from tests.store.counting import CountedCall, wrong_call
from tests.store.together import together

MINUTE = 60


def verified_call(store, account="123456"):
    call = CountedCall(store, account)
    assert all(call.answer(accepted=True) for _ in range(3))
    call.end("verified")


def miss(store, count):
    """In two calls, since one alone may not reach the limit."""
    calls = [CountedCall(store, "1"), CountedCall(store, "1")]
    assert all(calls[index % 2].answer() for index in range(count))
    return calls[0]


def test_of_twelve_calls_at_once_on_three_servers_five_are_scored(store, open_store):
    servers = [store, open_store(), open_store()]
    assert sum(together(12, lambda n: wrong_call(servers[n % 3]))) == 5
    assert store.attempts.standing("123456").locked
    assert not wrong_call(store, "123-456")
    assert wrong_call(store, "654321")


def test_the_count_holds_across_processes_that_make_the_store_together(backend, data):
    script = """
import sys, pathlib
from ivr.store.store import Store
from tests.store.counting import wrong_call
with Store.open(pathlib.Path(sys.argv[1])) as store:
    print(sum(wrong_call(store) for _ in range(4)))
"""
    command = [sys.executable, "-c", script, data]
    assert sum(together(3, lambda _: int(subprocess.check_output(command)))) == 5


def test_parallel_calls_get_ten_answers_between_them(store, open_store):
    servers = [store, open_store()]

    def call(number):
        attempt = CountedCall(servers[number % 2])
        return sum(attempt.answer() for _ in range(6))

    assert sum(together(4, call)) == 10
    assert store.attempts.standing("123456").locked


def test_hanging_up_after_accepted_answers_counts(store):
    scored = [CountedCall(store).answer(accepted=True) for _ in range(6)]
    assert scored == [True] * 5 + [False]


def test_an_answer_that_is_never_settled_stays_counted(store):
    calls = [CountedCall(store), CountedCall(store)]
    assert [sum(call.charge() for _ in range(12)) for call in calls] == [9, 1]


def test_accepted_answers_do_not_use_up_the_ten(store):
    attempt = miss(store, 9)
    assert all(attempt.answer(accepted=True) for _ in range(3))
    assert not store.attempts.standing("1").locked


def test_the_lock_doubles_until_a_call_is_verified(store, clock):
    assert all(wrong_call(store) for _ in range(5))
    for minutes in (15, 30, 60):
        clock.now += minutes * MINUTE - 1
        assert not wrong_call(store)
        clock.now += 1
        assert [wrong_call(store), wrong_call(store)] == [True, False]
    clock.now += 120 * MINUTE
    verified_call(store)
    assert sum(wrong_call(store) for _ in range(6)) == 5
    assert store.attempts.standing("123456").locked_until == clock.now + 15 * MINUTE


def test_the_owner_has_three_tries_after_a_lock_by_answers(store, clock):
    attempt = miss(store, 10)
    clock.now += 15 * MINUTE
    assert not attempt.answer()
    later = CountedCall(store, "1")
    assert sum(later.answer() for _ in range(5)) == 3


def test_time_alone_clears_nothing(store, clock):
    assert all(wrong_call(store) for _ in range(4))
    clock.now += 1000 * 24 * 60 * MINUTE
    store.housekeep()
    assert [wrong_call(store), wrong_call(store)] == [True, False]


def test_the_fifth_call_can_still_be_verified(store):
    assert all(wrong_call(store) for _ in range(4))
    verified_call(store)
    assert store.attempts.standing("123456").calls_left == 5


def test_a_call_that_outlives_a_clearing_is_counted_again(store):
    waiting = CountedCall(store)
    waiting.answer()
    verified_call(store)
    waiting.answer()
    assert store.attempts.standing("123456").calls_left == 4


def test_only_a_verified_call_changes_the_draw_and_nothing_the_decoy(store):
    def standing():
        return store.attempts.standings(["123456"], "bank")[0]

    before = standing()
    assert not store.attempts.unlock("123456")
    assert all(wrong_call(store) for _ in range(5))
    assert store.attempts.unlock("123456")
    assert standing() == before
    verified_call(store)
    after = standing()
    assert after.draw_seed != before.draw_seed
    assert after.decoy_seed == before.decoy_seed != store.attempts.standing("654321").decoy_seed


def test_an_unknown_account_costs_the_same_statements_and_locks_alike(store):
    store.profiles.put("111111", {"zip": "12345"})
    statements = []

    def note(_connection, _cursor, statement, *_):
        statements.append(statement)

    def trace(account, known):
        statements.clear()
        store.profiles.get(account)
        store.profiles.model_for(account)
        store.attempts.standing(account)
        return [wrong_call(store, account, known) for _ in range(6)], list(statements)

    event.listen(Engine, "before_cursor_execute", note)
    try:
        assert trace("111111", known=True) == trace("222222", known=False)
    finally:
        event.remove(Engine, "before_cursor_execute", note)


@pytest.mark.parametrize(("known", "accepted"), [(False, [True]), (True, []), (True, [False])])
def test_an_unknown_or_uncounted_call_is_never_verified(open_store, known, accepted):
    call = CountedCall(open_store(), known=known)
    assert all(map(call.answer, accepted))
    with pytest.raises(StoreError):
        call.end("verified")


def test_a_killed_server_costs_a_try_only_if_an_answer_may_have_failed(store, open_store, clock):
    owner, guesser, unsettled = (CountedCall(store, account) for account in "123")
    assert all(call.answer(accepted=True) for call in (owner, guesser, unsettled))
    assert guesser.answer()
    assert unsettled.charge()
    clock.now += 10 * MINUTE
    open_store().housekeep()
    assert [store.attempts.standing(account).calls_left for account in "123"] == [5, 4, 4]


def test_an_ended_call_can_score_nothing(store):
    call = CountedCall(store)
    call.end("error")
    with pytest.raises(StoreError, match="not live"):
        call.charge()


def test_parallel_calls_from_one_number_fail_on_no_more_than_its_limit(store, open_store):
    servers = [store, open_store()]

    def call(index):
        server = servers[index % 2]
        guess = Guess("zip", (f"60{index}",), number=LimitedNumber("+14155550177", accounts=3))
        return server.attempts.charge(CountedCall(server).id, guess).number_limited

    assert together(8, call).count(False) == 3


def test_only_the_oldest_unknown_accounts_are_forgotten(store, clock):
    for account in "1234":
        clock.now += 1
        wrong_call(store, account, known=account == "1")
    store.attempts.forget_strangers(keep=2)
    assert [store.attempts.standing(account).calls_left for account in "1234"] == [4, 5, 4, 4]
