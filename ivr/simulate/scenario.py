"""A simulated caller, as written in YAML: what they do at each turn, and what should come of it."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import (
    AfterValidator,
    BeforeValidator,
    ConfigDict,
    Field,
    ValidationInfo,
    model_validator,
)

from ivr.answers.characters import characters_of
from ivr.answers.digits import say_digits
from ivr.answers.letters import say_with_example
from ivr.answers.text import on_keys
from ivr.dialogue.document import Document
from ivr.dialogue.loader import validate
from ivr.dialogue.lookup.definition import StatedReply
from ivr.dialogue.parts import MAX_PROMPT_CHARACTERS, OneOrMore, Section, Word
from ivr.dialogue.problems import DialogueError, one_of
from ivr.errors import IvrError
from ivr.speech.channel import Codec
from ivr.speech.downloads import VOICES
from ivr.store.records import Outcome

CALLER_VOICE = "en_US-john-medium"
MAX_TURNS = 200
MIN_SPEED, MAX_SPEED = 0.5, 2.0

NOISE_SLOPES = {"white": 0.0, "pink": 1.0, "brown": 2.0}

TurnResult = Literal[
    "accept", "reject", "unsure", "given", "silence",
    "repeat", "help", "agent", "dont_know", "correction", "hold_on", "send_again",
]  # fmt: skip


def _file(path: Path, info: ValidationInfo) -> Path:
    found: Path = (info.context or {}).get("folder", Path()) / path
    if not found.is_file():
        raise ValueError(f"there is no file {found}: give its path from the scenario's folder")
    return found.resolve()


def _replies(written: Any, info: ValidationInfo) -> Any:
    """A path stands for the replies in that file, which scenarios can then share."""
    return Document(_file(Path(written), info)).data if isinstance(written, str) else written


def _noise(name: str, info: ValidationInfo) -> str:
    if name.lower() in NOISE_SLOPES:
        return name.lower()
    if not Path(name).suffix:
        raise ValueError(f"{one_of(name, NOISE_SLOPES)}, or the path of a recording")
    return str(_file(Path(name), info))


def _voice(name: str) -> str:
    if name not in VOICES:
        raise ValueError(f"there is no such voice: {one_of(name, VOICES)}")
    return name


def _keys(written: str) -> str:
    keys = "".join(written.split())
    if not keys or keys.strip("0123456789*#"):
        raise ValueError("expected digits, * and #, in quotes")
    return keys


def _words(text: str) -> str:
    if not any(character.isalnum() for character in text):
        raise ValueError("has no words: for no answer, write `- silence`")
    return text


def _characters(text: str) -> str:
    if not characters_of(text):
        raise ValueError("expected the whole word or PIN")
    return characters_of(text)


def _exactly_one(section: Section, *keys: str) -> None:
    if sum(getattr(section, key) is not None for key in keys) != 1:
        raise ValueError(f"needs exactly one of {', '.join(keys)}")


File = Annotated[Path, AfterValidator(_file)]
Words = Annotated[str, Field(max_length=MAX_PROMPT_CHARACTERS), AfterValidator(_words)]


class Part(Section):
    """A piece of a spoken answer."""

    shorthand = "text"

    text: Words | None = None
    one_of: Annotated[tuple[Words, ...], Field(min_length=1, max_length=100)] | None = None
    audio: File | None = None
    pause: float | None = Field(default=None, gt=0, le=30)

    @model_validator(mode="after")
    def _is_one_thing(self) -> Self:
        _exactly_one(self, "text", "one_of", "audio", "pause")
        return self

    @property
    def words(self) -> str | None:
        """Of several wordings the first is said, unless `variety.vary` has picked another."""
        return self.one_of[0] if self.one_of else self.text


class Pick(Section):
    """A whole word or PIN, of which the caller gives the characters that the prompt asks for."""

    shorthand = "of"

    of: Annotated[str, Field(max_length=100), AfterValidator(_characters)]
    input: Word[Literal["speech", "keys"]] = "speech"


class ScriptedTurn(Section):
    shorthand = "do"

    say: Annotated[OneOrMore[Part], Field(min_length=1, max_length=50)] | None = None
    audio: File | None = None
    keys: Annotated[str, Field(max_length=200), AfterValidator(_keys)] | None = None
    pick: Pick | None = None
    do: Word[Literal["silence", "hang_up", "key_code", "say_code"]] | None = None
    to: Word[str] | None = None
    wait: float = Field(default=0, ge=0, le=60)
    barge_in: float | None = Field(default=None, ge=0, le=60)
    expect: Word[TurnResult] | None = None

    @model_validator(mode="after")
    def _is_one_thing(self) -> Self:
        _exactly_one(self, "say", "audio", "keys", "pick", "do")
        return self

    @property
    def speech(self) -> tuple[Part, ...]:
        if self.pick and self.pick.input == "speech":
            return tuple(
                Part(text=f"{say_digits(sign) if sign.isdecimal() else say_with_example(sign)},")
                for sign in self.pick.of
            )
        return (Part(audio=self.audio),) if self.audio else self.say or ()

    def picking(self, positions: Sequence[int]) -> Self:
        """This turn, with only those characters of its `pick` to say or key."""
        assert self.pick is not None
        signs = "".join(self.pick.of[(at - 1) % len(self.pick.of)] for at in positions)
        pick = self.pick.model_copy(update={"of": signs})
        keys = on_keys(signs) if pick.input == "keys" else None
        return self.model_copy(update={"pick": pick, "keys": keys})


class Echo(Section):
    shorthand = "delay"

    delay: float = Field(default=0.25, ge=0, le=2)
    level: float = Field(default=-12, ge=-60, le=0)


class Damage(Section):
    """What the line does to the caller's side."""

    noise: Annotated[str, BeforeValidator(str), AfterValidator(_noise)] | None = None
    snr: float = Field(default=15, ge=-10, le=60)
    codec: Word[Codec] | None = None
    loss: float = Field(default=0, ge=0, lt=1)
    echo: Echo | None = None


class Expectation(Section):
    shorthand = "outcome"

    outcome: Word[Outcome]
    reason: Word[str] | None = None
    transfer: str | None = None
    account: str | None = None


class Scenario(Section):
    model_config = ConfigDict(validate_by_name=True)

    name: str = "scenario"
    dialogue: File | None = None
    profiles: File | None = None
    voices: OneOrMore[Annotated[str, AfterValidator(_voice)]] = Field(
        default=(CALLER_VOICE,), alias="voice", min_length=1
    )
    speed: float = Field(default=1, ge=MIN_SPEED, le=MAX_SPEED)
    vary: bool = True
    number: str = ""
    headers: Mapping[str, str] = {}
    lookup: Annotated[OneOrMore[StatedReply], BeforeValidator(_replies)] | None = None
    line: Damage = Damage()
    agent: Word[Literal["answers", "busy"]] = "answers"
    turns: tuple[ScriptedTurn, ...] = Field(default=(), max_length=MAX_TURNS)
    expect: Expectation | None = None

    @property
    def voice(self) -> str:
        return self.voices[0]

    @property
    def sip_headers(self) -> dict[str, str]:
        """In lower case, and with hyphens where Python's keywords have underscores."""
        return {name.lower().replace("_", "-"): text for name, text in self.headers.items()}


def load_scenario(path: Path | str, **changes: Any) -> Scenario:
    """Raises an error with every problem and its line. `changes` replace keys of the file."""
    path = Path(path)
    document = Document(path)
    if not isinstance(document.data, dict):
        raise DialogueError([document.problem((), "expected a scenario with turns and expect")])
    if "questions" in document.data:
        raise DialogueError([document.problem((), "this is a dialogue: give one of its scenarios")])
    nearby = (folder / "dialogue.yaml" for folder in list(path.resolve().parents)[:2])
    defaults = {"name": path.stem, "dialogue": next(filter(Path.is_file, nearby), None)}
    document.data = defaults | document.data | changes
    scenario = validate(document, Scenario)
    if scenario.expect is None and "expect" not in changes:
        message = "the scenario has no 'expect': add its outcome, such as `expect: verified`"
        raise DialogueError([document.problem((), message)])
    return scenario


def find_scenarios(paths: Iterable[Path]) -> Iterator[Path]:
    """A folder stands for the YAML files in its `scenarios` folder, or else in itself."""
    for path in paths:
        folder = path / "scenarios" if (path / "scenarios").is_dir() else path
        files = [*folder.glob("*.yaml"), *folder.glob("*.yml")] if path.is_dir() else [path]
        if not files:
            raise IvrError(f"{folder} holds no scenario: no file ends in .yaml")
        yield from sorted(files)
