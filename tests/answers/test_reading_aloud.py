"""The words that a prompt's voice is given."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ivr.answers.kinds import LOCALES
from ivr.answers.reading_aloud import read_aloud

US, GB = "en-US", "en-GB"


@pytest.mark.parametrize(
    ("locale", "written", "said"),
    [
        (US, "Dial 911.", "Dial nine one one."),
        (GB, "999 calls are free.", "nine nine nine calls are free."),
        (US, "Pay $84.50 or $1.", "Pay eighty four dollars and fifty cents or one dollar."),
        (GB, "£1,200 or 5p.", "one thousand two hundred pounds or five pence."),
        (US, "Zip 30301 residents.", "Zip three zero three zero one residents."),
        (US, "1-800-555-0188.", "one, eight hundred, five five five, zero one eight eight."),
        (GB, "+44 (0)20 7946 0188.", "plus four four, two zero, seven nine four six, "
         "zero one eight eight."),
        (US, "Ask for ext. 204.", "Ask for extension two zero four."),
        (US, "By 3/4/2031.", "By March fourth, twenty thirty one."),
        (GB, "By 3/4/2031.", "By the third of April, twenty thirty one."),
        (US, "Like Jan 2, 1990.", "Like January second, nineteen ninety."),
        (US, "Ending in 1990.", "Ending in one nine nine zero."),
        (US, "Mon-Fri 1-5:30 p.m. Bye.", "Monday to Friday 1 to five thirty P M. Bye."),
        (US, "At 1207 W Elm St, Ste 4.", "At twelve oh seven West Elm Street, suite 4."),
        (US, "We are on Elm St. Press 1.", "We are on Elm Street. Press 1."),
        (US, "Ask Dr. Wu at St. Luke's.", "Ask Doctor Wu at Saint Luke's."),
        (US, "Key your PIN, then #.", "Key your pin, then pound."),
        (GB, "Press * or #.", "Press star or hash."),
        (US, "Such as KB204.", "Such as K, B, two, zero, four."),
        (US, "Wait 3-5 days.", "Wait 3 to 5 days."),
        (US, "Within 365 days, 100% of 1,250.", "Within 365 days, 100% of 1,250."),
        (US, "I heard", "I heard,"),
    ],
)  # fmt: skip
def test_a_prompt_is_said_as_a_person_would(locale, written, said):
    assert read_aloud(written, locale) == said


PIECES = [*"$£#*+-/:.,() 0129AS\n٣é", "St", "May", "pm", "x", "No", "2031", "0" * 45, "9" * 15]


@settings(max_examples=300, derandomize=True)
@given(st.lists(st.sampled_from(PIECES)).map("".join), st.sampled_from(LOCALES))
def test_any_text_keeps_its_words(text, locale):
    said = read_aloud(f"Hello {text} goodbye.", locale)
    assert said.startswith("Hello ")
    assert said.endswith(" goodbye.")
