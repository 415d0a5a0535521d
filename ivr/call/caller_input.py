"""A caller's speech and keys, as every part of turn-taking waits for them and reads them."""

from collections.abc import Callable

from ivr.answers.kind import Kind
from ivr.call import jobs
from ivr.call.clock import FrameClock, Frames
from ivr.call.jobs import Utterance
from ivr.call.keys import KeyBuffer
from ivr.call.speech_detector import SpeechDetector
from ivr.call.workers import SpeechPool
from ivr.speech.hearing import Hearing


class KeyPressed(Exception):
    """A caller who reaches for the keypad has given up speaking."""


class CallerInput:
    """One call's incoming speech and keys."""

    def __init__(self, clock: FrameClock, pool: SpeechPool) -> None:
        self.clock, self.pool = clock, pool
        self.with_voice = False  # Whether utterances are to carry a sample of the voice.
        self.detector = SpeechDetector(clock)
        self.keys = KeyBuffer(clock)

    async def until(self, condition: Callable[[], bool]) -> None:
        """Raises KeyPressed if the caller starts to key first."""
        keys = self.keys
        await self.clock.until(lambda: keys.in_use() or condition())
        if keys.in_use():
            raise KeyPressed

    async def until_pause(self, length: Frames, latest: Frames) -> bool:
        """Waits for this much silence. False if the time `latest` came first."""
        await self.until(lambda: self.detector.quiet_for >= length or self.clock.now >= latest)
        return self.detector.quiet_for >= length

    async def recognise(
        self,
        start: Frames,
        end: Frames,
        kind: Kind,
        earlier: Hearing | None = None,
        *,
        after_answer: bool = False,
    ) -> Utterance | None:
        """Reads the audio between two frames, after any earlier stretches. None if no words."""
        audio = self.detector.audio(start, end)
        return await self.pool.run(jobs.listen, audio, kind, earlier, self.with_voice, after_answer)
