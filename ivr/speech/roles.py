"""What the words and phrases of the lexicon mean at a question of one kind."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import lru_cache

from ivr.answers.carriers import phrases
from ivr.answers.commands import Command, backchannels
from ivr.answers.grammar import ANY_WORD
from ivr.answers.kind import Kind

Phrases = frozenset[str]


@dataclass(frozen=True, eq=False)
class Roles:
    """lexicon/talk.txt explains most of these."""

    listed: Phrases  # All words of the kind's rivals.
    values: Phrases  # Those of them of which one more would make another value.
    function_words: Phrases
    possible_names: Phrases  # Common words that could be a name or a phrase too.
    hesitations: Phrases
    links_before: Phrases
    links_after: Phrases
    sayings: Phrases
    denials: Phrases
    retractions: Phrases
    alternatives: Phrases
    courtesies: Phrases
    backchannels: Phrases
    commands: Mapping[Command, Phrases]

    @property
    def corrections(self) -> Phrases:
        return self.commands[Command.CORRECTION]


@lru_cache(maxsize=256)
def roles(kind: Kind) -> Roles:
    def role(name: str) -> Phrases:
        return frozenset(phrases(name, kind))

    def ending_in(words: Phrases, place: int) -> Phrases:
        """The words, and the phrases that have one of them at this end."""
        known = role("common") | role("retraction")
        return words | {phrase for phrase in known if phrase.split()[place] in words}

    listed = frozenset(kind.rivals().words())
    commands = {command: role(command) for command in Command}
    asides = frozenset(backchannels(kind)).union(*commands.values())
    before, after = ending_in(role("link-before"), -1), ending_in(role("link-after"), 0)
    names = {word for word in role("common") - before - after - asides if " " not in word}
    # The plural of a letter, as in "two L's", sounds like too many other words.
    values = {word for word in listed - role("function") - {ANY_WORD} if not word.endswith("'s")}
    return Roles(
        listed=listed,
        values=frozenset(values),
        function_words=role("function"),
        possible_names=frozenset(names if kind.open_vocabulary else ()),
        hesitations=role("hesitation"),
        links_before=before | asides,
        links_after=after | asides,
        sayings=role("saying") | {phrase for phrase in asides if " " in phrase},
        denials=ending_in(role("denial"), -1),
        retractions=role("retraction"),
        alternatives=role("alternative") | commands[Command.CORRECTION],
        courtesies=role("courtesy"),
        backchannels=frozenset(backchannels(kind)),
        commands=commands,
    )
