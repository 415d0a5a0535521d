"""The small values that a dialogue file is built from."""

import re
import unicodedata
from pathlib import Path
from typing import Annotated, Any, ClassVar, Self, TypeVar

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    ValidationInfo,
    WithJsonSchema,
    field_validator,
    model_validator,
)

from ivr.answers.kinds import KINDS
from ivr.dialogue.problems import one_of
from ivr.dialogue.urls import private_url

MAX_PROMPT_CHARACTERS = 1000

T = TypeVar("T")


class Section(BaseModel):
    """A mapping in the file. The docstrings of its keys become the JSON Schema's descriptions."""

    model_config = ConfigDict(
        frozen=True, extra="forbid", allow_inf_nan=False, use_attribute_docstrings=True
    )
    # A single value, written in place of the mapping, stands for this key.
    shorthand: ClassVar[str | None] = None

    @model_validator(mode="before")
    @classmethod
    def _expand(cls, written: Any) -> Any:
        return {cls.shorthand: written} if cls.shorthand and isinstance(written, str) else written

    def inheriting(self, **defaults: Any) -> Self:
        """A copy with these values for the keys that the file left out."""
        unset = {key: value for key, value in defaults.items() if key not in self.model_fields_set}
        return self.model_copy(update=unset)


def listed(written: Any) -> Any:
    return written if isinstance(written, list | tuple) else [written]


def plain_word(written: str) -> str:
    """One form for "Ask all", "ask-all" and "ask_all."."""
    return re.sub(r"[\s-]+", "_", unicodedata.normalize("NFKC", written).lower().strip(" ."))


def _word(written: Any) -> Any:
    return plain_word(written) if isinstance(written, str) else written


def _known_kind(name: str) -> str:
    if name not in KINDS:
        raise ValueError(f"'{name[:40]}' is not a kind: {one_of(name, KINDS)}")
    return name


def _target(text: str) -> str:
    if not re.fullmatch(
        r"(sips?|tel|queue):[\w.~%!*'()&=+$,;?/:@\[\]-]{1,250}", text, re.ASCII | re.I
    ):
        raise ValueError("expected an address such as sip:agents@pbx.example.com or tel:+15550100")
    scheme, _, rest = text.partition(":")
    return f"{scheme.lower()}:{rest}"


def _variable(text: str) -> str:
    if not re.fullmatch(r"[A-Z_][A-Z0-9_]*", text):
        raise ValueError("expected the name of an environment variable in capitals, not a secret")
    return text


OneOrMore = Annotated[tuple[T, ...], BeforeValidator(listed)]
Word = Annotated[T, BeforeValidator(_word)]
# Text that an editor may take for a number or a truth value.
Scalar = Annotated[str, WithJsonSchema({"type": ["string", "number", "boolean"]})]
KindName = Word[Annotated[str, AfterValidator(_known_kind), WithJsonSchema({"enum": list(KINDS)})]]
Target = Annotated[str, AfterValidator(_target)]
HeaderName = Annotated[str, Field(pattern=r"^[A-Za-z0-9-]+$", max_length=64)]
Url = Annotated[str, AfterValidator(private_url)]
Variable = Annotated[str, AfterValidator(_variable)]


class Prompt(Section):
    """Words to synthesise, or a recording to play in their place."""

    shorthand = "text"
    private: ClassVar[bool] = False

    text: str = Field(default="", max_length=MAX_PROMPT_CHARACTERS)
    """What is said. Beside a recording it is only shown."""
    audio: Path | None = None
    """A recording, relative to the dialogue file."""

    @field_validator("audio")
    @classmethod
    def _find(cls, audio: Path | None, info: ValidationInfo) -> Path | None:
        if audio is None or not info.context:
            return audio
        path: Path = info.context["folder"] / audio
        if not path.is_file():
            raise ValueError(f"there is no file {path}: give its path from the dialogue's folder")
        return path.resolve()

    @model_validator(mode="after")
    def _says_something(self) -> Self:
        if self.audio is None and not any(character.isalnum() for character in self.text):
            raise ValueError("has nothing to say: give words, or {audio: FILE}")
        return self


class Digit(Prompt):
    """One digit of an account number or a challenge, which must stay out of logs."""

    private = True


class Letter(Prompt):
    """One letter of an account number."""

    private = True


class Timeouts(Section):
    """In seconds."""

    start: float = Field(default=5.0, ge=1, le=60)
    """From the end of the prompt to the first word or key."""
    pause: float = Field(default=2.5, ge=0.5, le=10)
    """Silence inside a spoken answer whose format is not yet complete."""
    key: float = Field(default=3.0, ge=0.5, le=30)
    """Between two keys."""
    answer: float = Field(default=30.0, ge=2, le=55)
    """For the whole of a spoken answer."""
