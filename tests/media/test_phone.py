import asyncio

import pytest

from ivr.telephony.phone import CallRefused, DialError, Ending, Phone
from ivr.telephony.settings import Credentials
from tests.media.wire import Recorder
from tests.telephony.exchange import Exchange, wait_until

LOGIN = Credentials("tester", "correct horse")


@pytest.fixture
def exchange():
    exchange = Exchange(credentials=LOGIN)
    exchange.uri = "sip:hotline@{}:{}".format(*exchange.address)
    yield exchange
    exchange.close()


def with_phone(use):
    async def run():
        async with Phone() as phone:
            return await use(phone)

    return asyncio.run(asyncio.wait_for(run(), 60))


def test_many_calls_at_once_each_learn_their_own_outcome(exchange):
    async def call(phone, number):
        srtp = "required" if number % 3 else "off"
        placed = await phone.dial(exchange.uri, Recorder(), credentials=LOGIN, srtp=srtp)
        placed.press("42#" if number % 2 else "43#")
        return await placed.ended()

    endings = with_phone(lambda phone: asyncio.gather(*(call(phone, n) for n in range(40))))
    outcomes = ["rejected", "verified"] * 20
    assert endings == [Ending(outcome, None, None, False) for outcome in outcomes]


def test_leaving_hangs_up(exchange):
    call = with_phone(lambda phone: phone.dial(exchange.uri, Recorder(), credentials=LOGIN))
    assert call.ending == Ending(None, None, None, True)
    assert wait_until(lambda: exchange.desk().events) == ["hung up"]


def test_a_refusal_says_why_and_when_to_try_again(exchange):
    exchange.trouble = "starting"
    with pytest.raises(CallRefused, match=r"503 .*\(starting\)") as refused:
        with_phone(lambda phone: phone.dial(exchange.uri, Recorder(), credentials=LOGIN))
    assert (refused.value.status, refused.value.retry_after) == (503, 5)


@pytest.mark.parametrize("uri", ["hotline", "tel:5550100", "sip:hotline@127.0.0.1:99999"])
def test_a_bad_address_gets_an_example(uri):
    with pytest.raises(DialError, match="an address is like"):
        with_phone(lambda phone: phone.dial(uri, Recorder()))
