"""Finding encrypted profiles by calling number, by keys and by a search."""

import pytest

from ivr.answers.kinds import make_kind
from ivr.store.backup import back_up, restore
from ivr.store.cipher import Cipher
from ivr.store.errors import StoreError
from ivr.store.finder import MAX_MATCHES
from ivr.store.importing.columns import Expectations
from ivr.store.importing.importer import import_profiles
from ivr.store.index import Search
from ivr.store.queries import ByKeys, ByNumber, BySearch
from tests.store.filled import owners

SEARCH = Search({"zip": make_kind("digits", length=5), "born": make_kind("date", "en-GB")})


def searched(store, zip, born="1985-04-03"):
    found = store.finder.by_search(SEARCH, BySearch({"zip": zip, "born": born}))
    return [profile.account for profile in found]


def test_a_calling_number_finds_every_account_that_has_it_in_the_field(store):
    store.profiles.put("1", {"phone": "07700 900123", "work": "(415) 555-0123"})
    store.profiles.put("3", {"phone": "212-555-0188"})
    store.profiles.put("2", {"phone": "2125550188"})
    assert owners(store, "+447700900123") == owners(store, "+14155550123", "work") == ["1"]
    assert owners(store, "+12125550188") == ["2", "3"]
    for number in ("+14155550123", "+448700900123", "anonymous", ""):
        assert owners(store, number) == []
    store.profiles.put("3", {"phone": "212-555-0199"})
    assert owners(store, "+12125550188") == ["2"]


@pytest.mark.parametrize("locale", ["en-US", "en-GB"])
def test_spellings_of_a_number_match_and_other_countries_do_not(open_store, locale):
    numbers = {
        "+12079460958": ["+1 207 946 0958", "1-207-946-0958", "12079460958", "+1207946 0958 x12"],
        "+442079460958": [
            "020 7946 0958",
            "+44 (0)20 7946 0958",
            "442079460958",
            "0044 2079460958",
        ],
        "+493012345678": ["+49 30 12345678", "+49 (0)30 12345678", "011 49 30 12345678"],
        "5550132": ["555-0132", "555\u20130132"],
    }
    store = open_store()
    for caller, spellings in numbers.items():
        for place, spelling in enumerate(spellings):
            store.profiles.put(f"{caller}:{place}", {"phone": spelling})
    for caller, spellings in numbers.items():
        expected = [f"{caller}:{place}" for place in range(len(spellings))]
        for spelling in (caller, *spellings):
            assert owners(store, spelling, locale=locale) == expected, spelling
            assert ByNumber("phone", spelling, locale).name == f"tel:{caller}"


def test_keys_find_every_account_whose_letters_are_on_them(store):
    for account in ("AB12345", "ca-12345", "AD12345", "2212345", "AB1234"):
        store.profiles.put(account, {"zip": "94110"})
    found = store.finder.by_keys(ByKeys("2212345"))
    assert [profile.account for profile in found] == ["2212345", "AB12345", "CA12345"]


def test_a_search_covers_old_profiles_and_follows_every_writer(store, open_store, tmp_path):
    store.profiles.put("1", {"zip": "02134-1001", "born": "03/04/1985"})
    store.profiles.put("2", {"zip": "02134"})
    with pytest.raises(StoreError, match="no index"):
        searched(store, "02134")
    back_up(store.vault.database, tmp_path / "before.db")
    store.finder.prepare(SEARCH)
    assert searched(store, "02134") == ["1"]

    other = open_store()  # It knows no dialogue.
    other.profiles.put("3", {"zip": "02134", "born": "3 April 1985"})
    (tmp_path / "a.csv").write_text("account,born\n2,1985-04-03\n1,1990-01-31\n")
    import_profiles(other, tmp_path / "a.csv", Expectations())
    assert searched(store, "02134") == ["2", "3"]
    assert searched(store, "02134", "1990-01-31") == ["1"]
    assert other.erase("3")
    assert searched(store, "02134") == ["2"]

    restore(tmp_path / "before.db", tmp_path / "data", replace=True)
    assert searched(store, "02134") == ["1"]


def test_a_search_opens_only_its_matches_and_a_crowd_finds_nobody(
    open_store, tmp_path, monkeypatch
):
    rows = [f"{n},{10001 if n <= MAX_MATCHES else 20000 + n},1985-04-03" for n in range(300)]
    (tmp_path / "a.csv").write_text("\n".join(["account,zip,born", *rows, ""]))
    store = open_store()
    store.finder.prepare(SEARCH)
    import_profiles(store, tmp_path / "a.csv", Expectations())
    opened, open_fields = [], Cipher.open_fields
    monkeypatch.setattr(Cipher, "open_fields", lambda *a: opened.append(a[3]) or open_fields(*a))
    assert searched(store, "20123") == opened == ["123"]
    assert searched(store, "10001") == searched(store, "30000") == []
