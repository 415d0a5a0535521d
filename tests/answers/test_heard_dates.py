from datetime import date

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ivr.answers.grammar import sample_words
from ivr.answers.heard_dates import heard_date
from ivr.answers.spoken_dates import one_date


@settings(max_examples=30)
@given(
    st.dates(date(1940, 1, 1), date(2020, 1, 1)),
    st.sampled_from(["en-US", "en-GB"]),
    st.randoms(use_true_random=True),
)
def test_any_wording_of_a_date_is_read_as_that_date(day, locale, random):
    assert heard_date(sample_words(one_date(day, locale), random), locale) == day.isoformat()


@pytest.mark.parametrize("said", ["", "march fourth", "february thirtieth nineteen eighty five"])
def test_other_words_are_no_date(said):
    assert heard_date(said.split(), "en-US") is None
