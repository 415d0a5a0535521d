"""What uploads ask of a speech worker. Decoding the file is slow, so that happens there too."""

from __future__ import annotations

import io
from dataclasses import dataclass, field
from pathlib import PurePath
from typing import TYPE_CHECKING, Any

from ivr.answers.kind import InvalidValue, Kind
from ivr.answers.kinds import make_kind
from ivr.audio import HEADERLESS, AudioError, Channel, Pcm, read_audio
from ivr.call import jobs
from ivr.speech.verdict import Level, Verdict
from ivr.telephony.stream.audio_format import AudioFormat

if TYPE_CHECKING:  # The server needs no engine, and the workers no web framework.
    from fastapi import UploadFile

    from ivr.speech.engine import Engine


@dataclass(frozen=True)
class Recording:
    """An uploaded file."""

    data: bytes = field(repr=False)
    suffix: str = ""  # Of its name, which tells the coding of a file that has no header.
    channel: Channel | None = None
    raw_format: AudioFormat | None = None  # If the client has stated it.

    @classmethod
    async def of(
        cls, upload: UploadFile, channel: Channel | None, raw_format: AudioFormat | None = None
    ) -> Recording:
        suffix = PurePath(upload.filename or "").suffix.lower()
        return cls(await upload.read(), suffix if suffix in HEADERLESS else "", channel, raw_format)

    def decode(self) -> Pcm:
        if self.raw_format:
            return read_audio(self.raw_format.as_wav(self.data), "audio")
        return read_audio(io.BytesIO(self.data), f"audio{self.suffix}", self.channel)


def listen(
    engine: Engine, recording: Recording, kind: Kind, with_voice: bool
) -> jobs.Utterance | None:
    return jobs.listen(engine, recording.decode(), kind, None, with_voice)


def verify_claim(
    engine: Engine,
    recording: Recording,
    kind_name: str,
    format: dict[str, Any],
    text: str,
    level: Level,
) -> Verdict:
    kind = make_kind(kind_name, **format)
    try:
        value = kind.parse(text)
    except InvalidValue as error:
        raise InvalidValue(f"expected: {error}") from None
    hearing = engine.hear(recording.decode())
    if not len(hearing.chances):
        raise AudioError("audio: the recording is silent")
    return engine.verify(hearing, kind, value, level)
