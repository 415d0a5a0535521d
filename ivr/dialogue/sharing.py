"""How many profiles each calling number, search and keyed account would find, for `ivr check`."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

from ivr.dialogue.accounts import MAX_CANDIDATES
from ivr.dialogue.definition import Dialogue
from ivr.dialogue.problems import Place
from ivr.store.aliases import keypad_form
from ivr.store.index import Search
from ivr.store.phone_numbers import index_digits
from ivr.store.profiles import Profile

_EXAMPLES = 3


@dataclass
class _Way:
    """One way to find an account that can find several."""

    key: str  # In `identify`.
    what: str  # That the profiles share.
    advice: str  # For those in too large a set.
    value_of: Callable[[Profile], object]
    first: dict[int, str] = field(default_factory=dict)  # The first account with each value.
    shared: dict[int, list[str]] = field(default_factory=lambda: defaultdict(list))

    def add(self, profile: Profile) -> None:
        if value := self.value_of(profile):
            first = self.first.setdefault(hash(value), profile.account)
            if first != profile.account:
                self.shared[hash(value)].append(profile.account)

    def sets(self) -> list[list[str]]:
        return [[self.first[value], *others] for value, others in self.shared.items()]


class Sharing:
    def __init__(self, dialogue: Dialogue) -> None:
        self._dialogue = dialogue
        self._ways = list(_ways(dialogue))
        self._any_profile = False

    def add(self, profile: Profile) -> None:
        self._any_profile = True
        for way in self._ways:
            way.add(profile)

    @property
    def accounts_per_call(self) -> int:
        """On how many accounts one call's guesses can be tested. Without profiles, at worst."""
        largest = {way.key: self._largest_set(way) for way in self._ways}
        return largest.pop("calling_number", 0) + max(largest.values(), default=1)

    def notes(self) -> Iterator[str]:
        for way in self._ways:
            if sets := [one for one in way.sets() if len(one) <= MAX_CANDIDATES]:
                yield (
                    f"{_listed(sets)} share {way.what} with others, up to"
                    f" {max(map(len, sets))} in a set: the questions tell them apart."
                )

    def warnings(self) -> Iterator[tuple[Place, str]]:
        for way in self._ways:
            if sets := [one for one in way.sets() if len(one) > MAX_CANDIDATES]:
                message = f"{_listed(sets)} share {way.what} in sets of more than {MAX_CANDIDATES}"
                yield ("identify", way.key), f"{message}, and are not found by it: {way.advice}"

    def _largest_set(self, way: _Way) -> int:
        lookup = self._dialogue.lookup
        remote = lookup and getattr(lookup, _LOOKUP_KEYS[way.key])
        if remote or not self._any_profile:
            return MAX_CANDIDATES
        return max((len(one) for one in way.sets() if len(one) <= MAX_CANDIDATES), default=1)


_LOOKUP_KEYS = {"calling_number": "by_number", "search": "by_search", "input": "by_keys"}


def _ways(dialogue: Dialogue) -> Iterator[_Way]:
    identify, search = dialogue.identify, Search(dialogue.search_kinds)
    if column := identify.calling_number:
        yield _Way(
            "calling_number",
            f"a phone number in '{column}'",
            "they must give their account number",
            lambda profile: index_digits(profile.values.get(column, "")),
        )
    if identify.search:
        yield _Way(
            "search",
            f"their {' and '.join(dialogue.search_kinds)}",
            "add a field to the search",
            lambda profile: (query := search.query_for(profile.values)) and query.name,
        )
    steps = identify.account_steps.values()
    if any(step.kind_name == "code" and step.takes_keys for step in steps):
        yield _Way(
            "input",
            "the keys of their account",
            "they must say their account",
            lambda profile: keypad_form(profile.account),
        )


def _listed(sets: list[list[str]]) -> str:
    count = sum(map(len, sets))
    examples = [account for one in sets[:_EXAMPLES] for account in one][:_EXAMPLES]
    return f"{count:,} profiles ({', '.join(examples)}{', ...' if count > _EXAMPLES else ''})"
