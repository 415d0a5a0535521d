"""Writes an owner's and an impostor's scenario for a dialogue and one of its profiles."""

import os
from collections.abc import Iterable, Iterator, Mapping
from contextlib import closing
from pathlib import Path
from random import Random
from string import ascii_uppercase, digits
from typing import Any
from urllib.parse import quote

import yaml

from ivr.answers.any_of import SEPARATOR
from ivr.answers.characters import characters_of
from ivr.answers.kind import InvalidValue
from ivr.dialogue.accounts import Accounts
from ivr.dialogue.definition import Dialogue
from ivr.dialogue.drawing import can_pass
from ivr.dialogue.events import Candidate
from ivr.dialogue.menu import MENU, MenuOption
from ivr.dialogue.steps import Question
from ivr.errors import IvrError
from ivr.simulate.in_process import stocked_dialogues
from ivr.simulate.scenario import Scenario
from ivr.simulate.wordings import keys_for, wordings
from ivr.store.queries import ByAccount
from ivr.store.store import Store

Written = dict[str, Any]

_YES, _NO = "1", "2"
_MAX_GUESSES = 1000
_SIGNS = digits + ascii_uppercase
# Each sign becomes another of its sort, and one that is on another key.
_OTHER_SIGN = str.maketrans(_SIGNS, "5678901234" + ascii_uppercase[13:] + ascii_uppercase[:13])


def make_scenarios(
    dialogue_file: Path, account: str | None, profiles: Path | None, lookup: Path | None
) -> list[Path]:
    """Writes into the folder `scenarios` beside the dialogue, and never over a file."""
    given = {"dialogue": dialogue_file, "profiles": profiles, "lookup": lookup}
    sources = {key: path for key, path in given.items() if path}
    setting = Scenario.model_validate({key: str(path) for key, path in sources.items()})
    with Store.temporary() as store:
        dialogue, *_ = stocked_dialogues(dialogue_file, setting.profiles, store, setting.lookup)
        owner = _find_owner(dialogue, store, account)

    random = Random(owner.account)
    guesses = {
        question.field: _wrong_value(question, owner.values[question.field], random)
        for question in dialogue.knowledge_questions
        if question.field in owner.values
    }
    folder = dialogue_file.parent / "scenarios"
    head = {key: os.path.relpath(path, folder) for key, path in sources.items()}
    callers = {"owner": (owner.values, "verified"), "impostor": (guesses, "rejected")}
    texts = {}
    for name, (values, outcome) in callers.items():
        turns = list(_turns(dialogue, owner.account, values, outcome))
        path = folder / f"{quote(owner.account, safe='')}-{name}.yaml"
        if path.exists():
            raise IvrError(f"{path} exists: delete it first, or name another --account")
        scenario = head | {"turns": turns, "expect": outcome}
        texts[path] = yaml.safe_dump(scenario, sort_keys=False, allow_unicode=True, width=100)
    folder.mkdir(exist_ok=True)
    for path, text in texts.items():
        path.touch(mode=0o600)
        path.write_text(text, encoding="utf-8")
    return list(texts)


def _find_owner(dialogue: Dialogue, store: Store, account: str | None) -> Candidate:
    if account is None and dialogue.lookup and not dialogue.lookup.fields:
        raise IvrError(f"{dialogue.name} looks its profiles up: name one with --account")
    names: Iterable[str] = [account] if account else (one.account for one in store.profiles.all())
    with closing(Accounts(dialogue, store)) as accounts:
        for name in names:
            found = accounts.find(ByAccount(name))
            if account and found.decoy:
                raise IvrError(f"{dialogue.name} has no account {account}")
            if not found.decoy and can_pass(dialogue, found.candidates[0]):
                return found.candidates[0]
    who = f"account {account} lacks" if account else "every profile lacks"
    raise IvrError(f"{who} answers that {dialogue.name} needs: `ivr check` says which")


def _wrong_value(question: Question, right: str, random: Random) -> str:
    if question.picked:  # Whichever positions are asked, they must all be wrong.
        return characters_of(right).translate(_OTHER_SIGN)
    kind = question.kind
    for _ in range(_MAX_GUESSES):
        guess = kind.invent(random).split(SEPARATOR)[0]
        if guess not in right.split(SEPARATOR) and not kind.keyed(guess) & kind.keyed(right):
            return guess
    raise IvrError(f"no wrong answer to '{question.field}' can be found")


def _turns(
    dialogue: Dialogue, account: str, values: Mapping[str, str], outcome: str
) -> Iterator[Written]:
    if dialogue.menu:
        onward = [one for one in dialogue.menu.options if not (one.transfer or one.dialogue)]
        if not onward:
            raise IvrError(f"every option of {dialogue.name}'s menu leaves it: name where it leads")
        yield _menu_turn(onward[0])
    yield from _account_turns(dialogue, account)
    for question in dialogue.questions:
        if question.send:
            yield {"to": question.field, **_code(question, is_owner=outcome == "verified")}
        elif value := values.get(question.field):
            # A spoken answer may be asked for again, and then takes another turn.
            for tries in range(min(question.tries, 2) if question.takes_speech else 1):
                yield {"to": question.field, **_answer(question, value, tries)}
    if dialogue.speaker:
        yield {"to": "consent", "keys": _NO}
    if menu := dialogue.closing(outcome).menu:
        ending = [option for option in menu.options if not option.dialogue]
        yield _menu_turn(ending[0]) if ending else {"to": MENU, "do": "hang_up"}


def _menu_turn(option: MenuOption) -> Written:
    return {"to": MENU, "keys": option.key} if option.key else {"to": MENU, "say": option.say[0]}


def _code(question: Question, is_owner: bool) -> Written:
    """Only the owner is sent the one-time code."""
    if is_owner:
        return {"do": "key_code" if question.takes_keys else "say_code"}
    return _answer(question, question.kind.invent(Random(0)), tries=0)


def _account_turns(dialogue: Dialogue, account: str) -> Iterator[Written]:
    steps = dialogue.identify.account_steps
    rest = account
    for name, step in steps.items():
        length = len(rest) if name == list(steps)[-1] else len(step.kind.invent(Random(0)))
        try:
            part, rest = step.kind.parse(rest[:length]), rest[length:]
        except InvalidValue as error:
            raise IvrError(f"account {account} does not fit '{name}': {error}") from error
        if step.takes_keys:
            yield {"to": name, "keys": keys_for(step.kind, part)}
        else:
            yield {"to": name, "say": step.kind.say(part)}
            yield {"to": "read_back", "keys": _YES}


def _answer(question: Question, value: str, tries: int) -> Written:
    if question.picked:
        # Each call draws other positions, so only keys give the same result every time.
        means = "keys" if question.takes_keys else "speech"
        return {"pick": {"of": characters_of(value), "input": means}}
    if question.takes_speech:
        ways = wordings(question.kind, value)
        return {"say": {"one_of": ways[tries:] + ways[:tries]}}
    return {"keys": keys_for(question.kind, value)}
