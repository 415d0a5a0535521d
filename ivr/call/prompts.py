"""The audio of everything that a dialogue can say, made ready before the first call."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby

import numpy as np

from ivr.answers.reading_aloud import read_aloud
from ivr.audio import SAMPLE_RATE, AudioError, Pcm, read_audio, to_floats, to_pcm
from ivr.dialogue.definition import Dialogue
from ivr.dialogue.parts import Digit, Prompt
from ivr.dialogue.wording import all_prompts
from ivr.speech.voice import render_prompt, trim_silence

Clip = tuple[Pcm, str]  # Audio and its words. A gap has no words.

_GAP: Clip = (np.zeros(SAMPLE_RATE // 6, np.int16), "")
_DIGIT_SPEED = 1.5  # A voice drawls a word that stands alone.


class Prompts:
    """Numbers are joined from single digits, so nothing of a caller's is rendered or cached."""

    def __init__(self, dialogue: Dialogue) -> None:
        self._audio = {prompt: _render(prompt, dialogue) for prompt in all_prompts(dialogue)}

    def clips(self, prompts: Iterable[Prompt]) -> list[Clip]:
        clips: list[Clip] = []
        for group in _groups(prompts):
            clips += [_GAP, *((self._audio[prompt], prompt.text) for prompt in group)]
        return clips[1:]

    def audio(self, prompts: Iterable[Prompt]) -> list[Pcm]:
        return [audio for audio, _ in self.clips(prompts)]


def _groups(prompts: Iterable[Prompt]) -> Iterator[Sequence[Prompt]]:
    """What is said without a gap: one prompt, or the digits of a number in threes and fours."""
    for are_digits, run in groupby(prompts, lambda prompt: isinstance(prompt, Digit)):
        left = list(run)
        while left:
            size = (4 if len(left) == 4 else 3) if are_digits else 1
            yield left[:size]
            left = left[size:]


def _render(prompt: Prompt, dialogue: Dialogue) -> Pcm:
    if prompt.audio is None:
        speed = _DIGIT_SPEED if isinstance(prompt, Digit) else 1.0
        return render_prompt(read_aloud(prompt.text, dialogue.locale), dialogue.voice, speed)
    recording = read_audio(prompt.audio, channel="mix")
    if not recording.any():
        raise AudioError(f"{prompt.audio}: the recording is silent")
    return to_pcm(trim_silence(to_floats(recording)))
