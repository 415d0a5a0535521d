"""A field with several right values."""

import pickle
from random import Random

import pytest

from ivr.answers.any_of import AnyOf
from ivr.answers.kind import InvalidValue, Kind
from ivr.answers.kinds import make_kind
from ivr.answers.missing import expected_value
from ivr.speech.downloads import CALLER_VOICE
from ivr.speech.voice import synthesize

PAYMENTS = AnyOf(inner=make_kind("amount"), count=3)


def test_each_value_is_parsed_and_placeholders_among_them_are_dropped():
    assert expected_value("$42.1; 1,038;42.10; 7", PAYMENTS) == "42.10; 1038.00; 7.00"
    assert expected_value("0.00; n/a; 42.10", PAYMENTS) == "42.10"
    assert expected_value("0; NULL;", PAYMENTS) is None
    for text in ("1; 2; 3; 4", "42.10; soon"):
        with pytest.raises(InvalidValue):
            expected_value(text, PAYMENTS)


def test_any_value_can_be_keyed_and_the_odds_allow_for_it():
    assert PAYMENTS.keyed("42.10; 7.00") == {"4210", "700"}
    assert PAYMENTS.guess_chance() == pytest.approx(3 * PAYMENTS.inner.guess_chance())
    assert PAYMENTS.invent(Random(1)).count(";") == 2


def test_it_is_its_inner_kind_in_all_else():
    surnames = pickle.loads(pickle.dumps(AnyOf(inner=make_kind("name", "en-GB"), count=2)))
    for trait, value in vars(Kind).items():
        if callable(value) and not trait.startswith("_"):
            assert trait in vars(AnyOf), trait
    for trait in Kind.__annotations__:
        assert getattr(surnames, trait) == getattr(surnames.inner, trait), trait


@pytest.mark.parametrize(
    ("said", "accepted"),
    [
        ("forty two dollars and ten cents", True),
        ("eighty six fifty", True),
        ("forty two dollars and fifty cents", False),
        ("forty two dollars and ten cents, or eighty six dollars and fifty cents", False),
    ],
)
def test_one_of_the_values_is_accepted_by_voice(engine, said, accepted):
    hearing = engine.hear(synthesize(said, CALLER_VOICE))
    verdict = engine.verify(hearing, PAYMENTS, "42.10; 19.99; 86.50")
    assert (verdict.decision == "accept") == accepted
