"""What in the talk around a value speaks against it: a denial, or a second value."""

from collections.abc import Sequence
from itertools import groupby

from ivr.answers.grammar import ANY_WORD
from ivr.answers.kind import Kind
from ivr.answers.yes_no import PlainYesNo, YesNo, agree
from ivr.speech.hearing import STEP_SECONDS
from ivr.speech.spotter import SpottedWord, is_name
from ivr.speech.talk import Talk, Word

_REACH = 3  # A denial or an "or" bears on a value this many words away.
_VALUE_WORDS = 3  # So many of the kind's words in a row are a value, and no chance likeness.
_LONGEST_WORD_SECONDS = 1.1
_SAYING_WORDS = 2
_CONJUNCTIONS = {"and", "but", "so"}
_SENTENCE_OPENERS = {"no", "isn't", "wasn't"}
_LIKE_TALK = {"oh", "two", "four", "A", "B", "C", "I", "O", "R", "U", "Y"}


class Objections:
    """For a value that was spotted at one place in the talk."""

    def __init__(self, talk: Talk, value: Sequence[SpottedWord]) -> None:
        self._talk, self._kind, self._roles = talk, talk.kind, talk.roles
        self._said = [word.word for word in value]
        self._before, self._after = talk.beside(value)
        self._within = talk.words[len(self._before) : len(talk.words) - len(self._after)]
        self._overlapping = [word for word in self._before if word.end_step > value[0].first_step]

    def nearest_clauses(self) -> tuple[int, int]:
        """How many words the clause before the value has, and the one after it.

        A sentence that the value is itself a part of counts as none.
        """
        sides = (
            [(word.closes, word.opens) for word in self._before],
            [(word.opens, word.closes) for word in self._after],
        )
        counts = []
        # The breaks are on the value's side of each word, and on its far side.
        for side, breaks in zip((self._before, self._after), sides, strict=True):
            count = next((at for at, (_, far) in enumerate(breaks, 1) if far), len(breaks))
            count += any(map(_is_long, side[:1]))
            counts.append(0 if count > 1 and not breaks[0][0] else count)
        return counts[0], counts[1]

    def rule_out(self) -> bool:
        """Whether the value must not be accepted, however well it sounds."""
        if isinstance(self._kind, PlainYesNo):
            others = {word.text for word in self._before + self._after}
            return self._is_in_a_saying() or not others <= self._roles.courtesies
        return (
            self._is_in_a_saying()
            or self._is_in_a_sentence()
            or self._is_denied()
            or self._is_retracted()
            or self._has_another(self._before)
            or self._has_another(self._after)
        )

    def leave_doubt(self) -> bool:
        """Whether the caller may have given some other value, in a wording that we do not know."""
        touching = [(word, self._said[0]) for word in self._before[:1] if not word.closes]
        touching += [(word, self._said[-1]) for word in self._after[:1] if not word.opens]
        within = [word.text.split() for word in self._within]
        return (
            self.rule_out()
            or any(word.text == ANY_WORD or own in _LIKE_TALK for word, own in touching)
            or any(word.text in self._roles.values for word in self._before + self._after)
            # Read as talk, the value's own place must come out much the same.
            or sum(map(len, within)) != len(self._said)
            or [ANY_WORD] in within
            or any(not self._roles.listed.issuperset(phrase[1:]) for phrase in within)
        )

    def _is_in_a_saying(self) -> bool:
        """As "no" is in "no idea", and "one" in "one moment"."""
        is_short = isinstance(self._kind, YesNo) or len(self._said) <= _SAYING_WORDS
        return (
            is_short
            and not self._kind.open_vocabulary
            and any(
                word.text in self._roles.sayings and not set(word.text.split()) <= set(self._said)
                for word in self._overlapping + self._within
            )
        )

    def _is_in_a_sentence(self) -> bool:
        """A yes or a no in everyday words, such as "it is" or "right", must be a whole clause."""
        if not isinstance(self._kind, YesNo) or not self._roles.values.isdisjoint(self._said):
            return False
        allowed = self._roles.links_before | self._roles.courtesies
        return any(
            not word.closes and word.text not in allowed for word in self._before[:1]
        ) or any(
            not word.opens and word.text not in self._roles.courtesies for word in self._after[:1]
        )

    def _is_denied(self) -> bool:
        for place, word in enumerate(self._before[: _REACH + 1]):
            if word.text in self._roles.denials and not (
                place and (word.closes or word.is_doubtful)
            ):
                return True
            if word.closes or word.text in _CONJUNCTIONS:
                break
        return False

    def _is_retracted(self) -> bool:
        after, markers = self._after, self._roles.retractions | self._roles.corrections
        if isinstance(self._kind, YesNo):  # Any "no" soon after a yes will do, however blurred.
            takes_back = any(word.text in self._roles.retractions for word in after[:_REACH])
            denies = any(
                word.text in self._roles.denials and (word.closes or not word.opens)
                for word in self._within + after[:1]
            )
            return (takes_back or denies) and not agree("no", self._said)
        if after and after[0].text in ("that", "it", "but"):
            after = after[1:]
        elif len(after) > _REACH and after[0].opens and not after[0].closes:
            markers -= _SENTENCE_OPENERS
        return any(
            word.text in markers
            and not (word.is_doubtful and word.opens)
            and not word.text.endswith("sorry")
            for word in after[:1]
        )

    def _has_another(self, side: Sequence[Word]) -> bool:
        """Whether one side holds a whole value, or offers a part of one as an alternative."""
        has_name = any(is_name(word, self._kind) for word in self._said)
        passed: list[str] = []
        for is_value, group in groupby(side, self._talk.is_value):
            run = list(group)
            texts = [word.text for word in run]
            if is_value and not self._repeats(texts if side is self._after else texts[::-1]):
                symbols = sum(word.text != ANY_WORD for word in run)
                clear = sum(word.text != ANY_WORD and not word.is_doubtful for word in run)
                is_offered = passed == ["and"] or (
                    len(passed) <= _REACH and not self._roles.alternatives.isdisjoint(passed)
                )
                fewest = _fewest_words(self._kind)
                if clear >= fewest or symbols >= max(fewest, len(self._said)):
                    return True
                if is_offered and (symbols or (has_name and run[-1].closes)):
                    return True
            passed += texts
        return has_name and self._is_lone_name(side)

    def _repeats(self, words: Sequence[str]) -> bool:
        if isinstance(self._kind, YesNo):
            return any(agree(value, [*words, *self._said]) for value in ("yes", "no"))
        return f" {' '.join(words)} " in f" {' '.join(self._said)} "

    def _is_lone_name(self, side: Sequence[Word]) -> bool:
        """Whether the next word stands alone and could be a guess at the name, as in a list."""
        place = next((at for at, word in enumerate(side) if word.text != "it's"), 0)
        return any(
            self._talk.may_be_value(word)
            and word.text not in self._roles.values
            and word.closes
            and not _is_long(word)
            and (word.opens or place > 0 or [each.text for each in side[1:]] == ["it's"])
            for word in side[place : place + 1]
        )


def _is_long(word: Word) -> bool:
    """Whether it must be several words whose starts were not heard."""
    return (word.end_step - word.first_step) * STEP_SECONDS > _LONGEST_WORD_SECONDS


def _fewest_words(kind: Kind) -> int:
    """How many of its words make a second value."""
    if kind.name in ("yes_no", "choice"):
        return 1
    return min([*(kind.key_lengths() or ()), _VALUE_WORDS])
