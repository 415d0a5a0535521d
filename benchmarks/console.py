"""Times the console's pages in Chromium, and the CSV exports, with a million calls and entries.

    python benchmarks/console.py [--rows 1000000] [--no-browser]

The calls lie in the last 30 days, so the longest period covers them all. It uses a temporary
SQLite store, or the empty PostgreSQL database in IVR_DATABASE_URL. `--no-browser` times
only the requests that the pages make.
"""

import argparse
import json
import os
import shutil
import statistics
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path
from random import Random

import httpx
import psutil
from anyio.from_thread import start_blocking_portal
from playwright.sync_api import sync_playwright
from sqlalchemy import text

from ivr.call.hotline import Hotline
from ivr.call.workers import SpeechPool
from ivr.dialogue.loader import load_dialogue
from ivr.resources import DIALOGUES
from ivr.store.keys import new_key
from ivr.store.known import account_hash
from ivr.store.periods import DAY, rfc3339
from ivr.store.records import TurnRecord
from ivr.store.store import Store
from ivr.store.tallies import recount
from ivr.web.server import serving_http

SPAN = 29 * DAY
ACCOUNTS = 100_000
BATCH = 20_000
ENDINGS = {
    ("verified", "answers_accepted"): 70,
    ("rejected", "wrong_answer"): 10,
    ("rejected", "unknown_account"): 3,
    ("inconclusive", "unclear"): 5,
    ("locked", "too_many_attempts"): 2,
    ("abandoned", "hung_up"): 9,
    ("error", "internal_failure"): 1,
}
OLD_DAY = f"since={rfc3339(time.time() - 25 * DAY)}&until={rfc3339(time.time() - 24 * DAY)}"
# Each page's address, what shows that it has loaded, and its heaviest request.
PAGES = {
    "overview": (".outcomes", "statistics?hours=24"),
    "overview?period=30d": (".outcomes", "statistics?days=30&zone=Asia/Kolkata"),
    "dialogue?period=30d": (".diagram", "statistics?days=30&dialogue=example-bank"),
    "calls": ("tbody", "calls"),
    "calls?period=30d&outcome=rejected&reason=unknown_account": (
        "tbody",
        "calls?days=30&outcome=rejected&reason=unknown_account",
    ),
    f"calls?{OLD_DAY}": ("tbody", f"calls?{OLD_DAY}"),
    "calls?account=100007&period=30d": (".card", "calls?account=100007&days=30"),
    f"call?id={0:020x}": (".timeline", f"calls/{0:020x}"),
    "accounts": (".card", "locks"),
    "accounts?account=100007": (".subject", "locks/100007"),
    "audit": ("tbody", "audit"),
    "audit?period=30d&action=unlock&actor=desk 10": (
        "tbody",
        "audit?days=30&action=unlock&actor=desk 10",
    ),
    "audit?action=restore&actor=desk 10": (".card", "audit?action=restore&actor=desk 10"),
    "audit?account=100007": ("tbody", "audit?account=100007"),
}
ADD_CALL = text("""
    INSERT INTO calls (id, dialogue, line, started_at, ended_at, outcome, account_hash, sealed,
                       turns, details, notify, deadline, outcome_if_lost)
    VALUES (:id, :dialogue, 'sip', :at, :at + 40, :outcome, :hash, :sealed,
            :turns, :details, false, 0, 'error')""")
ADD_ENTRIES = text("""
    WITH RECURSIVE numbers(n) AS (SELECT 0 UNION ALL SELECT n + 1 FROM numbers WHERE n + 1 < :rows)
    INSERT INTO audit (at, actor, via, action, account, details)
    SELECT :first + n * :step, 'desk ' || (n % 20), 'api',
           CASE n % 10 WHEN 0 THEN 'unlock' WHEN 1 THEN 'edit' ELSE 'redeem' END,
           CAST(100000 + n % 99991 AS TEXT), '{"changed": true}'
    FROM numbers""")


def some_turns(random: Random) -> str:
    turns = [TurnRecord(6.0, "account", "keys", "given")]
    for field in ("birth_date", "zip", "phone"):
        decision = random.choices(["accept", "reject", "unsure", "silence"], [85, 5, 7, 3])[0]
        cause = random.choice(["noise", "cut_off", "other_talk"]) if decision == "unsure" else None
        delay = round(random.lognormvariate(-1, 0.4), 2)
        turns.append(TurnRecord(turns[-1].at + 8, field, "voice", decision, delay, cause))
    return json.dumps(list(map(asdict, turns)))


def fill(store: Store, rows: int, dialogues: list[str]) -> None:
    random, first = Random(0), time.time() - SPAN
    turns = [some_turns(random) for _ in range(2000)]
    endings = [(outcome, json.dumps({"reason": reason})) for outcome, reason in ENDINGS]
    for start in range(0, rows, BATCH):
        with store.vault.write() as transaction:
            drawn = random.choices(endings, list(ENDINGS.values()), k=min(BATCH, rows - start))
            batch = []
            for number, (outcome, details) in enumerate(drawn, start):
                name, account = f"{number:020x}", str(100_000 + random.randrange(ACCOUNTS))
                caller = {"number": "+14155550132", "display_name": "", "account": account}
                batch.append(
                    {
                        "id": name,
                        "dialogue": dialogues[number % len(dialogues)],
                        "at": first + number * SPAN / rows,
                        "outcome": outcome,
                        "hash": account_hash(transaction, account),
                        "sealed": transaction.cipher.seal_fields(caller, "call", name),
                        "turns": random.choice(turns),
                        "details": details,
                    }
                )
            transaction.execute(ADD_CALL, batch)
    with store.vault.write() as transaction:
        transaction.execute(ADD_ENTRIES, {"rows": rows, "first": first, "step": SPAN / rows})
    with timed("Counting all calls anew, as an upgrade does"), store.vault.write() as transaction:
        recount(transaction.connection)
    store.profiles.put("100007", {"zip": "94110"})


@contextmanager
def timed(what: str) -> Iterator[None]:
    wall, cpu = time.perf_counter(), time.process_time()
    yield
    print(f"{what}: {time.perf_counter() - wall:.1f} s, CPU {time.process_time() - cpu:.1f} s")


def time_each(title: str, load: Callable[[str], object]) -> None:
    """The CPU time is that of this process, which holds the server and not the browser."""
    print(f"{title:60} {'wall':>7} {'CPU':>7}   (medians of 3, in seconds)")
    for address in PAGES:
        walls, cpus = [], []
        for _ in range(3):
            wall, cpu = time.perf_counter(), time.process_time()
            load(address)
            walls.append(time.perf_counter() - wall)
            cpus.append(time.process_time() - cpu)
        print(f"{address[:60]:60} {statistics.median(walls):7.2f} {statistics.median(cpus):7.2f}")


def time_requests(api: httpx.Client) -> None:
    time_each("Its heaviest request", lambda page: api.get(PAGES[page][1]).raise_for_status())


def time_pages(url: str, token: str) -> None:
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(timezone_id="Asia/Kolkata")
        page.goto(f"{url}/#token={token}")
        page.wait_for_selector("nav")

        def load(address: str) -> None:
            page.goto("about:blank")
            page.goto(f"{url}/#/{address}")
            page.wait_for_selector(f"main {PAGES[address][0]}")

        time_each("The whole page, with its scripts and the sign-in", load)


def time_export(api: httpx.Client, name: str) -> None:
    process = psutil.Process()
    before = peak = process.memory_info().rss
    size = lines = 0
    with timed(f"Export of {name}"), api.stream("GET", f"{name}?format=csv") as got:
        for chunk in got.raise_for_status().iter_bytes():
            size, lines = size + len(chunk), lines + chunk.count(b"\n")
            peak = max(peak, process.memory_info().rss)
    print(
        f"  {lines - 1:,} rows, {size / 1e6:.0f} MB; memory grew by {(peak - before) / 1e6:.0f} MB"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=1_000_000)
    parser.add_argument("--no-browser", action="store_true")
    options = parser.parse_args()
    os.environ["IVR_KEY"] = new_key()
    bank = load_dialogue(DIALOGUES / "bank" / "dialogue.yaml")
    with tempfile.TemporaryDirectory() as folder, Store.open(Path(folder)) as store:
        fill(store, options.rows, [bank.name, "second", "third"])
        serving = serving_http(Hotline([bank], store, SpeechPool(1)), "127.0.0.1", 0)
        with start_blocking_portal() as portal, portal.wrap_async_context_manager(serving) as web:
            headers = {"Authorization": f"Bearer {web.first_token}"}
            api = httpx.Client(
                base_url=f"{web.url}/v1", headers=headers, timeout=60, trust_env=False
            )
            time_requests(api)
            if not options.no_browser:
                time_pages(web.url, web.first_token)
            for name in ("calls", "audit"):
                time_export(api, name)


if __name__ == "__main__":
    main()
