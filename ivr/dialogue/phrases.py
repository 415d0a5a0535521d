"""Everything a hotline says beyond its own questions. Callers wait through it, so it is short."""

from pydantic import Field

from ivr.answers.characters import LAST_POSITION
from ivr.answers.letters import LETTERS, say_with_example
from ivr.answers.numbers import SMALL, ordinal
from ivr.dialogue.parts import Digit, KindName, Letter, Prompt, Section

_DIGITS = tuple(Digit(text=word) for word in SMALL[:10])
_LETTERS = tuple(Letter(text=say_with_example(letter)) for letter in LETTERS)
POSITIONS = tuple(Prompt(text=f"the {ordinal(n)}") for n in range(1, LAST_POSITION + 1))


class Wording(Section):
    """Replaces the standard phrases."""

    silence: Prompt = Prompt(text="I didn't hear anything.")
    """Starts a re-ask after silence."""
    unclear: Prompt = Prompt(text="Sorry, I didn't catch that.")
    """Starts a re-ask after an unclear answer."""
    again: Prompt = Prompt(text="Let's try that again.")
    """Starts a re-ask after callers correct themselves or our read-back."""
    skip: Prompt = Prompt(text="Okay.")
    """Follows an "I don't know" from the caller."""
    take_your_time: Prompt = Prompt(text="Take your time.")
    """Follows a "hold on" from the caller."""
    sent_again: Prompt = Prompt(text="I have asked for it to be sent again.")
    """Answers a "send it again" at a one-time code."""
    no_more_sends: Prompt = Prompt(text="Sorry, I cannot send it again.")
    """Answers it after two repeats."""
    agent_tip: Prompt = Prompt(text="For an agent, press zero.")
    """Ends the help, if there is an agent."""
    no_agent: Prompt = Prompt(text="Sorry, there are no agents on this line.")
    """Answers a request for an agent, if there is none."""
    connecting: Prompt = Prompt(text="Please hold while I connect you.")
    """Comes before a transfer."""
    transfer_failed: Prompt = Prompt(text="Sorry, I could not connect you.")
    """Follows a transfer that failed."""
    trying_fallback: Prompt = Prompt(text="I will try another line.")
    """Comes before the transfer to the fallback."""
    call_again: Prompt = Prompt(text="Please call again later.")
    """Ends a call that no transfer could hand on."""
    this_number: Prompt = Prompt(text="Is this about the account for the phone you are using?")
    """Asks whether to find the account by the calling number."""
    another_way: Prompt = Prompt(text="Let's find your account another way.")
    """Comes before the search, and before the account number after the calling number failed."""
    i_heard: Prompt = Prompt(text="I heard")
    """Comes before the digits of a read-back."""
    is_that_right: Prompt = Prompt(text="Is that right?")
    """Comes after the digits of a read-back."""
    challenge: Prompt = Prompt(text="Please say these digits back to me.")
    """Comes before the digits of the voice challenge."""
    consent: Prompt = Prompt(
        text="May we keep a voiceprint from this call, to check your voice when you call again?"
    )
    """Asks for consent to a voiceprint."""
    digits: tuple[Digit, ...] = Field(default=_DIGITS, min_length=10, max_length=10)
    """Zero to nine, for read-backs and challenges."""
    letters: tuple[Letter, ...] = Field(default=_LETTERS, min_length=26, max_length=26)
    """A to Z, for read-backs."""
    positions: tuple[Prompt, ...] = Field(default=(), max_length=LAST_POSITION)
    """From "the first" on, for a question with `characters`. Those left out stay standard."""
    and_last: Prompt = Prompt(text="and")
    """Comes before the last of the positions."""
    say_hints: dict[KindName, Prompt] = Field(default_factory=dict)
    """For each kind of answer: how to say it. A re-ask adds this."""
    key_hints: dict[KindName, Prompt] = Field(default_factory=dict)
    """For each kind of answer: how to key or spell it. The last try adds this."""


OUTCOMES = {
    "verified": Prompt(text="Thank you. You are verified."),
    "rejected": Prompt(text="Sorry, we could not verify you."),
    "inconclusive": Prompt(text="Sorry, we could not complete the check."),
    "locked": Prompt(text="Sorry, this account is locked for now, after too many attempts."),
    "error": Prompt(text="Sorry, something went wrong on our side."),
}
ACCOUNT = Prompt(text="Please say or key in your account number.")

# The last try offers another way to answer.
KEYPAD_OFFER = Prompt(text="You can use your keypad.")
SPELLING_OFFER = Prompt(text="You can spell it, like T for Tommy.")
