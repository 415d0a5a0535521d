"""What the talk around a value says of it: a denial, a second value, or a command.

The talk is read once, without the stored value, and never decides in a claim's favour.
"""

from collections.abc import Sequence
from functools import cached_property, lru_cache
from itertools import groupby, pairwise
from math import exp
from typing import NamedTuple

from ivr.answers.carriers import phrases
from ivr.answers.commands import Command, backchannels
from ivr.answers.grammar import ANY_WORD
from ivr.answers.kind import Kind
from ivr.answers.yes_no import PlainYesNo
from ivr.speech.fillers import value_vocabulary, vocabulary
from ivr.speech.graphs import MID_BREAK
from ivr.speech.spotter import SpottedWord, Spotter

_BREAK_CHANCE = exp(-3)
_LEAST_FIT = -7.0
_OTHER_WORD = "<other>"
_REACH = 3  # A denial or an "or" bears on a value this many words away.
_VALUE_WORDS = 3  # So many of the kind's words in a row are a value, and no chance likeness.
_LIKE_TALK = {"oh", "two", "four", "A", "B", "C", "I", "O", "R", "U", "Y"}
_ENDS_DENIAL = {"but", "so", "and"}


class Word(NamedTuple):
    text: str  # A word, a phrase of the lexicon, or ANY_WORD.
    step: int  # Where it starts.
    end_step: int
    opens: bool  # Whether it is the first word, or follows a break.
    closes: bool


class Talk:
    """The words of one recording, as far as they matter to a question of one kind."""

    def __init__(self, spotter: Spotter) -> None:
        self._kind = kind = spotter.kind
        self._values = value_vocabulary(kind)
        spotted = spotter.all_words()
        is_break = (spotter.emissions[:, MID_BREAK] > _BREAK_CHANCE).tolist()
        starts = [word.first_step for word in spotted]
        breaks = [
            True,
            *(any(is_break[a:b]) for a, b in pairwise(starts)),
            True,
        ]
        self._words = [
            Word(
                self._trusted(word, spotter),
                word.first_step,
                word.end_step,
                breaks[place],
                breaks[place + 1],
            )
            for place, word in enumerate(spotted)
            if word.word not in _role("hesitation", kind)
        ]

    def _trusted(self, word: SpottedWord, spotter: Spotter) -> str:
        """An unknown word may come out as a denial that it hardly resembles."""
        denies = word.word in _role("denial", self._kind) or word.word in _role(
            "retraction", self._kind
        )
        return _OTHER_WORD if denies and spotter.fit(word) < _LEAST_FIT else word.word

    def beside(self, value: Sequence[SpottedWord]) -> tuple[list[Word], list[Word]]:
        """The words before the value and after it, each from the nearest outwards."""
        first, end = value[0].first_step + 2, value[-1].end_step - 1
        before = [word for word in reversed(self._words) if word.end_step <= first]
        return before, [word for word in self._words if word.step >= end]

    def objects_to(self, value: Sequence[SpottedWord]) -> bool:
        """Whether the talk denies the value that was found here, or gives a second one."""
        before, after = self.beside(value)
        said = [word.word for word in value]
        if isinstance(self._kind, PlainYesNo):
            courtesies = {"please", "thanks", "thank you", "sir", "ma'am", "okay", "sure"}
            return any(word.text not in courtesies for word in before + after)
        return (
            self._denies(before)
            or self.is_in_a_saying(value)
            or self._retracts(after, said)
            or self._gives_another(before, said)
            or self._gives_another(after, said)
        )

    def leaves_doubt(self, value: Sequence[SpottedWord]) -> bool:
        """Whether some of the talk may belong to the value, in a wording that we do not know."""
        before, after = self.beside(value)
        touching = [(word, value[0]) for word in before[:1] if not word.closes]
        touching += [(word, value[-1]) for word in after[:1] if not word.opens]
        within = self._words[len(before) : len(self._words) - len(after)]
        listed = vocabulary(self._kind)
        return (
            any(word.text == ANY_WORD or own.word in _LIKE_TALK for word, own in touching)
            or any(word.text in self._values for word in before + after)
            or any(
                word.text == ANY_WORD or not listed.issuperset(word.text.split()[1:])
                for word in within
            )
            or sum(len(word.text.split()) for word in within) != len(value)
        )

    @cached_property
    def value_words(self) -> list[str]:
        """The words that are a value or a part of one, and no mere likeness inside a sentence."""
        found = []
        for is_candidate, run in groupby(
            enumerate(self._words), lambda w: self._may_be_value(w[1])
        ):
            places, words = zip(*run, strict=True)
            listed = sum(word.text in self._values for word in words)
            if is_candidate and (listed > 1 or self._stands_out(places[0], places[-1])):
                found += [word.text if word.text in self._values else ANY_WORD for word in words]
        return found

    def command(self, answered: bool) -> Command | None:
        """Beside an answer, only a correction of it counts."""
        if answered:
            return Command.CORRECTION if self._corrects_itself() else None
        # One word, such as "help", may be a part of any sentence.
        said = {word.text for word in self._words if word.closes or " " in word.text} | {
            word.text
            for word, following in pairwise(self._words)
            if following.text == "please" or word.text in _role(Command.CORRECTION, self._kind)
        }
        return next((each for each in Command if said & _role(each, self._kind)), None)

    def is_correction(self) -> bool:
        markers = _role(Command.CORRECTION, self._kind) | _role("retraction", self._kind)
        return any(word.text in markers or word.text == "actually" for word in self._words[:_REACH])

    def is_backchannel(self) -> bool:
        """A murmur is often misheard. Where values are listed, any lone other word will do."""
        kind, murmurs = self._kind, backchannels(self._kind)
        if all(word.text in murmurs for word in self._words):
            return True
        lone = len(self._words) == 1 and not kind.open_vocabulary
        return lone and not self.value_words and not self.command(answered=False)

    def _corrects_itself(self) -> bool:
        """A marker right after some of a value. After all of it, "sorry" is only politeness."""
        markers, words = _role(Command.CORRECTION, self._kind), self._words
        return any(
            words[place].text in markers
            and self._is_value(words[place - 1])
            and ("sorry" not in words[place].text or any(map(self._is_value, words[place:])))
            for place in range(1, len(words))
        )

    def _denies(self, before: Sequence[Word]) -> bool:
        for place, word in enumerate(before[: _REACH + 1]):
            if not _role("denial", self._kind).isdisjoint(
                [word.text, word.text.split()[-1]]
            ) and not (place and word.closes):
                return True
            if word.closes or word.text in _ENDS_DENIAL:
                break
        return False

    def is_in_a_saying(self, value: Sequence[SpottedWord]) -> bool:
        """As "no" is in "no idea", and "one" in "one moment"."""
        if self._kind.open_vocabulary or not 0 < len(value) <= 2:
            return False
        started = [word for word in self._words if word.step < value[-1].end_step - 1]
        words = started[-1].text.split() if started else []
        return len(words) > 1 and not vocabulary(self._kind).issuperset(words)

    def _retracts(self, after: Sequence[Word], said: Sequence[str]) -> bool:
        retractions = _role("retraction", self._kind)
        if self._kind.name == "yes_no" and not (retractions | {"not"}).isdisjoint(said):
            return False  # A further "no" agrees with the first.
        corrections = _role(Command.CORRECTION, self._kind) - {"sorry", "i'm sorry"}
        if after and after[0].text in ("that", "it", "but"):
            after = after[1:]
        elif len(after) > _REACH and after[0].opens and not after[0].closes:
            retractions -= {"no", "isn't", "wasn't"}  # These also start sentences of their own.
        return bool(after) and after[0].text in retractions | corrections

    def _gives_another(self, side: Sequence[Word], said: Sequence[str]) -> bool:
        kind, place = self._kind, 0
        markers = _role("alternative", kind) | _role(Command.CORRECTION, kind) | {"no"}
        names = not vocabulary(kind).issuperset(said)
        for is_value, group in groupby(side, self._is_value):
            run, between = list(group), [word.text for word in side[:place]]
            place += len(run)
            listed = [word.text for word in run if word.text in self._values]
            if not is_value or (len(listed) == len(run) and self._repeats(listed, said)):
                continue
            if len(listed) >= _fewest_words(kind):
                return True
            offered = between == ["and"] or (len(between) <= _REACH and markers & set(between))
            if offered and (listed or (names and run[-1].closes)):
                return True
        return names and self._is_lone_name(side)

    def _repeats(self, listed: Sequence[str], said: Sequence[str]) -> bool:
        if self._kind.name == "yes_no":
            return any(
                {*listed, *said} <= self._kind.spoken(each).words() for each in ("yes", "no")
            )
        return f" {' '.join(listed)} " in f" {' '.join(said)} "

    def _is_value(self, word: Word) -> bool:
        return word.text in self._values or (self._kind.open_vocabulary and word.text == ANY_WORD)

    def _may_be_value(self, word: Word) -> bool:
        """A name or a phrase may also be a common word."""
        return self._is_value(word) or (
            self._kind.open_vocabulary and word.text in _content_words(self._kind)
        )

    def _is_lone_name(self, side: Sequence[Word]) -> bool:
        """Whether all that is said on one side is a word that could be a guess at the name."""
        words = [word for word in side if word.text not in _links("before", self._kind)]
        if len(words) != 1 or words[0].text in self._values:
            return False
        return self._may_be_value(words[0]) and words[0].closes and len(side) <= _REACH

    def _stands_out(self, first: int, last: int) -> bool:
        """Whether there is a break or a link on each side of these words."""
        words, kind = self._words, self._kind
        opens = first == 0 or words[first].opens or _is_link(words[first - 1].text, "before", kind)
        closes = last == len(words) - 1 or words[last].closes
        return opens and (closes or _is_link(words[last + 1].text, "after", kind))


@lru_cache(maxsize=2048)
def _role(role: str, kind: Kind) -> frozenset[str]:
    return frozenset(phrases(role, kind))


@lru_cache(maxsize=512)
def _links(side: str, kind: Kind) -> frozenset[str]:
    return _role(f"link-{side}", kind).union(backchannels(kind), *(_role(c, kind) for c in Command))


def _is_link(phrase: str, side: str, kind: Kind) -> bool:
    nearest = phrase.split()[-1 if side == "before" else 0]
    return not _links(side, kind).isdisjoint([phrase, nearest])


@lru_cache(maxsize=256)
def _content_words(kind: Kind) -> frozenset[str]:
    known = _links("before", kind) | _links("after", kind)
    return frozenset(word for word in _role("common", kind) - known if " " not in word)


def _fewest_words(kind: Kind) -> int:
    """How many of its words make a second value."""
    return (
        1 if kind.name in ("yes_no", "choice") else min(*kind.key_lengths() or (), 99, _VALUE_WORDS)
    )
