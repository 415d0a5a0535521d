"""How a dialogue's look-up must fit its questions and its ways to find the caller."""

from collections.abc import Iterator

from ivr.dialogue.definition import Dialogue
from ivr.dialogue.lookup.definition import PLACEHOLDER
from ivr.dialogue.problems import Place, one_of


def broken_lookup_rules(dialogue: Dialogue) -> Iterator[tuple[Place, str]]:
    lookup, identify = dialogue.lookup, dialogue.identify
    if lookup is None:
        return
    for field in lookup.fields:
        if field not in dialogue.kinds:
            message = f"no question asks for '{field}': {one_of(field, dialogue.kinds)}"
            yield ("lookup", "fields"), message
    for field in lookup.map:
        if field not in (known := ["account", *dialogue.fetched_fields]):
            yield ("lookup", "map", field), f"'{field}' is not fetched: {one_of(field, known)}"

    keys_letters = dialogue.accounts_have_letters and identify.takes_keys
    search = list(dialogue.search_kinds)
    for key, use, is_used, names in (
        ("by_number", "calling_number", identify.calling_number, ["number", "national_number"]),
        ("by_search", "search", search, search),
        ("by_keys", "input", keys_letters, ["keys"]),
    ):
        url = getattr(lookup, key)
        if url is None:
            if is_used and not lookup.fields:
                yield ("identify", use), _NEEDS_URL[key]
        elif not is_used:
            yield ("lookup", key), f"'identify' never finds a caller that way: remove '{key}'"
        elif written := set(PLACEHOLDER.findall(url)):
            for name in sorted(written - set(names)):
                yield ("lookup", key), f"there is no placeholder {{{name}}}: {one_of(name, names)}"
            if key == "by_search" and written < set(names):
                yield ("lookup", key), f"the URL lacks {{{min(set(names) - written)}}}: add it"


_NEEDS_URL = {
    "by_number": "the look-up cannot find a calling number: set lookup.by_number, "
    "or store the profiles and list lookup.fields",
    "by_search": "the look-up cannot search: set lookup.by_search, "
    "or store the profiles and list lookup.fields",
    "by_keys": "keyed letters stand for several accounts: set lookup.by_keys, or 'input: speech'",
}
