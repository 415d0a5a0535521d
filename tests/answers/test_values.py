"""Values as they are typed and keyed, and the formats of questions."""

from datetime import date

import pytest

from ivr.answers.kind import InvalidFormat, InvalidValue
from ivr.answers.kinds import make_kind, written_kind
from ivr.answers.written_dates import readings

GB = {"locale": "en-GB"}
PHONE = {"length": [7, 10]}

# Kind, format, the stored value, and ways to type it.
TYPED = [
    ("digits", {}, "01234", ["01234", " 01 234\u00a0", "'01234", '="01234"', "\uff101234\u200e"]),
    ("digits", {"length": 5}, "12345", ["12345.0", "12,345", "12345-6789"]),
    ("digits", PHONE, "4155550100", ["(415) 555-0100", "415.555.0100", "+1 415\u2013555\u20130100",
                                     "1-415-555-0100", "14155550100", "+14155550100"]),
    ("digits", PHONE, "5550000", ["555.0000"]),
    ("digits", {"length": 11}, "14155550100", ["+1 415 555 0100"]),
    ("digits", GB, "02079460000", ["+44 20 7946 0000", "+44 (0)20 7946 0000", "020 7946 0000"]),
    ("date", {}, "1985-03-04", ["3/4/1985", "03-04-85", "1985/3/4", "19850304", "03041985",
                                "March 4th, 1985", "the 4th of March 1985", "04-MAR-85", "4Mar1985",
                                "Monday, Mar. 4, 1985", "1985-03-04 00:00:00", "3/4/1985 12:00 AM",
                                "1985-03-04T00:00:00.000+01:00", "4 March '85"]),
    ("date", GB, "1985-04-03", ["3/4/1985", "03.04.1985", "03041985", "April 3 1985"]),
    ("date", {}, "1985-08-21", ["21/8/1985", "21st August 1985"]),
    ("name", {}, "O'Neill-Day", ["O\u2019NEILL - DAY", " o'neill-day "]),
    ("name", {}, "Zoë Lee Jr", ["Zoe\u0308  Lee, Jr."]),
    ("name", {}, "Niamh (neev) Ng (/IH NG/) | Nia", ["niamh ng (NEEV /ih1 ng/)|nia|"]),
    ("code", {"length": 5}, "AB123", ["ab-123", "A B 1 2 3", "\uff21b123"]),
    ("code", {"postcode": True}, "SW1A1AA", ["sw1a 1aa"]),
    ("yes_no", {}, "yes", ["Yes", "Y", "TRUE", "1"]),
    ("yes_no", {}, "no", ["NO", "n", "False", "0"]),
    ("amount", {}, "1234.50", ["$1,234.50", "1234.5", "USD 1 234.50", "1.234,50", "1234,5",
                               "1234.5000", "1234.4999999999998"]),
    ("amount", GB, "1234.00", ["£1,234", "1234 GBP"]),
    ("phrase", {}, "st john's wood", ["St. John\u2019s  Wood!"]),
    ("choice", {"options": ["Checking | current", "Savings"]}, "checking", ["CURRENT", "Checking"]),
    ("code", {"pattern": "aa-999"}, "XK204", ["xk 204"]),
    ("phone", {}, "+12065550188", ["206.555.0188", "1 (206) 555-0188 x4", "2065550188.0"]),
    ("phone", GB, "+441134960200", ["0113 496 0200", "+44 (0)113 496 0200", "1134960200"]),
    ("address", {}, "9 ELM ST, APT 2", ["9 Elm St.\nApt. 2", " 9  elm st,, apt 2 (rear)"]),
]  # fmt: skip

REFUSED = [
    ("digits", {}, ["", "12a", "12.5", "-5", "1.23457E+11", "1,23", "1" * 41, "1234 | 5678"]),
    ("digits", {"length": 5}, ["2134", "123456"]),
    ("date", {}, ["2/30/1985", "13/13/1985", "March 1985", "31110", "1/2/1899", "1/2/985", "soon"]),
    ("name", {}, ["", "-", "Lee, Ann", "R2D2", "李", "Ann (", "(an)", "Ann (/XX/)", "a" * 81]),
    ("code", {}, ["", "AB#1", "É1", "ß1"]),
    ("code", {"postcode": True}, ["SW1A", "12345"]),
    ("yes_no", {}, ["", "maybe", "2"]),
    ("amount", {}, ["", "$", "-5", "(5.00)", "1.234", "£5", "1$2", "1,23,4", "1000000000", "1e3"]),
    ("phrase", {}, ["", "...", "東京", "word " * 21]),
    ("choice", {"options": ["red", "blue"]}, ["green", "red | blue"]),
    ("code", {"pattern": ["AA9", "99"]}, ["A19", "AA", "AA99"]),
    ("phone", {}, ["", "555-0188", "206 555 01888", "call me", "+999 1234567"]),
    (
        "address",
        {},
        ["", "12", "Elm Street", "Elm St, Tulsa, OK 74103", "1 東京", "1 A St | 2 B St"],
    ),
]


@pytest.mark.parametrize(("name", "format", "value", "texts"), TYPED)
def test_each_way_to_type_a_value_gives_one_stored_form(name, format, value, texts):
    kind = make_kind(name, **format)
    assert {text: kind.parse(text) for text in texts} == dict.fromkeys(texts, value)


@pytest.mark.parametrize(("name", "format", "texts"), REFUSED)
def test_a_bad_value_is_refused_without_being_repeated(name, format, texts):
    for text in [*texts, "7" * 1_000_000]:
        with pytest.raises(InvalidValue, match="expected") as error:
            make_kind(name, **format).parse(text)
        assert len(text) < 5 or text not in str(error.value)


def test_two_digits_that_fit_two_centuries_are_no_year():
    with pytest.raises(InvalidValue, match="four-digit year"):
        make_kind("date").parse(f"1/2/{date.today():%y}")


def test_a_date_is_read_in_each_order_that_fits():
    assert readings("3/4/1985") == {"MDY": "1985-03-04", "DMY": "1985-04-03"}
    assert readings("23/4/1985") == {"DMY": "1985-04-23"}


@pytest.mark.parametrize(
    ("name", "format", "value", "keys", "slip"),
    [
        ("digits", {"length": 4}, "0123", {"0123"}, "123"),
        ("date", {}, "1985-03-24", {"03241985"}, "24031985"),
        ("date", GB, "1985-03-24", {"24031985"}, "24031885"),
        ("name", {}, "Zoë O'Day | Jo", {"9636329", "56"}, "10"),
        ("code", {"length": 4}, "AZ10", {"2910"}, "29101"),
        ("yes_no", {}, "no", {"2"}, "3"),
        ("amount", {}, "42.50", {"4250"}, ""),
        ("amount", {}, "125.00", {"12500"}, ""),
        ("amount", {}, "1.25", {"125"}, ""),
        ("amount", {}, "0.50", {"50", "050"}, "*"),
        ("amount", {"tolerance": 0.01}, "42.00", {"4199", "4200", "4201"}, ""),
        ("amount", {"tolerance": "$0.01"}, "42.00", {"4199", "4200", "4201"}, ""),
        ("choice", {"options": ["red", "blue"]}, "blue", {"2"}, "3"),
        ("name", {}, "Al B Wu Jr", {"2529857", "25298", "2598"}, "1"),
        ("code", {"pattern": "A99"}, "Q10", {"710"}, "110"),
        ("phone", {}, "+12065550188", {"2065550188", "12065550188", "01112065550188"}, "5550188"),
        ("address", {}, "9 ELM ST", set(), "9"),
        ("phrase", {}, "open sesame", set(), "1"),
    ],
)
def test_keys(name, format, value, keys, slip):
    kind = make_kind(name, **format)
    assert kind.keyed(value) == keys
    assert all(map(kind.valid_keys, keys))
    assert not kind.valid_keys(slip)
    assert bool(kind.key_hint()) == bool(keys)


@pytest.mark.parametrize(
    ("name", "format", "message"),
    [
        ("number", {}, "unknown kind"),
        ("date", {"locale": "fr-FR"}, "unknown locale"),
        ("date", {"length": 8}, "takes no format"),
        ("digits", {"finished": True}, "takes length"),
        *[("digits", {"length": bad}, "1 to 40") for bad in (0, 41, "5", True, [], [5, None])],
        ("code", {"postcode": True, "length": 6}, "its own length"),
        *[("amount", {"tolerance": bad}, "0 to 100") for bad in (-1, "5%", float("nan"))],
        *[("code", {"pattern": bad}, "A for a letter") for bad in ("", "AB99", "A" * 41, [None])],
        ("code", {"pattern": "A9", "length": 3}, "leave length out"),
        ("code", {"pattern": "A9", "postcode": True}, "leave pattern out"),
        ("choice", {}, "needs options"),
        ("choice", {"options": "red"}, "needs options"),
        ("choice", {"options": [True, "red"]}, "quotes"),
        ("choice", {"options": ["Red", "blue | the red"]}, "1 and 2 are said alike"),
    ],
)
def test_a_bad_format_is_named(name, format, message):
    with pytest.raises(InvalidFormat, match=message):
        make_kind(name, **format)


def test_a_row_of_a_table_gives_any_format():
    row = {"audio": "a.wav", "length": "", "pattern": "AA9; 99", "postcode": "no"}
    assert written_kind("code", "EN_gb", row) == make_kind("code", "en-GB", pattern=["99", "AA9"])


def test_equal_formats_are_one_kind():
    assert len({make_kind("digits", length=[10, 7]), make_kind("digits", length=(7, 10))}) == 1
