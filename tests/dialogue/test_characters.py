"""Questions that ask for a few positions of a memorable word or a PIN."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pydantic import ValidationError

from ivr.answers.characters import Characters, characters_of
from ivr.answers.kinds import make_kind
from ivr.answers.numbers import ordinal
from ivr.answers.text import on_keys
from ivr.store.records import Outcome
from tests.answers.paths import accepts
from tests.dialogue.calls import ACCOUNT, MUMBLE, PROFILE, UNKNOWN, Call, bank, says

WORD = "Sunflower"
QUESTION = {"field": "word", "kind": "name", "characters": 2, "prompt": "From your word, give"}
DIALOGUE = bank(questions=[QUESTION])


@pytest.fixture(autouse=True)
def with_a_word(store):
    store.profiles.put(ACCOUNT, PROFILE | {"word": WORD})


def asked(store, account=ACCOUNT):
    """The positions that a caller hears, who then hangs up."""
    words = Call(DIALOGUE, store, account).heard[-1].split()
    return [position for position in range(1, 13) if ordinal(position) in words]


def letters(positions):
    return "".join(WORD.upper()[position - 1] for position in positions)


@pytest.mark.parametrize("give", [says, on_keys])
def test_only_the_asked_characters_pass(store, give):
    assert len(asked(store)) == 2
    assert Call(DIALOGUE, store, ACCOUNT, give("AA")).outcome is Outcome.REJECTED
    assert Call(DIALOGUE, store, ACCOUNT, give(letters(asked(store)))).outcome is Outcome.VERIFIED


@pytest.mark.parametrize("account", [ACCOUNT, UNKNOWN])
def test_neither_hanging_up_nor_failing_brings_other_positions(store, account):
    first = asked(store, account)
    for _ in range(3):
        assert Call(DIALOGUE, store, account, "22").outcome is Outcome.REJECTED
        assert asked(store, account) == first


def test_positions_are_drawn_again_only_when_this_question_is_passed(store):
    first, drawn = asked(store), set()
    easier = bank(name="easier", questions=[{"field": "zip", "kind": "digits", "prompt": "Zip?"}])
    for _ in range(3):
        assert Call(easier, store, ACCOUNT, PROFILE["zip"]).outcome is Outcome.VERIFIED
        assert asked(store) == first
    for _ in range(8):
        drawn.add(tuple(positions := asked(store)))
        assert Call(DIALOGUE, store, ACCOUNT, says(letters(positions))).outcome is Outcome.VERIFIED
    assert len(drawn) > 1


def test_a_hint_does_not_part_the_question_from_its_positions(store):
    first, second = Call(DIALOGUE, store, ACCOUNT, MUMBLE).heard[-2:]
    assert f"{first} Say just those characters" in second


def test_a_value_with_too_few_characters_is_missing(store):
    store.profiles.put(ACCOUNT, PROFILE | {"word": "O"})
    assert Call(DIALOGUE, store, ACCOUNT, says("OO")).outcome is Outcome.INCONCLUSIVE


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"kind": "date"}, "only of digits, a code, a name or a phrase"),
        ({"kind": "digits", "length": 2}, "fewer than the value's length"),
        ({"any_of": 2}, "leave any_of out"),
    ],
)
def test_a_question_without_characters_to_pick_is_refused(changes, message):
    with pytest.raises(ValidationError, match=message):
        bank(questions=[QUESTION | changes])


@settings(derandomize=True)
@given(st.lists(st.text("abé 1", min_size=8, max_size=20), min_size=1, max_size=3), st.integers())
def test_the_positions_are_distinct_and_in_every_value(values, seed):
    kind = Characters.of(make_kind("phrase"), 3)
    values = [f"{value} oak" for value in values]
    positions = kind.draw(values, seed)
    assert list(positions) == sorted(set(positions))
    for value in values:
        picked = "".join(characters_of(value)[position - 1] for position in positions)
        assert kind.parse(picked) == kind.pick(value, positions)


def test_a_caller_may_name_the_positions():
    kind = Characters.of(make_kind("digits", length=6), 2)
    for words in ("four seven", "forty seven", "four and the fifth digit is seven"):
        assert accepts(kind.spoken("47"), words)
        assert accepts(kind.complete(), words)
