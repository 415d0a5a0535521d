"""What `ivr check` says about a dialogue's prompts."""

import re
from collections.abc import Iterator

from ivr.answers.reading_aloud import read_aloud
from ivr.dialogue import phrases, wording
from ivr.dialogue.definition import Dialogue
from ivr.dialogue.parts import Prompt

_PLACEHOLDER = re.compile(r"\$?\{+[^{}]*\}+|%\(\w+\)s|<[^<>]+>|\[[^\[\]]+\]")


def as_said(dialogue: Dialogue) -> list[str]:
    """A line for each prompt, with the words that the voice is given where they differ."""
    lines = []
    for prompt in _in_order(wording.all_prompts(dialogue)):
        said = read_aloud(prompt.text, dialogue.locale).removesuffix(",")
        if prompt.audio:
            lines.append(f"{prompt.text} (recorded: {prompt.audio.name})".lstrip())
        else:
            lines.append(prompt.text if said == prompt.text else f"{prompt.text}\n  said: {said}")
    return lines


def prompt_warnings(dialogue: Dialogue) -> Iterator[tuple[str, str]]:
    """Each is the text of the prompt that it concerns, and a message."""
    prompts = wording.all_prompts(dialogue)
    synthesised = _in_order({prompt for prompt in prompts if prompt.audio is None})
    for prompt in synthesised:
        for placeholder in _PLACEHOLDER.findall(prompt.text):
            advice = "prompts are fixed text, so write the words themselves"
            yield prompt.text, f"'{placeholder[:40]}' would be read out as it stands: {advice}"
    if wording.is_keypad_only(dialogue) and len(synthesised) < len(prompts):
        keys = _keys_of_standard_phrases(dialogue)
        for prompt in synthesised:
            key = f"'{keys[prompt]}'" if prompt in keys else "it"
            advice = f"give {key} a recording, as {{audio: FILE}}"
            yield prompt.text, f'"{prompt.text}" is still said in English: {advice}'


def _in_order(prompts: set[Prompt]) -> list[Prompt]:
    return sorted(prompts, key=lambda prompt: (prompt.text, str(prompt.audio)))


def _keys_of_standard_phrases(dialogue: Dialogue) -> dict[Prompt, str]:
    keys = {prompt: f"outcomes.{name}.say" for name, prompt in phrases.OUTCOMES.items()}
    keys |= dict.fromkeys(phrases.POSITIONS, "wording.positions")
    keys[phrases.ACCOUNT] = "identify.prompt"
    for step in wording.all_steps(dialogue):
        if hint := step.kind.key_hint():
            keys[Prompt(text=hint)] = f"wording.key_hints.{step.kind_name}"
    for name, value in dialogue.wording:
        for prompt in value if isinstance(value, tuple) else [value]:
            if isinstance(prompt, Prompt):
                keys[prompt] = f"wording.{name}"
    return keys
