"""Which characters of a word or a PIN a prompt asks for. The caller tells by listening."""

from functools import lru_cache
from pathlib import Path

import numpy as np
from scipy.signal import correlate

from ivr.audio import Floats, Pcm, to_floats
from ivr.call.prompts import Prompts
from ivr.dialogue import wording
from ivr.dialogue.loader import load_dialogue
from ivr.errors import IvrError
from ivr.simulate.scenario import Scenario

_SAME_CLIP = 0.7


class PositionListener:
    """Finds the dialogue's own clips of "the second" and "the fifth" in what was heard."""

    def __init__(self, clips: dict[int, Floats]) -> None:
        self._clips = clips

    def find(self, audio: Pcm) -> list[int]:
        heard = to_floats(audio)
        return [at for at, clip in self._clips.items() if _likeness(heard, clip) > _SAME_CLIP]


def position_listener(scenario: Scenario) -> PositionListener:
    if not any(turn.pick for turn in scenario.turns):
        return PositionListener({})
    if scenario.dialogue is None:
        raise IvrError(f"{scenario.name}: to know the positions, 'pick' needs the 'dialogue'")
    return _for_dialogue(scenario.dialogue)


@lru_cache(16)
def _for_dialogue(path: Path) -> PositionListener:
    dialogue = load_dialogue(path)
    prompts = Prompts(dialogue)
    last = max((one.picked.last_position for one in dialogue.questions if one.picked), default=0)
    clips = {at: prompts.audio(wording.positions(dialogue, [at])) for at in range(1, last + 1)}
    return PositionListener({at: to_floats(audio) for at, (audio,) in clips.items()})


def _likeness(heard: Floats, clip: Floats) -> float:
    """The normalised correlation where the clip fits best."""
    heard = np.pad(heard, (0, len(clip)))
    products = correlate(heard, clip, "valid", "fft")
    start = int(products.argmax())
    norms = np.linalg.norm(heard[start : start + len(clip)]) * np.linalg.norm(clip)
    return float(products[start] / (norms + 1e-9))
