"""Times a large import with calls going on, and look-ups and listings among that many rows.

    python benchmarks/store.py [--rows 1000000] [--xlsx]

It uses a temporary SQLite store, or the empty PostgreSQL database in IVR_DATABASE_URL.
"""

import argparse
import csv
import datetime
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from random import Random

from sqlalchemy import insert

from ivr.answers.kinds import make_kind
from ivr.store.attempts import Guess
from ivr.store.index import Search
from ivr.store.keys import new_key
from ivr.store.queries import ByNumber, BySearch
from ivr.store.records import Outcome, TurnRecord, new_call_id
from ivr.store.schema import calls
from ivr.store.store import Store

DIALOGUE = """
name: benchmark
greeting: Hello.
identify: {kind: digits, length: 8, prompt: "Account?"}
questions:
  - {field: birth_date, kind: date, prompt: "Date of birth?"}
  - {field: zip, kind: digits, length: 5, prompt: "Zip code?"}
  - {field: phone, kind: digits, length: [7, 10], prompt: "Phone number?"}
  - {field: surname, kind: name, prompt: "Last name?"}
"""
SYLLABLES = [consonant + vowel for consonant in "bdghklmnprstvw" for vowel in "aeiou"]


def account(number: int) -> str:
    """Unique, and in no order."""
    return f"{number * 7_654_321 % 10**8:08}"


def phone(number: int) -> str:
    digits = str(2_135_550_142 + number * 1_234_567 % (7 * 10**9))
    return f"({digits[:3]}) {digits[3:6]}-{digits[6:]}"


def table(rows: int) -> Iterator[list[str]]:
    random = Random()
    yield ["Account", "Birth Date", "ZIP", "Phone", "Surname"]
    for number in range(rows):
        # These days and this ending keep out placeholders, such as 1970-01-01 and 12345.
        born = datetime.date(random.randrange(1935, 2005), random.randint(1, 12), 13 + number % 15)
        zip_code = f"{random.randrange(10, 1000):03}72"
        name = "".join(random.choices(SYLLABLES, k=3))
        yield [account(number), f"{born:%m/%d/%Y}", zip_code, phone(number), name.title()]


def write_table(path: Path, rows: int) -> None:
    if path.suffix == ".csv":
        with path.open("w", newline="") as file:
            csv.writer(file).writerows(table(rows))
        return
    import openpyxl

    book = openpyxl.Workbook(write_only=True)
    sheet = book.create_sheet()
    for row in table(rows):
        sheet.append(row)
    book.save(path)


def spread(work: Callable[[int], object], count: int) -> str:
    taken = []
    for number in range(count):
        start = time.perf_counter()
        work(number)
        taken.append(time.perf_counter() - start)
    return describe(taken)


def describe(seconds: list[float]) -> str:
    ms = sorted(1000 * one for one in seconds)
    high = ms[int(0.99 * len(ms))]
    return f"median {statistics.median(ms):.2f} ms, 99% {high:.2f} ms, worst {ms[-1]:.1f} ms"


def import_while_calling(store: Store, folder: Path, file: Path, label: str) -> None:
    command = [Path(sys.executable).with_name("ivr"), "profiles", "import", file]
    command += ["--dialogue", folder / "dialogue.yaml", "--data", folder / "data"]
    start, waits = time.perf_counter(), []
    process = subprocess.Popen(command)
    while not (ended := os.wait4(process.pid, os.WNOHANG))[0]:
        call_id = f"{label} {len(waits)}"
        store.calls.start(call_id, dialogue="bench", line="sip")
        before = time.perf_counter()
        store.attempts.charge(call_id, Guess("zip", (account(len(waits)),)))
        waits.append(time.perf_counter() - before)
        store.calls.finish(call_id, "rejected")
        time.sleep(0.1)
    _, status, usage = ended
    if status:
        sys.exit("The import failed.")
    print(
        f"{label}: {time.perf_counter() - start:.1f} s, "
        f"{usage.ru_utime + usage.ru_stime:.1f} s of CPU, {usage.ru_maxrss / 1024:.0f} MB at most"
    )
    print(f"  counting an answer meanwhile ({len(waits)} times): {describe(waits)}")


def add_calls(store: Store, count: int) -> None:
    """Copies of one real record, spread over 80 days, since placing each would take an hour."""
    call_id = new_call_id()
    store.calls.start(call_id, dialogue="benchmark", line="sip")
    for turn, field in enumerate(("birth_date", "zip", "phone", "surname")):
        store.calls.add_turn(
            call_id, TurnRecord(5.0 * turn, field, "voice", "accept", 0.3 + turn / 8)
        )
    store.calls.finish(call_id, Outcome.VERIFIED)
    with store.vault.read() as transaction:
        model = dict(
            transaction.execute(calls.select().where(calls.c.id == call_id)).mappings().one()
        )
        cipher = transaction.cipher
    del model["serial"]
    caller = {"number": "", "display_name": ""}
    for first in range(0, count, 10_000):
        rows = [
            model
            | {
                "id": f"{number:020x}",
                "started_at": model["started_at"] - 80 * 86400 * (1 - number / count),
                "outcome": Outcome.REJECTED if number % 10 == 0 else Outcome.VERIFIED,
                "account_hash": cipher.digest("account", account(number)),
                "sealed": cipher.seal_fields(caller, "call", f"{number:020x}"),
            }
            for number in range(first, min(first + 10_000, count))
        ]
        with store.vault.write() as transaction:
            transaction.execute(insert(calls), rows)


def time_reading(store: Store, rows: int) -> None:
    def pick(number: int) -> int:
        return number * 7919 % rows

    def identify(wanted: str) -> object:
        profiles = store.profiles
        return store.attempts.standing(wanted), profiles.get(wanted), profiles.model_for(wanted)

    search = Search({"zip": make_kind("digits", length=5), "birth_date": make_kind("date")})
    start = time.perf_counter()
    store.finder.prepare(search)
    print(f"indexing for a new search: {time.perf_counter() - start:.1f} s")
    queries = [search.query_for(store.profiles.get(account(pick(n)))) for n in range(300)]
    nobody = BySearch({"zip": "00601", "birth_date": "1921-03-04"})

    page = store.calls.page
    jobs: dict[str, Callable[[int], object]] = {
        "a profile": lambda n: store.profiles.get(account(pick(n))),
        "a profile by calling number": lambda n: store.finder.by_number(
            ByNumber("phone", phone(pick(n)))
        ),
        "a profile by a search": lambda n: store.finder.by_search(search, queries[n]),
        "a search that finds nobody": lambda _: store.finder.by_search(search, nobody),
        "all that a call reads, known account": lambda n: identify(account(pick(n))),
        "all that a call reads, unknown account": lambda n: identify(account(rows + n)),
        "50 calls": lambda n: page(before=pick(n) + 100),
        "50 calls of one outcome": lambda n: page(outcome="rejected", before=pick(n) + 100),
        "calls of an outcome that none has": lambda _: page(outcome="error", dialogue="benchmark"),
        "an account's calls": lambda n: page(account=account(pick(n)), dialogue="benchmark"),
        "live calls": lambda _: page(live=True, dialogue="benchmark"),
    }
    for name, job in jobs.items():
        print(f"{name}: {spread(job, 300)}")
    print(f"a round of housekeeping: {spread(lambda _: store.housekeep(), 5)}")
    print(f"erasing an account: {spread(lambda n: store.erase(account(pick(n))), 5)}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=1_000_000)
    parser.add_argument("--xlsx", action="store_true", help="import a workbook in place of CSV")
    options = parser.parse_args()
    os.environ.pop("IVR_KEY_FILE", None)
    os.environ["IVR_KEY"] = new_key()
    with tempfile.TemporaryDirectory() as name, Store.open(Path(name, "data")) as store:
        folder = Path(name)
        file = folder / ("profiles.xlsx" if options.xlsx else "profiles.csv")
        (folder / "dialogue.yaml").write_text(DIALOGUE)
        write_table(file, options.rows)
        import_while_calling(store, folder, file, "first import")
        import_while_calling(store, folder, file, "import over existing profiles")
        add_calls(store, options.rows)
        time_reading(store, options.rows)


if __name__ == "__main__":
    main()
