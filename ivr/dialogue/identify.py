"""Finds out which account a call is about. Nothing here proves who is calling."""

from collections.abc import Mapping

from ivr.answers.kind import InvalidValue, Kind
from ivr.answers.text import on_keys
from ivr.dialogue import wording
from ivr.dialogue.actions import Read, Verify
from ivr.dialogue.definition import Dialogue
from ivr.dialogue.events import Judged, Keyed, Spoke, Transcribed
from ivr.dialogue.identification import SearchField
from ivr.dialogue.number_limit import is_withheld
from ivr.dialogue.policies import Ending, TryResult
from ivr.dialogue.turns import YES, Asking, Flow, Prompter, Stop, expect
from ivr.speech.verdict import Decision
from ivr.store.queries import ByAccount, ByKeys, ByNumber, BySearch, Query
from ivr.store.records import Outcome

_NOT_IDENTIFIED = Ending(Outcome.INCONCLUSIVE, "not_identified")


def identify(
    dialogue: Dialogue, prompter: Prompter, number: str, headers: Mapping[str, str], account: str
) -> Flow[Query]:
    """`account` is the one that whoever started the call has named, if any."""
    step, kind = dialogue.identify, dialogue.account_kind
    if account:
        named = _parsed(kind, account)
        if named is None and dialogue.lookup:
            # A CRM may take 0123456 for 123456, and each spelling would have a count of its own.
            raise Stop(_NOT_IDENTIFIED)
        return ByAccount(named or account)
    if step.header and (named := _parsed(kind, headers.get(step.header.lower()))):
        return ByAccount(named)
    # We ask before we look, or the next prompt would tell whose numbers are on file.
    offer = None if is_withheld(number) else step.calling_number
    if (
        offer
        and (yield from prompter.yes_or_no("this_number", dialogue.wording.this_number)) in YES
    ):
        return ByNumber(offer, number, dialogue.locale)
    if query := (yield from ask_for_account(dialogue, prompter)):
        return query
    raise Stop(_NOT_IDENTIFIED)


def ask_for_account(dialogue: Dialogue, prompter: Prompter) -> Flow[Query | None]:
    """By its number, or else by the search fields. None if the caller gave neither."""
    account, letters_keyed = "", False
    for name, step in dialogue.identify.account_steps.items():
        part = yield from _ask_part(dialogue, prompter, Asking(name, step))
        if isinstance(part, TryResult):
            # A caller who could have spoken and stayed silent has probably gone.
            gone = part is TryResult.SILENCE and step.takes_speech
            query = None if gone else (yield from _search(dialogue, prompter))
            prompter.lead_with()
            return query
        account += part.keys if isinstance(part, Keyed) else part
        letters_keyed |= isinstance(part, Keyed) and step.kind_name == "code"
    return ByKeys(on_keys(account)) if letters_keyed else ByAccount(account)


def _ask_part(
    dialogue: Dialogue, prompter: Prompter, asking: Asking
) -> Flow[str | Keyed | TryResult]:
    """What was said and confirmed, or keyed, or else how the last try went."""
    step, words = asking.step, dialogue.wording
    for tries in range(step.tries):
        reply = yield from prompter.take(asking, tries)
        if isinstance(reply, Keyed) or reply is TryResult.DONT_KNOW:
            return reply
        said = (yield from _read(step.kind)) if isinstance(reply, Spoke) else None
        if said is None:
            prompter.apologise(reply)
            continue
        read_back = (words.i_heard, *wording.digits(dialogue, said))
        if (yield from prompter.yes_or_no("read_back", words.is_that_right, read_back)) in YES:
            return said
        prompter.lead_with(words.again)
    return reply if isinstance(reply, TryResult) else TryResult.UNCLEAR


def _search(dialogue: Dialogue, prompter: Prompter) -> Flow[Query | None]:
    values = {}
    prompter.lead_with(dialogue.wording.another_way)
    for step in dialogue.identify.search:
        if (value := (yield from _ask_search_field(prompter, step))) is None:
            return None
        values[step.field] = value
    return BySearch(values) if values else None


def _ask_search_field(prompter: Prompter, step: SearchField) -> Flow[str | None]:
    """These values are personal, so they are not read back. A doubtful reading is asked again."""
    asking = Asking(step.field, step)
    for tries in range(step.tries):
        reply = yield from prompter.take(asking, tries)
        if reply is TryResult.DONT_KNOW:
            break
        if isinstance(reply, Keyed) and (value := _parsed(step.kind, reply.keys)):
            return value
        if isinstance(reply, Spoke) and (value := (yield from _read(step.kind))):
            judged = yield from expect(Verify(step.kind, value, step.level), Judged)
            if judged.decision is Decision.ACCEPT:
                return value
        prompter.apologise(reply)
    return None


def _read(kind: Kind) -> Flow[str | None]:
    return _parsed(kind, (yield from expect(Read(kind), Transcribed)).digits)


def _parsed(kind: Kind, text: str | None) -> str | None:
    try:
        return kind.parse(text) if text else None
    except InvalidValue:
        return None
