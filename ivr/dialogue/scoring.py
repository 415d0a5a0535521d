"""Look up, count, compare, settle, conclude: the steps that calls and uploads both go through."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import zip_longest
from typing import Literal

from ivr.dialogue import one_time_code
from ivr.dialogue.actions import Charge, Claim, Compare, Conclude, CountMiss, LookUp, Settle
from ivr.dialogue.definition import Dialogue
from ivr.dialogue.events import Charged, Compared, Done, Found, Judged, Keyed, Match, Spoke, Voice
from ivr.dialogue.interview import Interview
from ivr.dialogue.policies import Ending
from ivr.dialogue.steps import Step
from ivr.dialogue.turns import Flow, Stop, expect
from ivr.speech.verdict import Decision
from ivr.store.attempts import Passed
from ivr.store.queries import Query
from ivr.store.records import Outcome

LOCKED = Ending(Outcome.LOCKED, "too_many_attempts")
NUMBER_LIMITED = Ending(Outcome.INCONCLUSIVE, "calling_number_limit")
CHALLENGE = "challenge"

VoiceUse = Literal["ignore", "add", "alone"]


def begin_leg(dialogue: Dialogue, query: Query, misses: int = 0) -> Flow[Interview]:
    found = yield from expect(LookUp(query), Found)
    if found.number_limited:
        raise Stop(NUMBER_LIMITED)
    if found.tell_lock == "now":
        raise Stop(LOCKED)
    return one_time_code.make_interview(dialogue, found, misses=misses)


def answer(dialogue: Dialogue, interview: Interview, reply: Spoke | Keyed) -> Flow[Decision]:
    """Scores an answer to the question in hand, and moves the interview on."""
    settlement = yield from answer_unsettled(dialogue, interview, reply)
    yield from expect(settlement, Done)
    if interview.ending:
        yield from count_mismatch(interview.doubted)
    return settlement.decision


def answer_unsettled(
    dialogue: Dialogue, interview: Interview, reply: Spoke | Keyed
) -> Flow[Settle]:
    """As `answer`, but it stays counted as failed until the returned action is carried out."""
    question, found = interview.question, interview.found
    assert question is not None
    yield from one_time_code.check_expiry(interview)
    voice: VoiceUse = "add" if dialogue.speaker else "ignore"
    judged, accepted = yield from score(
        found, question.field, question, reply, interview.values, interview.padding, voice
    )
    interview.record(judged, accepted)
    return Settle(question.field, judged.decision, tuple(accepted))


def score(
    found: Found,
    name: str,
    step: Step,
    reply: Spoke | Keyed,
    values: Mapping[str, str],
    padding: Sequence[str],
    voice: VoiceUse,
) -> Flow[tuple[Judged, dict[str, Voice | None]]]:
    """Returns the decision on the answer as a whole, and the accounts that accepted it. Settle it.

    It is tested only on the accounts that it could be counted against. Padding takes the place of
    the others, so that the time taken does not tell how many there were.
    """
    admission = (yield from expect(Charge(name, tuple(values)), Charged)).admission
    if admission.number_limited:
        raise Stop(NUMBER_LIMITED)
    if admission.locked and found.tell_lock != "never":
        raise Stop(LOCKED)
    claims = tuple(
        Claim(account, values.get(account, invented))
        for account, invented in zip_longest(admission.accounts, padding)
    )
    if isinstance(reply, Keyed):
        rights = [reply.keys in step.kind.keyed(claim.value) for claim in claims]
        judgements = tuple(Judged(Decision.ACCEPT if one else Decision.REJECT) for one in rights)
    else:
        compare = Compare(step.kind, claims, step.level, voice)
        judgements = (yield from expect(compare, Compared)).judgements
    accepting = {
        claim.account: judged
        for claim, judged in zip(claims, judgements, strict=True)
        if claim.account and judged.decision is Decision.ACCEPT
    }
    whole = next(iter(accepting.values()), None) or _not_accepted(judgements)
    spoken = isinstance(reply, Spoke)
    return whole, {account: one.voice if spoken else None for account, one in accepting.items()}


def _not_accepted(judgements: Sequence[Judged]) -> Judged:
    """All claims that are not accepted get one decision. Padding may be accepted by chance."""
    for judged in judgements:
        if judged.decision is not Decision.ACCEPT:
            return judged
    first = judgements[0]
    return replace(first, decision=Decision.REJECT if first.clear else Decision.UNSURE)


def count_mismatch(accounts: Sequence[str]) -> Flow[None]:
    """A voice that did not match counts like a missed answer, which only a match can clear."""
    if accounts:
        yield from expect(CountMiss(CHALLENGE, tuple(accounts)), Done)


def conclusion(ending: Ending, interview: Interview | None, voice: Voice | None = None) -> Conclude:
    """What to record for this ending. `voice` is None if the voice was not used."""
    if interview and ending.outcome is Outcome.VERIFIED:
        assert interview.owner is not None
        questions = interview.passed_questions
        if voice and voice.match is Match.MATCH:
            questions.add(CHALLENGE)
        passed = Passed(interview.owner.account, questions)
        return Conclude(ending.outcome, ending.reason, voice, passed)
    return Conclude(ending.outcome, ending.reason, voice)


def leg_ending(interview: Interview) -> Ending | None:
    """The interview's ending, as the caller is to hear it."""
    ending = interview.ending
    if ending and not interview.owner and interview.found.tell_lock == "on_failure":
        return LOCKED
    return ending
