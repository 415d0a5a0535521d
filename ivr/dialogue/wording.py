"""Puts together what is said at each step, and lists all of it so that it is rendered once."""

from collections.abc import Sequence
from string import digits as DIGITS

from ivr.answers.characters import Characters
from ivr.answers.code import Code
from ivr.answers.letters import LETTERS
from ivr.dialogue import phrases
from ivr.dialogue.definition import Dialogue
from ivr.dialogue.menu import Menu, MenuStep
from ivr.dialogue.parts import Prompt
from ivr.dialogue.steps import Consent, Step

Prompts = tuple[Prompt, ...]


def question(step: Step, tries: int) -> Prompts:
    """The question itself, after this many tries have failed."""
    if tries and step.retry:
        return (step.retry[min(tries, len(step.retry)) - 1],)
    return (step.prompt,)


def hint(dialogue: Dialogue, step: Step, tries: int, keying: bool = False) -> Prompts:
    """Nothing at first, then how to say it, and on the last try another way to answer.

    A caller who is `keying` is told how to key it from the first re-ask.
    """
    if tries and keying and step.takes_keys and step.takes_speech:
        return _other_way(dialogue, step)
    if not tries or step.retry:
        return ()
    last = tries == step.tries - 1
    usual, other = _how_to_say(dialogue, step), _other_way(dialogue, step)
    return (other or usual) if last else (usual or other)


def help_with(dialogue: Dialogue, step: Step) -> Prompts:
    advice = (step.help,) if step.help else _how_to_say(dialogue, step) + _other_way(dialogue, step)
    return (*advice, dialogue.wording.agent_tip) if dialogue.agent else advice


def digits(dialogue: Dialogue, number: str) -> Prompts:
    """A read-back or a challenge, sign by sign. An account number may have letters."""
    words = dialogue.wording
    signs = dict(zip(DIGITS + LETTERS, words.digits + words.letters, strict=True))
    return tuple(signs[sign] for sign in number)


def positions(dialogue: Dialogue, asked: Sequence[int]) -> Prompts:
    """As in "the second, and the fifth"."""
    words = dialogue.wording
    names = words.positions + phrases.POSITIONS[len(words.positions) :]
    said = [names[position - 1] for position in asked]
    return (*said[:-1], words.and_last, said[-1]) if len(said) > 1 else tuple(said)


def outcome(dialogue: Dialogue, name: str) -> Prompt:
    return dialogue.closing(name).say or phrases.OUTCOMES[name]


def yes_or_no(dialogue: Dialogue, prompt: Prompt, form: type[Step] = Step) -> Step:
    keys = {"input": "keys"} if is_keypad_only(dialogue) else {}
    return _step(dialogue, form, kind="yes_no", prompt=prompt, **keys)


def consent(dialogue: Dialogue) -> Step:
    return yes_or_no(dialogue, dialogue.wording.consent, Consent)


def challenge(dialogue: Dialogue, length: int) -> Step:
    prompt = dialogue.wording.challenge
    return _step(dialogue, Step, kind="digits", length=length, input="speech", prompt=prompt)


def menu_step(dialogue: Dialogue, menu: Menu) -> Step:
    """A menu's prompt says how to answer it, so a re-ask adds no hint."""
    spoken = any(option.say for option in menu.options)
    keys = {"input": ("speech", "keys") if spoken else "keys", "retry": menu.retry or menu.prompt}
    return _step(dialogue, MenuStep, kind="choice", prompt=menu.prompt, menu=menu, **keys)


def is_keypad_only(dialogue: Dialogue) -> bool:
    """Then nothing at all is asked by voice, so the prompts may be in any language."""
    return not any(step.takes_speech for step in dialogue.steps.values())


def reads_back(dialogue: Dialogue) -> bool:
    return any(step.takes_speech for step in dialogue.identify.account_steps.values())


def all_steps(dialogue: Dialogue) -> list[Step]:
    """Everything that the machine can ask in this dialogue."""
    words, speaker = dialogue.wording, dialogue.speaker
    steps: list[Step] = list(dialogue.steps.values())
    steps += [menu_step(dialogue, menu) for menu in dialogue.menus.values()]
    if reads_back(dialogue):
        steps.append(yes_or_no(dialogue, words.is_that_right))
    if dialogue.identify.calling_number:
        steps.append(yes_or_no(dialogue, words.this_number))
    if speaker:
        steps.append(consent(dialogue))
    if speaker and speaker.challenge:
        steps.append(challenge(dialogue, speaker.challenge))
    return steps


def all_prompts(dialogue: Dialogue) -> set[Prompt]:
    """Everything that the machine can say in this dialogue."""
    words, speaker, steps = dialogue.wording, dialogue.speaker, all_steps(dialogue)
    prompts = {words.silence, words.unclear}
    prompts |= {outcome(dialogue, name) for name in phrases.OUTCOMES}
    if dialogue.greeting:
        prompts.add(dialogue.greeting)
    if not dialogue.agent:
        prompts.add(words.no_agent)
    if dialogue.questions[-1].send and dialogue.questions[-1].takes_speech:
        prompts |= {words.sent_again, words.no_more_sends}
    options = [option for menu in dialogue.menus.values() for option in menu.options]
    closings = [dialogue.closing(name) for name in phrases.OUTCOMES]
    if (
        dialogue.return_to
        or any(one.transfer for one in closings)
        or any(one.transfer for one in options)
    ):
        prompts |= {words.connecting, words.transfer_failed, words.call_again}
        if dialogue.fallback or dialogue.return_to:
            prompts.add(words.trying_fallback)
    if dialogue.identify.calling_number or dialogue.identify.search:
        prompts.add(words.another_way)
    if reads_back(dialogue):
        prompts |= {words.i_heard, *words.digits}
        prompts.update(words.letters if isinstance(dialogue.account_kind, Code) else ())
    if speaker and speaker.challenge:
        prompts.update(words.digits)
    if any(step.takes_speech for step in steps):  # These follow only what a caller says.
        prompts |= {words.again, words.skip, words.take_your_time}
        prompts.update(prompt for step in steps for prompt in help_with(dialogue, step))
    for step in steps:
        for tries in range(step.tries):
            prompts.update(question(step, tries) + hint(dialogue, step, tries))
            prompts.update(hint(dialogue, step, tries, keying=True))
        if isinstance(step.kind, Characters):
            prompts.update(positions(dialogue, range(1, step.kind.last_position + 1)))
    return prompts


def _step(dialogue: Dialogue, form: type[Step], **keys: object) -> Step:
    shared = {key: getattr(dialogue, key) for key in ("locale", "level", "tries", "timeouts")}
    return form.model_validate(shared | keys)


def _how_to_say(dialogue: Dialogue, step: Step) -> Prompts:
    if not step.takes_speech:
        return ()
    if own := dialogue.wording.say_hints.get(step.kind_name):
        return (own,)
    return (Prompt(text=step.kind.say_hint()),)


def _other_way(dialogue: Dialogue, step: Step) -> Prompts:
    if own := dialogue.wording.key_hints.get(step.kind_name):
        return (own,) if step.takes_keys or step.kind.spelled else ()
    if step.kind.spelled and step.takes_speech:
        return (phrases.SPELLING_OFFER,)
    how = step.kind.key_hint() if step.takes_keys else None
    if how is None:
        return ()
    return (phrases.KEYPAD_OFFER, Prompt(text=how)) if step.takes_speech else (Prompt(text=how),)
