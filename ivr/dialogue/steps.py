"""The places where a caller is asked for something: the account, and each question."""

from functools import cached_property
from typing import TYPE_CHECKING, Annotated, Any, Literal, Self

from pydantic import AfterValidator, Field, create_model, model_validator
from pydantic.json_schema import SkipJsonSchema

from ivr.answers.any_of import MAX_VALUES, AnyOf
from ivr.answers.characters import MAX_CHARACTERS, Characters
from ivr.answers.kind import FormatKey, InvalidFormat, Kind
from ivr.answers.kinds import FORMAT_KEYS, make_kind
from ivr.answers.locales import Locale
from ivr.answers.yes_no import PlainYesNo
from ivr.dialogue.parts import (
    KindName,
    OneOrMore,
    Prompt,
    Scalar,
    Section,
    Timeouts,
    Url,
    Variable,
    Word,
)
from ivr.speech.verdict import Level
from ivr.tables import column_name

MAX_TRIES = 3


def _field(name: str) -> str:
    if not column_name(name):
        raise ValueError("expected the name of a column of the profiles, such as birth_date")
    return column_name(name)


FieldName = Annotated[str, Field(max_length=64), AfterValidator(_field)]
Tries = Annotated[int, Field(ge=1, le=MAX_TRIES)]


def _format_field(key: FormatKey) -> Any:
    item: Any = {int: Annotated[int, Field(ge=1)], str: Scalar}.get(key.type, key.type)
    return (OneOrMore[item] if key.many else item) | None, Field(None, description=key.help)


if TYPE_CHECKING:  # mypy cannot follow a class that is made at run time.
    _Format = Section
else:
    _fields = {name: _format_field(key) for name, key in FORMAT_KEYS.items()}
    _Format = create_model("Format", __base__=Section, **_fields)


class Step(_Format):
    """Something that the caller is asked. It has the format keys of every kind."""

    kind_name: KindName = Field(alias="kind")
    """The kind of answer."""
    prompt: Prompt
    """The question."""
    retry: OneOrMore[Prompt] = Field(default=(), max_length=MAX_TRIES - 1)
    """The question as it is put on the second try, and on the third."""
    help: Prompt | None = None
    """Said when the caller asks for help."""
    input: OneOrMore[Word[Literal["speech", "keys"]]] = Field(
        default=("speech", "keys"), min_length=1
    )
    """How the caller may answer."""
    level: Word[Level] = Level.STANDARD
    """How sure the verifier must be. The default is the dialogue's."""
    tries: Tries = MAX_TRIES
    """How often a silent or unclear caller is asked. The default is the dialogue's."""
    timeouts: Timeouts = Timeouts()
    """Those that are left out are the dialogue's."""
    locale: SkipJsonSchema[Locale] = "en-US"

    @cached_property
    def kind(self) -> Kind:
        return self._make_kind()

    @property
    def takes_speech(self) -> bool:
        return "speech" in self.input

    @property
    def takes_keys(self) -> bool:
        return "keys" in self.input and self.kind.key_lengths() is not None

    def _make_kind(self) -> Kind:
        given = {key: getattr(self, key) for key in FORMAT_KEYS}
        format = {key: value for key, value in given.items() if value is not None}
        return make_kind(self.kind_name, self.locale, **format)

    @model_validator(mode="after")
    def _can_be_answered(self) -> Self:
        try:
            kind = self._make_kind()  # Not `kind`, which would keep it before the locale is known.
        except InvalidFormat as error:
            raise ValueError(str(error)) from error
        if not self.takes_speech and kind.key_lengths() is None:
            raise ValueError(f"a {self.kind_name} cannot be keyed: add speech to its input")
        return self


class Consent(Step):
    """A request that only a plain yes, or its key, can grant."""

    def _make_kind(self) -> Kind:
        return PlainYesNo(locale=self.locale)


class Send(Section):
    """Makes a question's answer a one-time code, which your own system sends to the owner."""

    shorthand = "url"

    url: Url
    """Receives each code by POST, with its account."""
    token_env: Variable | None = None
    """The environment variable that holds a bearer token."""
    expires: float = Field(default=300, ge=1, le=600)
    """For how many seconds a code is good."""


class Question(Step):
    """One thing that the caller must know."""

    field: FieldName
    """The column of the profiles that holds the answer."""
    guess_chance: Annotated[float, Field(gt=0, lt=1)] | None = None
    """How often a stranger would get it right, if you know better than the kind's estimate."""
    any_of: Annotated[int, Field(ge=2, le=MAX_VALUES)] | None = None
    """How many right values the field may hold, with ; between them. Any one of them passes."""
    characters: Annotated[int, Field(ge=1, le=MAX_CHARACTERS)] | None = None
    """Asks for this many positions of a memorable word or a PIN, and not for all of it."""
    send: Send | None = None

    @cached_property
    def stored_kind(self) -> Kind:
        """The kind of the profile's value. `kind` is that of the caller's answer."""
        return self._make_stored_kind()

    @property
    def picked(self) -> Characters | None:
        return self.kind if isinstance(self.kind, Characters) else None

    def _make_kind(self) -> Kind:
        if self.characters and self.any_of:
            raise InvalidFormat("characters are picked from one value: leave any_of out")
        kind = self._make_stored_kind()
        return Characters.of(kind, self.characters) if self.characters else kind

    def _make_stored_kind(self) -> Kind:
        kind = super()._make_kind()
        return AnyOf(inner=kind, count=self.any_of) if self.any_of else kind
