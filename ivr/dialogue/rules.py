"""How the parts of a dialogue must fit together."""

import math
from collections.abc import Iterator

from ivr.dialogue.definition import Dialogue
from ivr.dialogue.lookup.rules import broken_lookup_rules
from ivr.dialogue.policies import weight
from ivr.dialogue.problems import Place, one_of
from ivr.speech.downloads import VOICES

Faults = Iterator[tuple[Place, str]]

# The account is no secret, and the others name steps in a call's record.
_RESERVED = ("account", "this_number", "read_back", "challenge", "consent")


def broken_rules(dialogue: Dialogue) -> Faults:
    yield from _identification(dialogue)
    yield from _questions(dialogue)
    yield from _policy(dialogue)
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
        if field in _RESERVED:
            yield place, f"'{field}' cannot be a question's field: ask for another column"
        elif field in seen:
            yield place, f"question {seen[field]} asks for '{field}' too: remove one of them"
        elif field == dialogue.identify.calling_number or field in dialogue.identify.steps:
            yield place, f"'{field}' finds the account, so it proves nothing: ask for another"
        if question.locale != dialogue.locale:
            yield ("questions", index, "locale"), "a dialogue has one locale: set it at the top"
        seen.setdefault(field, index + 1)


def _policy(dialogue: Dialogue) -> Faults:
    policy, count = dialogue.policy, len(dialogue.questions)
    if dialogue.ask > count:
        yield ("policy", "ask"), f"'ask' is {dialogue.ask}, but only {count} are listed: lower it"
    for key, rule in (("need", "k_of_n"), ("verify_at", "sequential"), ("reject_at", "sequential")):
        if key in policy.model_fields_set and policy.rule != rule:
            yield ("policy", key), f"'{key}' belongs to 'rule: {rule}': set that, or remove it"
    if policy.rule == "k_of_n" and policy.need is None:
        yield ("policy",), "k_of_n must know how many: write {rule: k_of_n, need: 2}"
    if policy.need is not None and policy.need > dialogue.ask:
        message = f"'need' is {policy.need}, but only {dialogue.ask} are asked: lower it"
        yield ("policy", "need"), message
    if policy.rule == "sequential":
        weights = [weight(question) for question in dialogue.questions]
        if policy.order == "random":
            weights.sort()
        if (most := sum(weights[: dialogue.ask])) < math.log(policy.verify_at):
            message = (
                f"right answers to all the questions asked give odds of only {math.exp(most):,.0f}:"
                " lower 'verify_at', or ask more or harder questions"
            )
            yield ("policy", "verify_at"), message
