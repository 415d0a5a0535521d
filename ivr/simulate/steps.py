"""Which step of a dialogue a prompt belongs to, for turns that are meant for one of them."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from ivr.audio import Floats, Pcm, to_floats
from ivr.call.prompts import Prompts
from ivr.dialogue import wording
from ivr.dialogue.definition import Dialogue
from ivr.dialogue.menu import MENU
from ivr.dialogue.parts import Prompt
from ivr.dialogue.problems import one_of
from ivr.errors import IvrError
from ivr.simulate.scenario import Scenario

_HOP = 80
_ALIKE = 0.9


def _questions(dialogue: Dialogue) -> dict[str, set[Prompt]]:
    words, menus = dialogue.wording, dialogue.menus.values()
    menu = {MENU: {prompt for one in menus for prompt in (one.prompt, *one.retry)}} if menus else {}
    return (
        menu
        | {
            "this_number": {words.this_number},
            "read_back": {words.is_that_right},
            "consent": {words.consent},
            "challenge": {words.challenge},
        }
        | {
            name: {
                prompt for tries in range(step.tries) for prompt in wording.question(step, tries)
            }
            for name, step in dialogue.steps.items()
        }
    )


def check_steps(scenario: Scenario, dialogue: Dialogue, *linked: Dialogue) -> None:
    steps = [step for one in (dialogue, *linked) for step in _questions(one)]
    for number, turn in enumerate(scenario.turns, 1):
        if turn.to and turn.to not in steps:
            raise IvrError(
                f"{scenario.name}: turn {number} is to '{turn.to}', which {dialogue.name} never"
                f" asks: {one_of(turn.to, steps)}"
            )


class StepListener:
    """Over SIP only the audio tells. A question is known by its loudness over time."""

    def __init__(self, *dialogues: Dialogue) -> None:
        self._shapes = []
        for dialogue in dialogues:
            prompts, said = Prompts(dialogue), wording.all_prompts(dialogue)
            self._shapes += [
                (step, _shape(*prompts.audio([prompt])))
                for step, questions in _questions(dialogue).items()
                for prompt in questions & said
            ]

    def find(self, audio: Pcm) -> str | None:
        heard = _shape(audio)
        matches = [(_likeness(heard, shape), step) for step, shape in self._shapes]
        likeness, step = max(matches)
        return step if likeness > _ALIKE else None


def _shape(audio: Pcm) -> Floats:
    shape: Floats = to_floats(audio[: len(audio) // _HOP * _HOP]).reshape(-1, _HOP).std(axis=1)
    return shape


def _likeness(heard: Floats, shape: Floats) -> float:
    """The best correlation at any offset."""
    windows = sliding_window_view(np.pad(heard, len(shape)), len(shape))
    products = windows @ (shape - shape.mean()) / len(shape)
    return float((products / (windows.std(axis=1) * shape.std() + 1e-9)).max())
