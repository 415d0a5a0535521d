"""How the parts of a dialogue must fit together."""

import math
from collections.abc import Iterator

from ivr.dialogue.definition import Dialogue
from ivr.dialogue.lookup.rules import broken_lookup_rules
from ivr.dialogue.menu import MENU
from ivr.dialogue.policies import weight
from ivr.dialogue.problems import Place, one_of
from ivr.speech.downloads import VOICES

Faults = Iterator[tuple[Place, str]]

# The account is no secret, and the others name steps in a call's record.
_RESERVED = ("account", "this_number", "read_back", "challenge", "consent")
_SHORTEST_CODE = 4


def broken_rules(dialogue: Dialogue) -> Faults:
    yield from _identification(dialogue)
    yield from _questions(dialogue)
    yield from _one_time_code(dialogue)
    yield from _policy(dialogue)
    yield from _menus(dialogue)
    if dialogue.voice not in VOICES:
        yield ("voice",), f"there is no voice '{dialogue.voice}': {one_of(dialogue.voice, VOICES)}"
    if dialogue.speaker and dialogue.speaker.challenge and dialogue.speaker.mode == "report":
        message = "a challenge can fail a call, which 'report' never does: use require_both"
        yield ("speaker", "challenge"), message
    if dialogue.identify.calling_number == "account":
        message = "name a column of phone numbers: a copy of 'account' will do"
        yield ("identify", "calling_number"), message
    yield from broken_lookup_rules(dialogue)


def _identification(dialogue: Dialogue) -> Faults:
    seen: set[str] = set()
    for key in ("parts", "search"):
        for index, step in enumerate(getattr(dialogue.identify, key)):
            place = ("identify", key, index, "field")
            if step.field in seen:
                yield place, f"'{step.field}' is asked for twice: remove one of them"
            elif step.field in _RESERVED and (key, step.field) != ("parts", "account"):
                yield place, f"'{step.field}' is the name of another step: rename the column"
            if not (step.takes_speech or step.takes_keys):
                yield place, f"'{step.field}' has letters, so it must be said: set its 'input'"
            seen.add(step.field)


def _questions(dialogue: Dialogue) -> Faults:
    seen: dict[str, int] = {}
    for index, question in enumerate(dialogue.questions):
        place, field = ("questions", index, "field"), question.field
        if field in _RESERVED or (field == MENU and dialogue.menus):
            yield place, f"'{field}' cannot be a question's field: ask for another column"
        elif field in seen:
            yield place, f"question {seen[field]} asks for '{field}' too: remove one of them"
        elif field == dialogue.identify.calling_number or field in dialogue.identify.steps:
            yield place, f"'{field}' finds the account, so it proves nothing: ask for another"
        if question.locale != dialogue.locale:
            yield ("questions", index, "locale"), "a dialogue has one locale: set it at the top"
        seen.setdefault(field, index + 1)


def _one_time_code(dialogue: Dialogue) -> Faults:
    for index, question in enumerate(dialogue.questions):
        if not question.send:
            continue
        place, lengths = ("questions", index, "send"), question.kind.key_lengths() or ()
        if index < len(dialogue.questions) - 1:
            yield place, "a code is sent only after all other answers: make it the last question"
        elif not dialogue.knowledge_questions:
            yield place, "anyone could have codes sent to an owner: ask another question first"
        if question.kind_name != "digits" or len(lengths) != 1 or lengths[0] < _SHORTEST_CODE:
            yield place, f"a code needs 'kind: digits' and one 'length' of {_SHORTEST_CODE} or more"
        if question.characters or question.any_of:
            yield place, "a code is asked for whole: remove 'characters' and 'any_of'"


def _menus(dialogue: Dialogue) -> Faults:
    for place, menu in dialogue.menus.items():
        for index, option in enumerate(menu.options):
            at: Place = (*place, "options", index, "dialogue")
            if option.dialogue == dialogue.name:
                yield at, "this is the dialogue itself: to go on with it, give the key alone"
            elif option.dialogue and place[:2] not in (("menu",), ("outcomes", "verified")):
                yield at, "a caller who was not verified would get more guesses: use 'transfer'"


def _policy(dialogue: Dialogue) -> Faults:
    policy, count = dialogue.policy, len(dialogue.questions)
    if policy.ask and policy.ask > count:
        yield ("policy", "ask"), f"'ask' is {policy.ask}, but only {count} are listed: lower it"
    for key, rule in (("need", "k_of_n"), ("verify_at", "sequential"), ("reject_at", "sequential")):
        if key in policy.model_fields_set and policy.rule != rule:
            yield ("policy", key), f"'{key}' belongs to 'rule: {rule}': set that, or remove it"
    if policy.rule == "k_of_n" and policy.need is None:
        yield ("policy",), "k_of_n must know how many: write {rule: k_of_n, need: 2}"
    if policy.need is not None and policy.need > dialogue.ask:
        message = f"'need' is {policy.need}, but only {dialogue.ask} are asked: lower it"
        message += ". The one-time code is needed as well" if dialogue.questions[-1].send else ""
        yield ("policy", "need"), message
    if policy.rule == "sequential":
        weights = [weight(question) for question in dialogue.knowledge_questions]
        if policy.order == "random":
            weights.sort()
        if (most := sum(weights[: dialogue.ask])) < math.log(policy.verify_at):
            message = (
                f"right answers to all the questions asked give odds of only {math.exp(most):,.0f}:"
                " lower 'verify_at', or ask more or harder questions"
            )
            yield ("policy", "verify_at"), message
