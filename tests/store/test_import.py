import subprocess
import sys

import pytest

from ivr.answers.kinds import make_kind
from ivr.store.database import Busy
from ivr.store.errors import StoreError
from ivr.store.importing import importer
from ivr.store.importing.columns import Expectations
from ivr.store.importing.importer import import_profiles
from ivr.store.importing.report import BadRows
from ivr.store.importing.spool import Spool
from ivr.store.store import Store
from tests.store.counting import wrong_call
from tests.store.filled import owners


def dialogue(locale="en-US", **options):
    kinds = {
        "birth_date": make_kind("date", locale),
        "zip": make_kind("digits", locale, length=5),
        "phone": make_kind("digits", locale, length=[7, 10] if locale == "en-US" else [10, 11]),
        "payment": make_kind("amount", locale),
    }
    return Expectations(kinds, make_kind("digits", length=6), locale, **options)


US, GB, NONE = dialogue(), dialogue("en-GB"), Expectations()


@pytest.fixture
def load(tmp_path):
    def run(store, text, given=US, **options):
        (tmp_path / "p.csv").write_text(text, "utf-8")
        return import_profiles(store, tmp_path / "p.csv", given, **options)

    return run


@pytest.fixture
def scratch():
    with Store.temporary() as store:
        yield store


def stored(store):
    return {profile.account: profile.values for profile in store.profiles.all()}


def column(field, cells):
    return f"account;{field}\n" + "".join(f"10000{n};{cell}\n" for n, cell in enumerate(cells))


def test_a_messy_export_gives_clean_profiles(scratch, load):
    text = """Customers, March

Account No.;BirthDate;" ZIP ";Tel;Payment;Notes
;(date);;;;
12345;4 March 1985;2134;+1 (415) 555-0123;"$1,234.5";a
223-456;12/25/1990 00:00;94110.0;212.555.0188;2.5E+1;b
223456;1990-12-25;94110;2125550188;25;b
;;;;;
Total;;;;1259.5;
"""
    report = load(scratch, text, dialogue(rename={"tel": "phone"}, skip=("Notes",)))
    assert (report.added, report.updated) == (2, 0)
    assert {account: list(values.values()) for account, values in stored(scratch).items()} == {
        "012345": ["1985-03-04", "02134", "4155550123", "1234.50"],
        "223456": ["1990-12-25", "94110", "2125550188", "25.00"],
    }
    assert set(stored(scratch)["223456"]) == set(US.kinds)


@pytest.mark.parametrize(
    ("given", "field", "cells", "first", "note"),
    [
        (US, "birth_date", ["03/04/1985"], "1985-03-04", "ambiguous"),
        (GB, "birth_date", ["03/04/1985"], "1985-04-03", "ambiguous"),
        (GB, "birth_date", ["03/04/1985", "25/12/1990"], "1985-04-03", ""),
        (NONE, "joined", ["03.04.1985", "25.12.1990"], "1985-04-03", "day first"),
        (NONE, "birth_date", ["03/04/1985"], "03/04/1985", "dialogue's locale will decide"),
        (dialogue(date_order="DMY"), "birth_date", ["03.04.1985"], "1985-04-03", ""),
        (US, "birth_date", ["31110", "33232"], "1985-03-04", "serial number"),
        (NONE, "birth_date", ["03041985"], "03041985", ""),
        (NONE, "sort_code", ["12-05-34"], "12-05-34", ""),
        (NONE, "zip", ["2134", "94110"], "02134", "leading zeros"),
        (US, "zip", ["2134", "0"], "02134", "took a marker"),
        (NONE, "pin", ["123", "4567"], "123", "may have dropped"),
        (NONE, "zip", ["9411O", "94110"], "9411O", "holds letters"),
        (GB, "phone", ["7700900123"], "07700900123", "leading zeros"),
        (NONE, "code", ['="0012"'], "0012", ""),
        (NONE, "surname", ["Null"], "Null", ""),
        (NONE, "surname", ["NULL"], None, "took a marker"),
    ],
)
def test_what_is_resolved_is_said(scratch, load, given, field, cells, first, note):
    report = load(scratch, column(field, cells), given)
    assert scratch.profiles.get("100000").get(field) == first
    about_rows = "".join(line for line in report.notes if line.startswith("Column"))
    assert note in about_rows
    assert bool(note) == bool(about_rows)


@pytest.mark.parametrize(
    ("given", "field", "cells", "cause"),
    [
        (US, "birth_date", ["25/12/1990", "03/04/1985", "12/25/1990"], "--date-order"),
        (US, "birth_date", ["03.04.1985"], "--date-order"),
        (dialogue(date_order="MDY"), "birth_date", ["25/12/1990"], "month first"),
        (US, "birth_date", ["30485"], "serial number"),
        (NONE, "birth_date", ["1985-02-30", "1985-02-03"], "expected a date"),
        (US, "zip", ["2134", "02135"], "leading zero"),
        (US, "zip", ["123"], "expected 5 digits"),
        (US, "phone", ["415555012"], "expected 7 or 10"),
        (NONE, "card", ["4.12346E+15"], "rounded"),
        (NONE, "surname", ["#REF!"], "error mark"),
    ],
)
def test_what_is_unclear_is_refused_without_its_value(scratch, load, given, field, cells, cause):
    with pytest.raises(BadRows, match=f"row 2, column {field}: .*{cause}") as caught:
        load(scratch, column(field, cells), given)
    assert cells[0] not in str(caught.value).partition("\n")[2]


def test_bad_accounts_are_listed_in_the_order_of_the_file(scratch, load):
    rows = ["999999", "", "999999", "1234567", "12345", "012346", "1.23457E+11"]
    text = "account,zip\n" + "".join(f"{row},1000{n}\n" for n, row in enumerate(rows))
    with pytest.raises(BadRows) as caught:
        load(scratch, text + "7 rows\n")
    assert [problem.row for problem in caught.value.problems] == [3, 4, 5, 6, 8]


@pytest.mark.parametrize(
    ("text", "given", "message"),
    [
        ("account,zip\n", US, "no rows"),
        ("account,zip_code\n1,2", US, "--map zip_code=zip"),
        ("account,zip\n1,2", dialogue(rename={"dob": "birth_date"}), "no column 'dob'"),
        ("account,zip,a\n1,2,3", dialogue(rename={"a": "zip"}), "a column zip already"),
    ],
)
def test_a_table_that_does_not_fit_is_refused(scratch, load, text, given, message):
    with pytest.raises(StoreError, match=message):
        load(scratch, text, given)


def test_an_update_keeps_other_fields_and_the_lock_out(store, load):
    store.profiles.put("100000", {"zip": "11111", "pet": "Rex", "phone": "2125550188"})
    store.profiles.put("100001", {"zip": "22222"})
    for _ in range(5):
        wrong_call(store, "100000")
    text = "account,zip,phone\n100000,,4155550123\n100002,33333,\n"
    before = stored(store)
    trial = load(store, text, dry_run=True)
    assert stored(store) == before
    assert load(store, text) == trial
    assert (trial.added, trial.updated) == (1, 1)
    assert stored(store) == {
        "100000": {"pet": "Rex", "phone": "4155550123"},
        "100001": {"zip": "22222"},
        "100002": {"zip": "33333"},
    }
    assert store.attempts.standing("100000").locked
    assert owners(store, "+14155550123") == ["100000"]
    assert owners(store, "+12125550188") == []


def test_a_late_bad_row_undoes_the_batches_before_it(store, load, monkeypatch):
    monkeypatch.setattr(importer, "BATCH", 2)
    store.profiles.put("100000", {"zip": "11111"})
    with pytest.raises(BadRows):
        load(store, column("zip", ["22222"] * 5 + ["x"]))
    load(store, "account,zip\n200000,33333")
    assert stored(store) == {"100000": {"zip": "11111"}, "200000": {"zip": "33333"}}


def test_calls_and_edits_go_on_during_an_import_and_see_none_of_it(
    store, open_store, load, monkeypatch
):
    monkeypatch.setattr(importer, "BATCH", 2)
    server, seen = open_store(), []
    for account in ("100000", "100001"):
        server.profiles.put(account, {"zip": "11111"})

    def meanwhile(stage, rows, total):
        if stage == "checking":
            seen.append((server.profiles.get("100000"), server.profiles.count()))
            wrong_call(server, "100000")
            server.profiles.put("100001", {"zip": "99999"})
            with pytest.raises(Busy), server.vault.database.exclusive("bulk", wait=False):
                pass

    load(store, column("zip", ["22222"] * 6), progress=meanwhile)
    assert seen == [({"zip": "11111"}, 2)] * 3
    assert [values["zip"] for values in stored(server).values()] == ["22222", "99999"] + [
        "22222"
    ] * 4


@pytest.mark.parametrize("published", [False, True])
def test_a_killed_import_is_whole_or_absent(store, data, load, published):
    store.profiles.put("1", {"zip": "11111"})
    script = f"""
import os, pathlib, sys
from ivr.store.importing import staging
from ivr.store.importing.spool import spool
from ivr.store.store import Store
vault = Store.open(pathlib.Path(sys.argv[1])).vault
with staging.staging(vault), spool(2) as entries:
    staging.stage(vault, dict.fromkeys("12", {{"zip": "22222"}}), entries)
    if not {published}:
        os._exit(0)
    staging.settle = lambda _: os._exit(0)
"""
    subprocess.run([sys.executable, "-c", script, data], check=True)
    expected = {n: {"zip": "22222"} for n in "12"} if published else {"1": {"zip": "11111"}}
    assert stored(store) == expected
    with store.vault.database.exclusive("bulk", wait=True):
        pass  # PostgreSQL frees the lock a moment after the process has gone.
    load(store, "account,zip\n3,33333", NONE)
    assert stored(store) == expected | {"3": {"zip": "33333"}}


def test_the_scratch_files_hold_no_value_in_the_clear(open_store, load, monkeypatch):
    spooled, add = [], Spool.add

    def note(spool, rows):
        spooled.extend(rows := list(rows))
        add(spool, rows)

    monkeypatch.setattr(Spool, "add", note)
    load(open_store(), "account,phone\n123456,4155550123\n")
    assert "123456" in repr(spooled)
    assert "4155550123" not in repr(spooled)
