"""What callers say around an answer. No grammar here is empty: the spotter makes each optional."""

from functools import cache

from ivr.answers.builder import Builder, any_of
from ivr.answers.grammar import END, Grammar
from ivr.answers.kind import Kind
from ivr.answers.text import entries

_FILES = ("carriers.txt", "talk.txt", "commands.txt")


def phrases(role: str, kind: Kind) -> tuple[str, ...]:
    """The phrases that have this role in the lexicon, at a question of this kind."""
    return _phrases(role, kind.name, "open" if kind.open_vocabulary else "closed")


def before(kind: Kind) -> Grammar:
    """An opener ("well"), a lead-in ("my zip code is"), or both."""
    builder = Builder()
    subject = builder.phrases(phrases("subject", kind), builder.phrases(["is", "was"]))
    lead_in = builder.either(
        builder.phrases(phrases("lead-in", kind)), builder.optional(["my", "the"], subject)
    )
    opener = builder.phrases(phrases("opener", kind), builder.either(END, lead_in))
    return builder.finish(builder.either(opener, lead_in))


def after(kind: Kind) -> Grammar:
    return any_of(phrases("closer", kind))


def hesitations() -> Grammar:
    return any_of(_phrases("hesitation"))


@cache
def _phrases(role: str, *kinds: str) -> tuple[str, ...]:
    """From the lines whose key is the role alone, or the role and a list with one of the kinds."""
    return tuple(
        phrase
        for file in _FILES
        for key, listed in entries(file).items()
        if key == role or (key.split()[0] == role and set(kinds) & set(key.split()[1:]))
        for phrase in listed
    )
