"""One recording against a value that the request supplies. No stored value is ever used here."""

from typing import TYPE_CHECKING, Annotated, Any

from fastapi import APIRouter, File, UploadFile
from pydantic import ConfigDict, Field, create_model

from ivr.answers.kind import FormatKey
from ivr.answers.kinds import FORMAT_KEYS, KINDS
from ivr.answers.locales import Locale
from ivr.audio import Channel
from ivr.speech.verdict import Decision, Level
from ivr.store.profiles import MAX_VALUE_LENGTH
from ivr.web import jobs
from ivr.web.backend import TheBackend
from ivr.web.gate import needs
from ivr.web.scopes import Scope
from ivr.web.views import View

router = APIRouter(tags=["answers"], dependencies=needs(Scope.VERIFY))


def _form_field(key: FormatKey) -> Any:
    """A number with a fraction comes as text, so that it may have its currency sign."""
    text = Annotated[str, Field(max_length=200)]
    item: Any = key.type if key.type in (int, bool) else text
    if key.many:
        return list[item], Field([], max_length=100, description=key.help)
    return item, Field(key.type() if item is not text else "", description=key.help)


if TYPE_CHECKING:  # mypy cannot follow a class that is made at run time.
    _Format = View
else:
    _fields = {name: _form_field(key) for name, key in FORMAT_KEYS.items()}
    _Format = create_model("Format", __base__=View, **_fields)


class Claim(_Format):
    model_config = ConfigDict(extra="forbid")

    audio: UploadFile
    """WAV, FLAC, Ogg, MP3, WebM, M4A, .ulaw, .alaw, .sln or .gsm, of at most 384 kHz and 60 s."""
    channel: Channel | None = None
    """The caller's side of a recording whose channels differ."""
    kind: str = Field(max_length=32, json_schema_extra={"enum": list(KINDS)})
    expected: str = Field(max_length=MAX_VALUE_LENGTH)
    locale: Locale = "en-US"
    level: Level = Level.STANDARD


class Phone(View):
    word: str
    phone: str
    start: float
    end: float
    score: float
    """The log-likelihood ratio of the phone against those that sound like it."""


class Verdict(View):
    decision: Decision
    score: float
    """Calibrated log-odds that the expected value was said."""
    phones: list[Phone]


@router.post("/verify")
async def verify(backend: TheBackend, claim: Annotated[Claim, File()]) -> Verdict:
    """Nothing is counted or recorded, so limiting a caller's tries is up to you."""
    backend.check_room()
    format = claim.model_dump(exclude={"audio", "channel", "kind", "expected", "level"})
    given = {key: value for key, value in format.items() if value}
    recording = await jobs.Recording.of(claim.audio, claim.channel)
    job = (jobs.verify_claim, recording, claim.kind, given, claim.expected, claim.level)
    return Verdict.model_validate(await backend.decode(*job))
