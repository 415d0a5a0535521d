"""Reads a whole recording as talk, to find commands and whatever may be a value.

The reading is made once, without the stored value, and never decides in a claim's favour.
"""

from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import groupby, pairwise
from math import exp
from typing import NamedTuple

from ivr.answers.commands import Command
from ivr.answers.grammar import ANY_WORD
from ivr.speech.graphs import MID_BREAK
from ivr.speech.roles import roles
from ivr.speech.spotter import SpottedWord, Spotter

_BREAK_CHANCE = exp(-3)
# An unknown word may come out as a denial or a digit that it hardly resembles.
_LEAST_DENIAL_FIT, _LEAST_VALUE_FIT = -7.0, -2.5
_OPENING_WORDS = 3


class Word(NamedTuple):
    text: str  # A word, a phrase of the lexicon, or ANY_WORD.
    first_step: int
    end_step: int
    opens: bool  # Whether it is the first word, or follows a break.
    closes: bool  # Whether it is the last word, or a break follows it.
    is_doubtful: bool  # Whether it is a denial or a word of the kind that fits the sounds badly.


class Talk:
    """The words of one recording, as far as they matter to a question of one kind."""

    def __init__(self, spotter: Spotter) -> None:
        self.kind = spotter.kind
        self.roles = roles(spotter.kind)
        self.words = list(self._read(spotter))

    def _read(self, spotter: Spotter) -> Iterator[Word]:
        spotted = spotter.all_words()
        is_break = (spotter.emissions[:, MID_BREAK] > _BREAK_CHANCE).tolist()
        gaps = (is_break[a.first_step : b.first_step] for a, b in pairwise(spotted))
        breaks = [True, *map(any, gaps), True]
        for word, (opens, closes) in zip(spotted, pairwise(breaks), strict=False):
            text = word.word
            denies = text in self.roles.denials or text in self.roles.retractions
            least = _LEAST_DENIAL_FIT if denies else _LEAST_VALUE_FIT
            is_doubtful = (denies or text in self.roles.values) and spotter.fit(word) < least
            if text not in self.roles.hesitations:
                yield Word(text, word.first_step, word.end_step, opens, closes, is_doubtful)

    def beside(self, value: Sequence[SpottedWord]) -> tuple[list[Word], list[Word]]:
        """The words before the value and after it, each from the nearest outwards."""
        first, end = value[0].first_step, value[-1].end_step
        # The two searches may put a boundary a step or two apart.
        before = [w for w in self.words if w.first_step < first - 1 and w.end_step <= first + 2]
        after = [w for w in self.words if w.first_step >= end - 1 and w.end_step > end]
        return before[::-1], after

    def is_value(self, word: Word) -> bool:
        """Whether it is one of the kind's words or, where any word can be, an unknown one."""
        is_unknown_name = self.kind.open_vocabulary and word.text == ANY_WORD
        return is_unknown_name or word.text in self.roles.values

    def may_be_value(self, word: Word) -> bool:
        return self.is_value(word) or word.text in self.roles.possible_names

    @cached_property
    def value_words(self) -> list[str]:
        """The words that are a value or a part of one, and no mere likeness inside a sentence."""
        found, end, values = [], 0, self.roles.values
        for is_candidate, group in groupby(self.words, self.may_be_value):
            run = [word.text if word.text in values else ANY_WORD for word in group]
            first, end = end, end + len(run)
            if is_candidate and (len(run) - run.count(ANY_WORD) > 1 or self._stand_out(first, end)):
                found += run
        return found

    def command(self, answered: bool) -> Command | None:
        """Beside an answer, only a correction of it counts."""
        if answered:
            return Command.CORRECTION if self._corrects_itself() else None
        # One word, such as "help", may be a part of any sentence, so it must end a clause.
        said = {
            word.text
            for word, following in pairwise(self.words + self.words[-1:])
            if word.closes
            or " " in word.text
            or word.text in self.roles.corrections
            or following.text == "please"
        }
        return next((each for each in Command if said & self.roles.commands[each]), None)

    def is_correction(self) -> bool:
        markers = self.roles.corrections | self.roles.retractions | {"actually"}
        return any(word.text in markers for word in self.words[:_OPENING_WORDS])

    def is_backchannel(self) -> bool:
        """A murmur is often misheard. Where values are listed, any other lone word will do."""
        if all(word.text in self.roles.backchannels for word in self.words):
            return True
        is_lone = len(self.words) == 1 and not self.kind.open_vocabulary
        return is_lone and not self.value_words and not self.command(answered=False)

    def _corrects_itself(self) -> bool:
        """A marker right after some of a value. After all of it, "sorry" is only politeness."""
        return any(
            marker.text in self.roles.corrections
            and self.is_value(word)
            and ("sorry" not in marker.text or any(map(self.is_value, self.words[place:])))
            for place, (word, marker) in enumerate(pairwise(self.words), 1)
        )

    def _stand_out(self, first: int, end: int) -> bool:
        """Whether there is a break or a link on each side of these words."""
        words = self.words
        opens = first == 0 or words[first].opens or words[first - 1].text in self.roles.links_before
        closes = end == len(words) or words[end - 1].closes
        return opens and (closes or words[end].text in self.roles.links_after)
