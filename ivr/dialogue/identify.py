"""Finds out which account a call is about. Nothing here proves who is calling."""

from collections.abc import Mapping

from ivr.answers.kind import InvalidValue
from ivr.dialogue import wording
from ivr.dialogue.actions import Read
from ivr.dialogue.definition import Dialogue
from ivr.dialogue.events import Keyed, Spoke, Transcribed
from ivr.dialogue.number_limit import is_withheld
from ivr.dialogue.policies import Ending, Heard
from ivr.dialogue.turns import YES, Asking, Flow, Stop, Turns, expect
from ivr.store.queries import ByAccount, ByNumber, Query
from ivr.store.records import Outcome

_NOT_IDENTIFIED = Ending(Outcome.INCONCLUSIVE, "not_identified")


def identify(
    dialogue: Dialogue, turns: Turns, number: str, headers: Mapping[str, str], account: str
) -> Flow[Query]:
    """`account` is the one that whoever started the call has named, if any."""
    step = dialogue.identify
    if account:
        return ByAccount(_account(dialogue, account) or account)
    if step.header and (named := _account(dialogue, headers.get(step.header.lower()))):
        return ByAccount(named)
    # We ask before we look, or the next prompt would tell whose numbers are on file.
    offer = None if is_withheld(number) else step.calling_number
    if offer and (yield from turns.yes_or_no("this_number", dialogue.wording.this_number)) in YES:
        return ByNumber(offer, number, dialogue.locale)
    return ByAccount((yield from _ask(dialogue, turns)))


def _ask(dialogue: Dialogue, turns: Turns) -> Flow[str]:
    step, words = dialogue.identify, dialogue.wording
    asking = Asking("account", step)
    for tries in range(step.tries):
        reply = yield from turns.take(asking, tries)
        if isinstance(reply, Keyed):
            return reply.keys
        if reply is Heard.DONT_KNOW:
            break
        account = None
        if isinstance(reply, Spoke):
            account = _account(dialogue, (yield from expect(Read(step.kind), Transcribed)).digits)
        if account is None:
            turns.apologise(reply)
            continue
        read_back = (words.i_heard, *wording.digits(dialogue, account))
        if (yield from turns.yes_or_no("read_back", words.is_that_right, read_back)) in YES:
            return account
        turns.lead_with(words.again)
    turns.lead_with()
    raise Stop(_NOT_IDENTIFIED)


def _account(dialogue: Dialogue, text: str | None) -> str | None:
    try:
        return dialogue.account_kind.parse(text) if text else None
    except InvalidValue:
        return None
