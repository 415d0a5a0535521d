"""Puts together what is said at each step, and lists all of it so that it is rendered once."""

from ivr.dialogue import phrases
from ivr.dialogue.definition import Dialogue
from ivr.dialogue.parts import Prompt
from ivr.dialogue.steps import Step

Prompts = tuple[Prompt, ...]


def question(step: Step, tries: int) -> Prompts:
    """The question itself, after this many tries have failed."""
    if tries and step.retry:
        return (step.retry[min(tries, len(step.retry)) - 1],)
    return (step.prompt,)


def hint(dialogue: Dialogue, step: Step, tries: int) -> Prompts:
    """Nothing at first, then how to say it, and on the last try another way to answer."""
    if not tries or step.retry:
        return ()
    last = tries == step.tries - 1
    usual, other = _how_to_say(dialogue, step), _other_way(dialogue, step)
    return (other or usual) if last else (usual or other)


def help_with(dialogue: Dialogue, step: Step) -> Prompts:
    advice = (step.help,) if step.help else _how_to_say(dialogue, step) + _other_way(dialogue, step)
    return (*advice, dialogue.wording.agent_tip) if dialogue.agent else advice


def digits(dialogue: Dialogue, number: str) -> Prompts:
    return tuple(dialogue.wording.digits[int(digit)] for digit in number)


def outcome(dialogue: Dialogue, name: str) -> Prompt:
    return dialogue.closing(name).say or phrases.OUTCOMES[name]


def yes_or_no(dialogue: Dialogue, prompt: Prompt) -> Step:
    return _step(dialogue, kind="yes_no", prompt=prompt)


def challenge(dialogue: Dialogue, length: int) -> Step:
    prompt = dialogue.wording.challenge
    return _step(dialogue, kind="digits", length=length, input="speech", prompt=prompt)


def all_prompts(dialogue: Dialogue) -> set[Prompt]:
    """Everything that the machine can say in this dialogue."""
    words, speaker = dialogue.wording, dialogue.speaker
    prompts = {words.silence, words.unclear, words.again, words.skip}
    prompts |= {outcome(dialogue, name) for name in phrases.OUTCOMES}
    steps: list[Step] = [dialogue.identify, *dialogue.questions]
    if dialogue.greeting:
        prompts.add(dialogue.greeting)
    if not dialogue.agent:
        prompts.add(words.no_agent)
    if any(dialogue.closing(name).transfer for name in phrases.OUTCOMES):
        prompts |= {words.connecting, words.transfer_failed, words.call_again}
        if dialogue.fallback:
            prompts.add(words.trying_fallback)
    if dialogue.identify.takes_speech:
        prompts |= {words.i_heard, *words.digits}
        steps.append(yes_or_no(dialogue, words.is_that_right))
    if dialogue.identify.calling_number:
        steps.append(yes_or_no(dialogue, words.this_number))
    if speaker:
        steps.append(yes_or_no(dialogue, words.consent))
    if speaker and speaker.challenge:
        prompts |= set(words.digits)
        steps.append(challenge(dialogue, speaker.challenge))
    for step in steps:
        prompts.update(help_with(dialogue, step))
        for tries in range(step.tries):
            prompts.update(question(step, tries) + hint(dialogue, step, tries))
    return prompts


def _step(dialogue: Dialogue, **keys: object) -> Step:
    shared = {key: getattr(dialogue, key) for key in ("locale", "level", "tries", "timeouts")}
    return Step.model_validate(shared | keys)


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
