"""What holds for every kind and value."""

from datetime import date, timedelta
from graphlib import TopologicalSorter
from itertools import product
from random import Random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ivr.answers import carriers
from ivr.answers.commands import Command
from ivr.answers.commands import wordings as command_wordings
from ivr.answers.digits import SEPARATORS
from ivr.answers.grammar import ANY_WORD, END, START, sample_words
from ivr.answers.kind import InvalidValue
from ivr.answers.kinds import KINDS, LOCALES, make_kind
from ivr.speech.lexicon import is_known, pronounce
from tests.answers.paths import accepts, readings, wordings

FORMATS = [
    ("digits", {"length": [7, 10]}),
    ("date", {}),
    ("name", {}),
    ("code", {"length": 6}),
    ("code", {"postcode": True}),
    ("code", {"pattern": ["AA99999", "9X9"]}),
    ("phone", {}),
    ("address", {}),
    ("yes_no", {}),
    ("amount", {"tolerance": 1}),
    ("phrase", {}),
    ("choice", {"options": ["checking | current account", "savings", "loan"]}),
]
EVERY = [make_kind(name, locale, **format) for name, format in FORMATS for locale in LOCALES]
every_kind = pytest.mark.parametrize("kind", EVERY, ids=lambda kind: f"{kind.name}-{kind.locale}")


def test_every_kind_is_tested():
    assert {kind.name for kind in EVERY} == set(KINDS)


@every_kind
def test_each_wording_has_one_path_and_is_among_the_rivals_and_complete(kind):
    random = Random(1)
    for _ in range(40):
        value = kind.invent(random)
        assert kind.parse(value) == value
        assert all(map(kind.valid_keys, kind.keyed(value)))
        grammar = kind.spoken(value)
        for _ in range(5):
            words = sample_words(grammar, random)
            assert sum(readings(grammar, words, any_word=False).values()) == 1, words
            assert accepts(kind.rivals(), words), words
            # A bare amount may go on, and so may a year that is only "nineteen" or "twenty".
            if kind.complete() and kind.name != "amount":
                assert accepts(kind.complete(), words), words


@given(st.text("0001258", min_size=1, max_size=8), st.sampled_from(LOCALES), st.randoms())
def test_the_wording_of_digits_reads_back_as_them_alone(value, locale, random):
    kind = make_kind("digits", locale, length=len(value))
    words = sample_words(kind.spoken(value), random)
    assert readings(kind.complete(), words) == {value: 1}
    assert accepts(kind.rivals(), words)


def shared_wordings(kind, values, without=()):
    owners, shared = {}, []
    for value in values:
        for words in wordings(kind.spoken(value), without):
            if words in owners:
                shared.append((words, owners[words], value))
            owners[words] = value
    return shared[:5]


def test_no_two_digit_strings_share_a_wording():
    values = ["".join(each) for size in range(1, 7) for each in product("012", repeat=size)]
    separators = {word for words in SEPARATORS for word in words.split()}
    assert shared_wordings(make_kind("digits"), values, separators - {"and"}) == []


@pytest.mark.parametrize("locale", LOCALES)
def test_no_two_dates_share_a_wording(locale):
    days = product((1911, 1965, 2001, 2019, 2020), (1, 2, 11, 12), (1, 2, 11, 12, 19, 20, 21))
    values = [date(*day).isoformat() for day in days]
    assert (
        shared_wordings(make_kind("date", locale), values, {"dash", "hyphen", "dot", "stroke"})
        == []
    )


def test_no_two_amounts_share_a_wording():
    units = (0, 1, 5, 20, 25, 100, 101, 105, 120, 125, 1000, 1005, 1020, 1100, 1120, 2000, 100_000)
    values = [f"{unit}.{cents:02}" for unit in units for cents in (0, 1, 5, 20, 25, 50)]
    assert shared_wordings(make_kind("amount"), values) == []


@pytest.mark.parametrize("name", ["date", "amount", "digits", "yes_no", "phone", "address"])
@pytest.mark.parametrize("locale", LOCALES)
def test_say_gives_one_of_the_wordings(name, locale):
    kind, random = make_kind(name, locale), Random(2)
    values = [kind.invent(random) for _ in range(30)]
    if name == "date":
        values += [str(date(1900, 1, 1) + timedelta(days=365 * years)) for years in range(200)]
    for value in values:
        assert accepts(kind.spoken(value), kind.say(value).lower().replace(",", "")), value


TEXT = st.one_of(
    st.text(max_size=12),
    st.text("0129 .,/-+$()", max_size=12),
    st.lists(
        st.sampled_from("12 4b 1/2 3rd N St Elm the Flat Apt # , - ' Box OH M1 4BT Jr Dr".split())  # noqa: SIM905
    ).map(" ".join),
    st.text("aBz1 .-'|()/éßİıŉǆ&", max_size=12),
)


OPEN = [make_kind("digits"), make_kind("code"), make_kind("address", "en-GB")]


@pytest.mark.parametrize("kind", [*EVERY[::2], *OPEN], ids=repr)
@settings(max_examples=150)
@given(text=TEXT)
def test_any_text_is_refused_or_gives_a_stable_value_that_can_be_said(kind, text):
    try:
        value = kind.parse(text)
    except InvalidValue:
        return
    assert kind.parse(value) == value
    assert kind.say(value)
    assert not accepts(kind.spoken(value), [])
    assert all(pronounce(word) for word in kind.spoken(value).words() - {ANY_WORD})


@every_kind
def test_the_fixed_grammars_are_small_and_sound(kind):
    grammars = [kind.rivals(), kind.complete(), kind.longest().complete(), carriers.hesitations()]
    grammars += [carriers.before(kind), carriers.after(kind), *map(command_wordings, Command)]
    for grammar in filter(None, grammars):
        assert sum(bool(arc.word) for arc in grammar.arcs) < 900
        assert not accepts(grammar, [])
        assert [word for word in grammar.words() - {ANY_WORD} if not is_known(word)] == []
        wordless = TopologicalSorter()
        for arc in grammar.arcs:
            assert arc.target != START
            assert arc.source != END
            if not arc.word:
                assert not arc.writes
                wordless.add(arc.target, arc.source)
        wordless.prepare()  # Raises on a cycle.


@pytest.mark.parametrize("name", ["digits", "code", "date", "amount", "yes_no"])
def test_no_carrier_sounds_like_a_value(name):
    kind = make_kind(name)

    def sounds(words):
        return {sum(each, ()) for each in product(*map(pronounce, words.split()))}

    value_words = kind.rivals().words() - {ANY_WORD} if name != "yes_no" else {"yes", "no", "right"}
    signs = set().union(*map(sounds, value_words - {"the", "of", "in", "on", "a", "and"}))
    for grammar in (carriers.before(kind), carriers.after(kind), carriers.hesitations()):
        for phrase in wordings(grammar):
            assert not sounds(phrase) & signs, phrase


@pytest.mark.parametrize(
    ("name", "unit"), [("digits", "10022"), ("code", "AA100"), ("name", "Allen")]
)
def test_a_grammar_grows_in_proportion_to_its_value(name, unit):
    short, long = (len(make_kind(name).spoken(unit * times).arcs) for times in (4, 8))
    assert long < 2.2 * short
