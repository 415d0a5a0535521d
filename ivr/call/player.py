"""Plays a call's prompts on its line, and can go on with those that were interrupted."""

from collections.abc import Sequence

from ivr.audio import FRAME_SAMPLES
from ivr.call.clock import FrameClock, Frames, frames
from ivr.call.line import Line
from ivr.call.prompts import Clip, Prompts
from ivr.dialogue.parts import Prompt

_OPENING = frames(1.3)  # Outlasts the wait for a correction, and is too short to state an outcome.
_HICCUP = frames(0.4)  # After a longer break, a prompt starts again.


class PromptPlayer:
    def __init__(self, line: Line, prompts: Prompts, clock: FrameClock) -> None:
        self._line, self._prompts, self._clock = line, prompts, clock
        self._clips: list[Clip] = []
        self._clips_began: Frames = 0
        self._early: tuple[Prompt, ...] = ()
        self._withheld: list[Clip] = []
        self.began: Frames = 0  # When the present prompts first started.
        self.stopped = False  # Whether they were interrupted.

    @property
    def playing(self) -> bool:
        return self._line.playing

    def play(self, prompts: Sequence[Prompt]) -> None:
        """Replaces what is playing, unless these prompts were started early and still run."""
        early, self._early = self._early, ()
        withheld, self._withheld = self._withheld, []
        broke_off = withheld and self._clock.now > self.began + _OPENING + _HICCUP
        if not early or tuple(prompts[: len(early)]) != early or broke_off:
            self.began = self._clock.now
            self._restart(self._prompts.clips(prompts))
            return
        self._clips = self._prompts.clips(prompts)
        self._queue(withheld + self._clips[len(self._prompts.clips(early)) :])

    def play_early(self, prompts: Sequence[Prompt], *, only_opening: bool) -> None:
        """Starts prompts that `play` will confirm, or replace.

        An outcome that is not on record yet gets `only_opening`, and a line with its own voice
        gets none of its words.
        """
        clips = self._prompts.clips(prompts)
        self._early, self._withheld, self.began = tuple(prompts), [], self._clock.now
        if only_opening and clips:
            (audio, text), cut = clips[0], _OPENING * FRAME_SAMPLES
            clips, self._withheld = [(audio[:cut], "")], [(audio[cut:], text), *clips[1:]]
        self._restart(clips)

    def stop(self) -> None:
        """Keeps the prompt that was playing, and those after it, for `resume`."""
        if not self.playing:
            return
        self._line.stop_playing()
        played = (self._clock.now - self._clips_began) * FRAME_SAMPLES
        while len(self._clips) > 1 and played >= len(self._clips[0][0]):
            played -= len(self._clips.pop(0)[0])
        self._early, self.stopped = (), True

    def resume(self) -> None:
        self._restart(self._clips)

    def _restart(self, clips: list[Clip]) -> None:
        self._line.stop_playing()
        self._clips, self._clips_began, self.stopped = clips, self._clock.now, False
        self._queue(clips)

    def _queue(self, clips: list[Clip]) -> None:
        for audio, text in clips:
            self._line.play(audio, text)
