"""Reads a date out of spoken words, for a search. No answer is ever verified this way."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from datetime import date
from itertools import chain, product

from ivr.answers.grammar import END, START, Grammar
from ivr.answers.locales import Locale
from ivr.answers.numbers import cardinal, digit_by_digit, ordinal
from ivr.answers.spoken_dates import one_date, year_wordings
from ivr.answers.written_dates import MONTHS, YEARS


def heard_date(words: Sequence[str], locale: Locale) -> str | None:
    """The ISO date that these words are a wording of. Two digits of a year mean the latest past."""
    text = f" {' '.join(words)} "

    def is_heard(wordings: Iterable[str]) -> bool:
        return any(f" {wording} " in text for wording in wordings)

    def in_numbers(number: int) -> list[str]:
        return [cardinal(number), ordinal(number), *digit_by_digit(f"{number:02}", locale)]

    years = [year for year in YEARS if is_heard(chain(*year_wordings(year, locale)))]
    months = [
        month
        for month, name in enumerate(MONTHS, 1)
        if is_heard([name, name[:3], name[:4], *in_numbers(month)])
    ]
    days = [day for day in range(1, 32) if is_heard(in_numbers(day))]
    fitting = []
    for year, month, day in product(years, months, days):
        with suppress(ValueError):  # No such date.
            if _allows(one_date(one := date(year, month, day), locale), words):
                fitting.append(one)
    if len({(one.year % 100, one.month, one.day) for one in fitting}) != 1:
        return None
    return max([one for one in fitting if one <= date.today()] or fitting).isoformat()


def _allows(grammar: Grammar, words: Sequence[str]) -> bool:
    def after(states: set[int], word: str) -> set[int]:
        return {arc.target for arc in grammar.arcs if arc.word == word and arc.source in states}

    def with_wordless_steps(states: set[int]) -> set[int]:
        while more := after(states, "") - states:
            states |= more
        return states

    states = with_wordless_steps({START})
    for word in words:
        states = with_wordless_steps(after(states, word))
    return END in states
