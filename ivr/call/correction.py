"""Listens for a caller who takes back an answer that has just been scored."""

from ivr.answers.commands import Command
from ivr.call.barge_in import FIRST_PEEK, SHORT_PAUSE, SpokenAnswer
from ivr.call.caller_input import CallerInput
from ivr.call.clock import Frames, frames
from ivr.call.jobs import Content, Utterance

_WINDOW = frames(1.25)  # A second after the answer, whose last sound is weak and may be missed.
_ONSET_DELAY = frames(0.3)  # How long it may take to be sure that a sound is speech.
_LEAST_WINDOW = frames(0.6)  # From the start of our reply, if that came late.
_LONGEST_LEAD_IN = frames(1.2)  # A correction shows itself within this much speech.
_REACTION = frames(0.3)  # Nobody answers a question sooner after it starts.


async def hears_correction(
    caller: CallerInput, answer: SpokenAnswer, start: Frames, asks_next: bool
) -> bool:
    """Call it as the reply begins. Other speech is left with the detector, for the next turn.

    Only audio from `start` on is used. `asks_next` tells whether the reply is a question.
    """
    clock, detector = caller.clock, caller.detector
    replied = clock.now
    closes = max(answer.ended + _WINDOW, replied + _LEAST_WINDOW)
    await caller.until(lambda: detector.onset is not None or clock.now >= closes)
    if detector.hears_sound:
        await caller.until(lambda: detector.onset is not None or clock.now >= closes + _ONSET_DELAY)
    if (onset := detector.onset) is None:
        return False
    prompted = asks_next and onset > replied + _REACTION
    start, last_peek = max(detector.answer_start(), start), max(closes, onset + _LONGEST_LEAD_IN)
    peek_at = onset + FIRST_PEEK
    while True:
        paused = await caller.until_pause(SHORT_PAUSE, min(peek_at, last_peek))
        heard = await caller.recognise(start, clock.now, answer.listen.kind, after_answer=True)
        if heard and _corrects(heard, answer, prompted):
            return True
        if paused and not prompted:  # Such as after the "oh" of "oh, sorry".
            await caller.until(lambda: detector.quiet_for < SHORT_PAUSE or clock.now >= closes)
        if detector.quiet_for >= SHORT_PAUSE or clock.now >= last_peek:
            return False
        peek_at = clock.now + FIRST_PEEK


def _corrects(heard: Utterance, answer: SpokenAnswer, prompted: bool) -> bool:
    """`prompted` speech came late enough to be meant for the next question."""
    if heard.command:
        return heard.command is Command.CORRECTION or (
            heard.command is Command.HOLD_ON and not prompted
        )
    # A lone "no" may be the answer to the next question.
    if heard.opens_correction and not (prompted and heard.content is Content.TALK):
        return True
    if heard.backchannel or answer.listen.kind.open_vocabulary:
        return False
    # More words of the value change it too: "nineteen eighty ... five".
    if answer.utterance.content in (Content.SHORT_FORM, Content.ROUND_NUMBER):
        return heard.content is not Content.TALK and not (prompted and heard.value_words > 4)
    return not prompted and (heard.fills_format or heard.value_words > 1)
