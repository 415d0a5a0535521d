"""A dialogue file as typed objects. `rules.py` checks how its parts fit together."""

import re
from collections.abc import Mapping
from typing import Annotated, Any, Literal, TypeVar

from pydantic import AfterValidator, BeforeValidator, Field, ValidationInfo, field_validator

from ivr.answers.kind import Kind
from ivr.answers.locales import Locale
from ivr.dialogue.identification import Identify
from ivr.dialogue.lookup.definition import Lookup
from ivr.dialogue.menu import Menu
from ivr.dialogue.parts import (
    HeaderName,
    OneOrMore,
    Prompt,
    Scalar,
    Section,
    Target,
    Timeouts,
    Url,
    Variable,
    Word,
)
from ivr.dialogue.phrases import Wording
from ivr.dialogue.steps import MAX_TRIES, Question, Step, Tries
from ivr.speech.verdict import Level

MAX_QUESTIONS = 50

AnyStep = TypeVar("AnyStep", bound=Step)


class Policy(Section):
    """Which questions are asked, and how their answers decide the call."""

    shorthand = "rule"

    rule: Word[Literal["first_failure", "ask_all", "k_of_n", "sequential"]] = "first_failure"
    """How the answers decide the call."""
    ask: Annotated[int, Field(ge=1)] | None = None
    """How many questions to ask; the others are spares. The default is all."""
    order: Word[Literal["fixed", "random"]] = "fixed"
    """As listed, or drawn for each account and kept until it is verified."""
    need: Annotated[int, Field(ge=1)] | None = None
    """For k_of_n: how many must be right."""
    verify_at: float = Field(default=10_000, gt=1)
    """For sequential: the odds for the owner at which the call is verified."""
    reject_at: float = Field(default=100, gt=1)
    """For sequential: the odds against the owner at which the call ends."""


class Closing(Section):
    """What ends a call."""

    shorthand = "say"

    say: Prompt | None = None
    """Replaces the standard words."""
    transfer: Target | None = None
    """Where the call goes next."""
    menu: Menu | None = None
    """Lets the caller pick where the call goes next."""


class Outcomes(Section):
    """What is said at each outcome, and where the call then goes."""

    verified: Closing = Closing()
    rejected: Closing = Closing()
    inconclusive: Closing = Closing()
    locked: Closing = Closing()
    error: Closing = Closing()


class ReturnTo(Section):
    """Lets a trusted SIP peer say where a call goes, such as back to the agent who sent it."""

    header: HeaderName
    """The SIP header that holds the address."""
    allowed: OneOrMore[Target] = Field(min_length=1)
    """The addresses that it may hold. Any other is ignored."""

    def target(self, headers: Mapping[str, str]) -> str | None:
        named = headers.get(self.header.lower(), "").strip().removeprefix("<").removesuffix(">")
        return named if named in self.allowed else None


class Speaker(Section):
    """Compares the caller's voice with a voiceprint that was made with their consent."""

    shorthand = "mode"

    mode: Word[Literal["off", "report", "require_both", "fused"]]
    """What the voice decides."""
    challenge: Annotated[int, Field(ge=4, le=10)] | None = None
    """How many random digits a caller with a voiceprint must say back."""
    keep_days: int = Field(default=365, ge=8, le=1095)
    """How long a voiceprint lasts."""


class Webhook(Section):
    """Receives the outcome of every call."""

    shorthand = "url"

    url: Url
    secret_env: Variable = "IVR_WEBHOOK_SECRET"
    """The environment variable that holds the signing secret."""


def _phone_number(written: str) -> str:
    if not re.fullmatch(r"\+?\d{3,20}", re.sub(r"[\s().-]", "", written)):
        raise ValueError("expected a phone number")
    return written


class NumberLimit(Section):
    """Keeps one calling number from guessing at, or locking, many accounts."""

    shorthand = "accounts"

    accounts: Annotated[int, Field(ge=1, le=1000)] | Word[Literal["off"]] = 5
    """On how many different accounts a number may fail in an hour."""
    exempt: OneOrMore[Annotated[Scalar, AfterValidator(_phone_number)]] = ()
    """Numbers that many callers share, such as switchboards."""


def _locale(written: Any) -> Any:
    found = re.fullmatch(r"(\w\w)[-_ ](\w\w)", written) if isinstance(written, str) else None
    return f"{found[1].lower()}-{found[2].upper()}" if found else written


def _dialled(written: str) -> str:
    number = re.sub(r"[\s().-]", "", written) if re.fullmatch(r"[\d\s().+-]+", written) else written
    if not re.fullmatch(r"\+?[\w.-]{1,64}", number, re.ASCII):
        raise ValueError("expected a phone number, or the user part of a SIP address")
    return number


class Dialogue(Section):
    """A hotline that verifies its callers."""

    name: str = Field(min_length=1, max_length=64)
    """Names the hotline in call records."""
    locale: Annotated[Locale, BeforeValidator(_locale)] = "en-US"
    """Decides the order of dates and the usual wordings."""
    numbers: OneOrMore[Annotated[Scalar, AfterValidator(_dialled)]] = ()
    """The dialled numbers that reach this dialogue. Without them it takes every other call."""
    voice: str = Field(default="en_US-ljspeech-medium", pattern=r"^[\w-]+$")
    """The Piper voice of the prompts."""
    greeting: Prompt | None = None
    """Said once, before the first question."""
    level: Word[Level] = Level.STANDARD
    """How sure the verifier must be."""
    tries: Tries = MAX_TRIES
    """How often a silent or unclear caller is asked."""
    timeouts: Timeouts = Timeouts()
    menu: Menu | None = None
    """Comes before identification."""
    identify: Identify
    questions: tuple[Question, ...] = Field(min_length=1, max_length=MAX_QUESTIONS)
    policy: Policy = Policy()
    number_limit: NumberLimit = NumberLimit()
    outcomes: Outcomes = Outcomes()
    agent: Target | None = None
    """Where callers go who ask for a person or are not verified."""
    fallback: Target | None = None
    """A second place to try if a transfer fails."""
    return_to: ReturnTo | None = None
    external_id: HeaderName | None = None
    """A SIP header that holds your own id for the call. It is read from trusted peers only."""
    speaker: Speaker | None = None
    lookup: Lookup | None = None
    webhook: Webhook | None = None
    wording: Wording = Wording()

    @field_validator("identify")
    @classmethod
    def _identify_inherits(cls, step: Identify, info: ValidationInfo) -> Identify:
        step = _inherit(step, info.data)
        shared = step.shared_with_steps()
        parts = tuple(_inherit(part, shared) for part in step.parts)
        search = tuple(_inherit(field, shared) for field in step.search)
        return step.model_copy(update={"parts": parts, "search": search})

    @field_validator("questions")
    @classmethod
    def _questions_inherit(
        cls, steps: tuple[Question, ...], info: ValidationInfo
    ) -> tuple[Question, ...]:
        return tuple(_inherit(step, info.data) for step in steps)

    @field_validator("speaker")
    @classmethod
    def _off_is_absent(cls, speaker: Speaker | None) -> Speaker | None:
        return None if speaker and speaker.mode == "off" else speaker

    @property
    def knowledge_questions(self) -> tuple[Question, ...]:
        """Those that the policy decides: all but a one-time code."""
        return tuple(question for question in self.questions if not question.send)

    @property
    def menus(self) -> dict[tuple[str, ...], Menu]:
        """By the keys that lead to each."""
        closings = {("outcomes", name, "menu"): closing.menu for name, closing in self.outcomes}
        return {place: menu for place, menu in ({("menu",): self.menu} | closings).items() if menu}

    @property
    def linked(self) -> list[str]:
        """The names of the dialogues that its menus lead to."""
        menus = self.menus.values()
        return [option.dialogue for menu in menus for option in menu.options if option.dialogue]

    @property
    def kinds(self) -> dict[str, Kind]:
        return {question.field: question.stored_kind for question in self.knowledge_questions}

    def can_ask(self, field: str, value: str) -> bool:
        """False for a value with fewer characters than its question picks."""
        picked = next(one.picked for one in self.questions if one.field == field)
        return picked is None or picked.fits(value)

    @property
    def stored_kinds(self) -> dict[str, Kind]:
        """Without the fields that `lookup.fields` names."""
        fetched = self.lookup.fields if self.lookup else ()
        return {field: kind for field, kind in self.kinds.items() if field not in fetched}

    @property
    def fetched_fields(self) -> tuple[str, ...]:
        """The questions' fields that come from the look-up."""
        return (self.lookup.fields or tuple(self.kinds)) if self.lookup else ()

    @property
    def search_kinds(self) -> dict[str, Kind]:
        return {step.field: step.kind for step in self.identify.search}

    @property
    def searches_store(self) -> bool:
        return bool(self.search_kinds) and not (self.lookup and self.lookup.by_search)

    @property
    def accounts_have_letters(self) -> bool:
        return self.account_kind.name != "digits"

    @property
    def account_kind(self) -> Kind:
        return self.identify.account_kind

    @property
    def account_parts(self) -> dict[str, Kind]:
        """The fields that make up the account, in order, if it is asked for in parts."""
        return {part.field: part.kind for part in self.identify.parts}

    @property
    def steps(self) -> dict[str, Step]:
        """All that the file has the hotline ask, by the name of each step."""
        return self.identify.steps | {question.field: question for question in self.questions}

    @property
    def ask(self) -> int:
        """How many of the knowledge questions are asked."""
        count = len(self.knowledge_questions)
        return min(self.policy.ask or count, count)

    def closing(self, outcome: str) -> Closing:
        """With the agent as the transfer of any outcome but `verified` that has none."""
        closing: Closing = getattr(self.outcomes, outcome)
        if closing.transfer or outcome == "verified":
            return closing
        return closing.model_copy(update={"transfer": self.agent})


def _inherit(step: AnyStep, dialogue: dict[str, Any]) -> AnyStep:
    """Keys of the dialogue that were invalid are absent, and reported by themselves."""
    keys = ("locale", "level", "tries", "input")
    shared = {key: dialogue[key] for key in keys if key in dialogue}
    timeouts = step.timeouts.inheriting(**dict(dialogue.get("timeouts", ())))
    return step.inheriting(**shared).model_copy(update={"timeouts": timeouts})
