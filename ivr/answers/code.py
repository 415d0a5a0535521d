"""Letters and digits: a booking reference, a policy number, a British postcode."""

import re
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from random import Random
from string import digits as DIGITS
from typing import Annotated, Self

from ivr.answers.builder import Builder, Rest
from ivr.answers.grammar import END, Grammar
from ivr.answers.kind import FormatKey, InvalidFormat, InvalidValue, Kind
from ivr.answers.letters import LETTERS, say_letter, spelling_phrases
from ivr.answers.locales import CONVENTIONS, Locale
from ivr.answers.numbers import SMALL, any_number
from ivr.answers.strings import Groups, Length, allowed_lengths, check_length
from ivr.answers.text import on_keys, tidy

_SIGNS = DIGITS + LETTERS
_SEPARATORS = ("dash", "hyphen", "slash", "space")
_POSTCODE = re.compile("[A-Z]{1,2}[0-9][A-Z0-9]?[0-9][A-Z]{2}")
_POSTCODE_AREAS = ("B", "BS", "CF", "E", "EH", "G", "L", "LS", "M", "N", "NE", "NG", "S", "SW")


@dataclass(frozen=True, kw_only=True)
class Code(Kind):
    name = "code"
    spelled = True
    length: Length = None
    postcode: Annotated[bool, FormatKey(bool, "For a code: it is a British postcode.")] = False

    def __post_init__(self) -> None:
        object.__setattr__(self, "length", allowed_lengths(self.length) or None)
        if not isinstance(self.postcode, bool):
            raise InvalidFormat("postcode must be true or false")
        if self.postcode and self.length:
            raise InvalidFormat("a postcode has its own length: leave length out")

    @cached_property
    def lengths(self) -> tuple[int, ...]:
        return (5, 6, 7) if self.postcode else allowed_lengths(self.length)

    def parse(self, text: str) -> str:
        code = re.sub(r"[ ./_-]", "", re.sub(r"^([0-9]+)\.0$", r"\1", tidy(text)))
        if not re.fullmatch("[A-Za-z0-9]+", code):
            raise InvalidValue("expected letters from A to Z and digits")
        if self.postcode and not _POSTCODE.fullmatch(code.upper()):
            raise InvalidValue("expected a full British postcode, such as SW1A 1AA")
        return check_length(code.upper(), self.lengths, "letters and digits")

    def spoken(self, value: str) -> Grammar:
        builder = Builder()
        if self._is_postcode(value):
            inward = self._inward(builder, list(value[-3:]))
            return builder.finish(Groups(builder, self.locale, value[:-3], then=inward).build())
        return builder.finish(Groups(builder, self.locale, value, separators=_SEPARATORS).build())

    def say(self, value: str) -> str:
        return ", ".join(
            SMALL[int(sign)] if sign in DIGITS else say_letter(sign, self.locale) for sign in value
        )

    def rivals(self) -> Grammar:
        return _rivals(self.locale)

    def complete(self) -> Grammar | None:
        return _complete(self) if self.lengths else None

    def longest(self) -> Self:
        if not self.length:  # Nothing follows a postcode's last two letters.
            return self
        return replace(self, length=self.lengths[-1], finished=True)

    def invent(self, random: Random) -> str:
        if self.postcode:
            unit = "".join(random.choices("ABDEFGHJLNPQRSTUWXYZ", k=2))
            return f"{random.choice(_POSTCODE_AREAS)}{random.randint(10, 299)}{unit}"
        length = random.choice(self.lengths or (5, 6, 7))
        letters = random.choices(LETTERS, k=(length + 1) // 2)
        return "".join(letters + random.choices(DIGITS, k=length // 2))

    def guess_chance(self) -> float:
        # On the keypad a letter is one of eight keys. Codes share prefixes, so one comes free.
        return 0.125 ** max(1, min(self.lengths, default=5) - 1)

    def say_hint(self) -> str:
        return "Say each letter and digit in turn."

    def key_lengths(self) -> tuple[int, ...]:
        return self.lengths

    def keyed(self, value: str) -> frozenset[str]:
        return frozenset([on_keys(value)])

    def key_hint(self) -> str:
        ending = "" if len(self.lengths) == 1 else f" Then press {self.conventions.hash_key}."
        return f"Key it in. For a letter, press the key that shows it, once.{ending}"

    def _is_postcode(self, value: str) -> bool:
        return self.postcode or (
            self.conventions.lettered_postcodes
            and not self.length
            and bool(_POSTCODE.fullmatch(value))
        )

    def _inward(self, builder: Builder, slots: list[str]) -> Rest:
        """No number spans a postcode's halves: "S twenty, one A B" is S20 1AB, not S2 1AB."""
        return builder.optional(["space"], Groups(builder, self.locale, slots).build())


@lru_cache(maxsize=64)
def _complete(kind: Code) -> Grammar:
    builder = Builder()
    if kind.postcode:
        inward = kind._inward(builder, [DIGITS, LETTERS, LETTERS])
        outward = [LETTERS, _SIGNS, _SIGNS, _SIGNS]
        return builder.finish(Groups(builder, kind.locale, outward, (2, 3, 4), inward).build())
    slots = [_SIGNS] * kind.lengths[-1]
    groups = Groups(
        builder, kind.locale, slots, kind.lengths, finished=kind.finished, separators=_SEPARATORS
    )
    return builder.finish(groups.build())


@lru_cache
def _rivals(locale: Locale) -> Grammar:
    builder = Builder()
    also = [*spelling_phrases(), *CONVENTIONS[locale].repeats]
    return builder.finish(any_number(builder, locale, END, also, between=_SEPARATORS))
