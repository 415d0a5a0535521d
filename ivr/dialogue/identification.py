"""The `identify` section of a dialogue: the ways in which a caller's account is found."""

from functools import cached_property
from itertools import product
from typing import Any, Literal, Self

from pydantic import Field, model_validator

from ivr.answers.code import Code
from ivr.answers.kind import InvalidFormat, Kind
from ivr.answers.kinds import FORMAT_KEYS, make_kind
from ivr.dialogue import phrases
from ivr.dialogue.parts import HeaderName, Prompt, Word
from ivr.dialogue.steps import FieldName, Step

MAX_PARTS = 4
MAX_SEARCH_FIELDS = 5


class AccountPart(Step):
    """One piece of the account, such as a sort code. The account is its parts in a row."""

    field: FieldName
    """The column of the profiles that holds this part."""
    kind_name: Word[Literal["digits", "code"]] = Field(default="digits", alias="kind")
    """Digits, or a code with letters."""

    @property
    def patterns(self) -> tuple[str, ...]:
        if isinstance(self.kind, Code) and self.kind.patterns:
            return self.kind.patterns
        sign = "X" if self.kind_name == "code" else "9"
        return tuple(sign * length for length in self.kind.key_lengths() or ())


class SearchField(Step):
    """One of the values that find the account of a caller who does not know its number."""

    field: FieldName
    """The column of the profiles that holds the value."""
    kind_name: Word[Literal["digits", "code", "date"]] = Field(alias="kind")
    """The kind of value."""

    @property
    def takes_keys(self) -> bool:
        """Keyed letters would stand for too many values to search for."""
        return super().takes_keys and self.kind_name != "code"

    @model_validator(mode="after")
    def _can_be_given(self) -> Self:
        if self.kind_name == "code" and not self.takes_speech:
            raise ValueError("keyed letters cannot be searched for: add speech to its input")
        return self


class Identify(Step):
    """How the account is found. None of it counts as proof."""

    kind_name: Word[Literal["digits", "code"]] = Field(default="digits", alias="kind")
    """Digits, or a code for accounts with letters."""
    prompt: Prompt = phrases.ACCOUNT
    """Asks for the account number."""
    parts: tuple[AccountPart, ...] = Field(default=(), max_length=MAX_PARTS)
    """For an account that is asked for in pieces, each with its own prompt."""
    header: HeaderName | None = None
    """A SIP header that holds the account number. It is read from trusted peers only."""
    calling_number: FieldName | None = None
    """The profile's field that holds the number which its owner calls from."""
    search: tuple[SearchField, ...] = Field(default=(), max_length=MAX_SEARCH_FIELDS)
    """What to ask a caller who does not know the account number."""

    @property
    def account_steps(self) -> dict[str, Step]:
        """What asks for the account, by the name of each step."""
        return {part.field: part for part in self.parts} or {"account": self}

    @property
    def steps(self) -> dict[str, Step]:
        return self.account_steps | {step.field: step for step in self.search}

    @cached_property
    def account_kind(self) -> Kind:
        return self._join_parts() if self.parts else self.kind

    def _join_parts(self) -> Kind:
        joined = ["".join(one) for one in product(*(part.patterns for part in self.parts))]
        if any(part.kind_name == "code" for part in self.parts):
            return make_kind("code", self.locale, pattern=joined)
        return make_kind("digits", self.locale, length=sorted(set(map(len, joined))))

    @model_validator(mode="after")
    def _parts_fit(self) -> Self:
        if not self.parts:
            return self
        own = {
            "kind_name": "kind",
            **{key: key for key in ("prompt", "retry", "help", *FORMAT_KEYS)},
        }
        for key in sorted(self.model_fields_set & own.keys()):
            raise ValueError(f"with 'parts', each part has its own '{own[key]}': move it there")
        for part in self.parts:
            lengths = set(map(len, part.patterns))
            if not lengths or (len(lengths) > 1 and part is not self.parts[-1]):
                raise ValueError(
                    f"give '{part.field}' a length or a pattern; only the last part's may vary"
                )
        try:
            self._join_parts()
        except InvalidFormat as error:
            raise ValueError(f"the parts together: {error}") from error
        return self

    def shared_with_steps(self) -> dict[str, Any]:
        """The keys that its parts and search fields inherit."""
        keys = ("locale", "level", "tries", "timeouts", "input")
        return {key: getattr(self, key) for key in keys}
