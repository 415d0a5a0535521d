"""Rewrites a prompt so that a synthesiser says its numbers and short forms as a person would."""

import re
from collections.abc import Callable
from functools import partial
from re import Match

from ivr.answers.address import say_house_number
from ivr.answers.amount import Amount
from ivr.answers.code import Code
from ivr.answers.date import Date
from ivr.answers.digits import Digits, say_digits
from ivr.answers.kind import InvalidValue
from ivr.answers.locales import CONVENTIONS, Locale
from ivr.answers.numbers import cardinal, ordinal, two_digits
from ivr.answers.spoken_dates import year_wordings
from ivr.answers.written_addresses import DIRECTIONS, STREET_TYPES
from ivr.answers.written_dates import MONTHS

Rule = Callable[[Locale, Match[str]], str]

_RULES: list[tuple[re.Pattern[str], Rule]] = []
_MONTH_NAMES = {name.title(): month.title() for month in MONTHS for name in (month, month[:3])}
_MONTH_NAMES["Sept"] = "September"
_WEEKDAYS = {
    name: day
    for day in ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")
    for name in (day, day[:3])
}
_MONTH = "|".join(sorted(_MONTH_NAMES, key=len, reverse=True))
_WEEKDAY = "|".join(_WEEKDAYS)
_DAY = r"([12]\d|3[01]|0?[1-9])(?:st|nd|rd|th)?\b"
_YEAR = r"((?:19|20)\d{2})\b"
_STREET_TYPE = "|".join(form.title() for form in STREET_TYPES)
_ALSO_WORDS = ("ally", "app", "arc", "centre", "est", "la")
_SHORT_STREET_TYPE = "|".join(
    form.title() for form, word in STREET_TYPES.items() if form not in (word, *_ALSO_WORDS)
)
_STREET_WORD = r"(?:[A-Z][\w']*\.?|\d+(?:st|nd|rd|th))"
_STREET = rf"(?:{_STREET_WORD} ){{1,4}}(?:{_STREET_TYPE})\b"
_TIME = r"\d{1,2}(?::\d{2})? ?(?:[ap]m\b|[ap]\.m\b)|\d{1,2}:\d{2}"
# The full stop of "p.m." stays where it also ends a sentence.
_AM_OR_PM = r"( ?(?i:([ap])(?:m\b|\.m\b))(?:\.(?! [A-Z]|$))?)"
_BEFORE_DIGITS = re.compile(
    r"\b(dial|call|text|press|key|enter|extension|code|pin|number|ending|ends)( in| with| is)?:? $",
    re.IGNORECASE,
)
_HELPLINES = ("911", "988", "711", "999", "111", "112")
_COUNTED = re.compile(r" ?(%|percent\b|(?!(is|as|was|has|plus|unless|press)\b)[a-z]+s\b)")


def read_aloud(text: str, locale: Locale) -> str:
    """The words to give a synthesiser. Whatever no rule matches is left for it to read."""
    text = " ".join(text.split())
    for pattern, rule in _RULES:
        text = pattern.sub(partial(rule, locale), text)
    # Without a final mark, a voice slurs the last word.
    return f"{text}," if text[-1:].isalnum() else text


def _rule(pattern: str) -> Callable[[Rule], Rule]:
    """Rules apply in the order in which they are written."""

    def register(rule: Rule) -> Rule:
        _RULES.append((re.compile(pattern, re.ASCII), rule))
        return rule

    return register


@_rule(r"([$£])(\d+(?:,\d{3})*(?:\.\d+)?)( (?:million|billion)\b)?")
def _sum(locale: Locale, found: Match[str]) -> str:
    home = next(name for name, each in CONVENTIONS.items() if found[1] in each.currency_signs)
    amount, in_figures = Amount(locale=home), f"{found[2]}{found[3] or ''}"
    try:
        return amount.say(amount.parse(in_figures))
    except InvalidValue:
        return f"{in_figures} {CONVENTIONS[home].currency_words[0]}"


@_rule(r"\b(\d{1,2})p\b")
def _pence(locale: Locale, found: Match[str]) -> str:
    return Amount(locale="en-GB").say(f"0.{found[1]:0>2}")


@_rule(r"\b(?:\d{4}-\d\d-\d\d|\d\d?([/.-])\d\d?\1\d{4}|\d\d?/\d\d?/\d\d)\b")
def _date_in_figures(locale: Locale, found: Match[str]) -> str:
    kind = Date(locale=locale)
    try:
        return kind.say(kind.parse(found[0]))
    except InvalidValue:
        return found[0]


@_rule(rf"\b(?:[Tt]he )?{_DAY} (?:of )?({_MONTH})\b")
def _day_and_month(locale: Locale, found: Match[str]) -> str:
    return f"the {ordinal(int(found[1]))} of {_MONTH_NAMES[found[2]]}"


@_rule(rf"\b({_MONTH})\.? {_DAY}")
def _month_and_day(locale: Locale, found: Match[str]) -> str:
    return f"{_MONTH_NAMES[found[1]]} {ordinal(int(found[2]))}"


@_rule(rf"\b({_WEEKDAY}) ?[-\u2013] ?({_WEEKDAY})\b")
def _weekdays(locale: Locale, found: Match[str]) -> str:
    return f"{_WEEKDAYS[found[1]]} to {_WEEKDAYS[found[2]]}"


@_rule(rf"(?i)\b((?:{_TIME})\.?|\d{{1,2}}) ?[-\u2013] ?(?={_TIME})")
def _from_a_time(locale: Locale, found: Match[str]) -> str:
    return f"{found[1]} to "


@_rule(r"\b([01]?\d|2[0-3])(?::([0-5]\d))?" + _AM_OR_PM + r"?(?![\w:])")
def _time(locale: Locale, found: Match[str]) -> str:
    if not (found[2] or found[3]):
        return found[0]
    hour, minutes = int(found[1]), int(found[2] or 0)
    words = [cardinal(hour), *two_digits(minutes, locale)[: bool(minutes)]]
    if found[3]:
        words.append(Code().say(f"{found[4].upper()}M").replace(",", ""))
    elif not minutes:
        words.append("o'clock" if hour <= 12 else "hundred")
    return " ".join(words)


@_rule(rf"\b(\d{{1,5}})([A-Za-z]?) (?:([NS][EW]?|[EW])\.? )?(?={_STREET})")
def _house(locale: Locale, found: Match[str]) -> str:
    direction = DIRECTIONS[found[3].lower()].title() if found[3] else ""
    words = [say_house_number(found[1], locale), Code().say(found[2].upper()), direction]
    return " ".join(filter(None, words)) + " "


@_rule(rf"(\S+ )?\b({_SHORT_STREET_TYPE})\b(\.?)(?=( [A-Z]\w*)?)")
def _street_type(locale: Locale, found: Match[str]) -> str:
    """St and Dr are a street after its name, and otherwise a saint and a doctor."""
    before, short, stop, after = found[1] or "", found[2], found[3], (found[4] or "").strip()
    named = bool(re.fullmatch(f"{_STREET_WORD} ", before))
    if (
        short in ("St", "Dr")
        and after
        and after.lower() not in (*DIRECTIONS, "apt", "suite", "ste")
    ):
        starts_sentence = re.search(r"(^|[.?!] )$", found.string[: found.start()])
        if not (named and stop) or starts_sentence:
            return before + ("Saint" if short == "St" else "Doctor")
    if not named:
        return found[0]
    ends_sentence = after or found.end() == len(found.string)
    return before + STREET_TYPES[short.lower()].title() + (stop if ends_sentence else "")


@_rule(r"(?i)\b(ext|apt|ste|no)\b\.? ?#?(?=\d)|(?<= )x(?=\d)")
def _before_a_number(locale: Locale, found: Match[str]) -> str:
    short = (found[1] or "ext").lower()
    if short == "no" and not found[0].startswith("No."):
        return found[0]
    return {"ext": "extension ", "apt": "apartment ", "ste": "suite ", "no": "number "}[short]


@_rule(r"(?<![\w,.])\+?\(?\d+\)?(?:(?:[ .-]{1,3}|(?<=\)))\(?\d+\)?)+(?![\w%/]|[,.]\d)")
def _digits_in_groups(locale: Locale, found: Match[str]) -> str:
    """A phone number, a sort code or the like. "1-2" and "3.5" are too short to be one."""
    written = found[0].replace("(0)", "")
    groups = re.findall(r"\d+", written)
    if re.fullmatch(r"\d+\.\d+", written) or re.search(r"\. ", written):
        return found[0]
    if sum(map(len, groups)) < 6:
        return re.sub(r"^(\d+) ?- ?(\d+)$", r"\1 to \2", found[0])
    said = [
        f"{say_digits(group[:-2])} hundred"
        if re.fullmatch("0?[1-9]00", group) and at < 2
        else Digits().say(group)
        for at, group in enumerate(groups)
    ]
    return "plus " * written.startswith("+") + ", ".join(said)


@_rule(r"\b(?=[A-Z]*\d)(?=\d*[A-Z])(?!\d+(?:ST|ND|RD|TH)\b)[A-Z0-9]+\b")
def _code(locale: Locale, found: Match[str]) -> str:
    return Code(locale=locale).say(found[0])


@_rule(r"#( ?(?=\d))?|\*|\b24/7\b|\b(?:PIN|ZIP)\b|\bDOB\b")
def _sign(locale: Locale, found: Match[str]) -> str:
    words = {"*": "star", "24/7": "twenty four seven", "DOB": "date of birth"}
    if found[0].startswith("#"):
        dialled = found[1] is None or _BEFORE_DIGITS.search(found.string[: found.start()])
        word = CONVENTIONS[locale].hash_key if dialled else "number"
    else:
        word = words.get(found[0], found[0].lower())
    before, after = found.string[found.start() - 1 : found.start()], found.string[found.end() :][:1]
    return " " * before.isalnum() + word + " " * after.isalnum()


@_rule(r"(?<![\w,.])(\+?)(\d{3,}|0\d|(?<=star )\d+)(?!\w|[,.]\d)")
def _number(locale: Locale, found: Match[str]) -> str:
    """A count or a year stays a number. Anything else is a string of digits."""
    digits = found[2]
    dialled = (
        found[1] or digits in _HELPLINES or _BEFORE_DIGITS.search(found.string[: found.start()])
    )
    if not dialled and digits[0] != "0" and len(digits) < 5:
        if _COUNTED.match(found.string, found.end()) or re.fullmatch(r"[1-9]\d?00", digits):
            return digits
        if re.fullmatch(_YEAR, digits):
            return year_wordings(int(digits), locale)[0][0]
    return "plus " * bool(found[1]) + Digits().say(digits)
