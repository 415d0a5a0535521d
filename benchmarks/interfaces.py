"""Times each interface on a usual input and on one ten times its size, with new values each run.

    python benchmarks/interfaces.py [command] [python] [server]

docs/speed.md gives the sizes. The browser's rows need Chromium.
"""

import asyncio
import os
import re
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from contextlib import chdir, contextmanager
from functools import cache
from pathlib import Path
from random import Random

import httpx
import numpy as np
import psutil
import soundfile
from served import IVR
from store import DIALOGUE, account, add_calls, write_table

from ivr.answers.kinds import KINDS, make_kind
from ivr.audio import SAMPLE_RATE, resample, to_floats
from ivr.speech.downloads import CALLER_VOICE, models_folder
from ivr.speech.voice import synthesize
from ivr.store.keys import new_key
from ivr.store.store import Store
from ivr.telephony.phone import Phone

ROWS = 5000
FORMATS = {"digits": {"length": 10}, "code": {"length": 6}, "choice": {"options": ["red", "blue"]}}
TIMES = defaultdict(list)


def processor_time():
    """Of this process and all below it, ended or not."""
    ours = psutil.Process()
    others = [sum(child.cpu_times()[:4]) for child in ours.children(recursive=True)]
    return time.process_time() + sum(ours.cpu_times()[2:4]) + sum(others)


@contextmanager
def timed(name, repeats=1):
    cpu, began = processor_time(), time.perf_counter()
    yield range(repeats)
    elapsed = (time.perf_counter() - began) / repeats
    TIMES[name].append(f"{1000 * elapsed:,.0f} ({1000 * (processor_time() - cpu) / repeats:,.0f})")


def ivr(arguments, name=None):
    with timed(f"`ivr {name or arguments}`"):
        done = subprocess.run([*IVR, *arguments.split()], capture_output=True, text=True)
    if done.returncode:
        sys.exit(done.stdout + done.stderr)
    return done.stdout


def answer(name):
    kind = make_kind(name, **FORMATS.get(name, {}))
    value = kind.invent(Random())
    return kind, value, np.pad(synthesize(kind.say(value), CALLER_VOICE), SAMPLE_RATE // 4)


def prepare(scale, answers):
    Path("dialogue.yaml").write_text(DIALOGUE)
    write_table(Path("profiles.csv"), ROWS * scale)
    ivr("profiles import profiles.csv --dialogue dialogue.yaml", "profiles import")
    with Store.open(Path("ivr-data")) as store:
        add_calls(store, ROWS * scale)
    audio = np.tile(answers["date"][2], scale)
    soundfile.write("answer.wav", resample(to_floats(audio), SAMPLE_RATE, 44100), 44100)


def command(scale, answers):
    if scale == 1:
        ivr("--help")
        ivr("init ../bank", "init")
    ivr("check dialogue.yaml", "check")
    ivr("calls --outcome rejected")
    ivr("profiles export -o export.csv", "profiles export")
    ivr("backup backup.db", "backup")
    ivr("restore backup.db --replace", "restore")
    ivr(f"verify --kind date --expected {answers['date'][1]} answer.wav", "verify")
    rows = ["audio,kind,expected"]
    for number in range(10 * scale):
        name = ("digits", "date", "name", "code", "amount")[number % 5]
        soundfile.write(f"{number}.wav", answers[name][2], SAMPLE_RATE)
        rows.append(f"{number}.wav,{name},{answers[name][0].invent(Random())}")
    Path("trials.csv").write_text("\n".join(rows))
    ivr("score trials.csv", "score")
    ivr(f"simulate ../bank/scenarios/owner.yaml --calls {scale} --min-pass-rate 0", "simulate")


@cache
def engine():
    with timed("Python: import and make an `Engine`"):
        from ivr.speech.engine import Engine

        return Engine()


def python(scale, answers):
    hear, verify = engine().hear, engine().verify
    for name, (kind, value, audio) in answers.items():
        with timed(f"Python: hear and verify, `{name}`"):
            verify(hear(np.tile(audio, scale)), kind, value)


@contextmanager
def serving(name, cache):
    """Gives the server's SIP address and its URL, once OPTIONS gets 200."""
    with socket.socket(type=socket.SOCK_DGRAM) as free:
        free.bind(("127.0.0.1", 0))
        port = free.getsockname()[1]
    line = [*IVR, "serve", "dialogue.yaml", "--sip", str(port), "--http", "0"]
    variables = {"IVR_CACHE": str(cache), "NUMBA_CACHE_DIR": str(cache / "numba")}
    with (
        Path("log").open("w") as log,
        subprocess.Popen(line, stdout=log, stderr=log, env=os.environ | variables) as process,
    ):
        try:
            with timed(name):
                while not answers_options(port):
                    if process.poll() is not None:
                        sys.exit(Path("log").read_text())
                    time.sleep(0.03)
            url = re.search(r"http://[\d.:]+", Path("log").read_text())[0]
            yield f"sip:hotline@127.0.0.1:{port}", url
        finally:
            process.terminate()


def answers_options(port):
    with socket.socket(type=socket.SOCK_DGRAM) as probe:
        probe.bind(("127.0.0.1", 0))
        probe.settimeout(0.03)
        ours, unique = f"127.0.0.1:{probe.getsockname()[1]}", time.monotonic_ns()
        request = (
            f"OPTIONS sip:127.0.0.1 SIP/2.0\r\nVia: SIP/2.0/UDP {ours};branch=z9hG4bK{unique}\r\n"
            f"From: <sip:a@{ours}>;tag=1\r\nTo: <sip:127.0.0.1>\r\nCall-ID: {unique}\r\n"
            "CSeq: 1 OPTIONS\r\nContent-Length: 0\r\n\r\n"
        )
        probe.sendto(request.encode(), ("127.0.0.1", port))
        try:
            return probe.recv(4096).startswith(b"SIP/2.0 200")
        except TimeoutError:
            return False


class Greeted(asyncio.Event):
    def on_audio(self, heard, played):
        if np.abs(heard).max() > 500:
            self.set()


async def first_calls(uri, count):
    async def call():
        await phone.dial(uri, greeted := Greeted())
        await greeted.wait()

    async with Phone() as phone:
        with timed("SIP: first calls, from INVITE to the greeting"):
            await asyncio.gather(*(call() for _ in range(count)))


def http(url, token, date):
    claim = {"kind": "date", "expected": date}
    upload = {"data": claim, "files": {"audio": Path("answer.wav").read_bytes()}}
    requests = {
        "GET /v1/calls": {"params": {"outcome": "rejected", "dialogue": "benchmark"}},
        "GET /v1/statistics": {"params": {"hours": 720}},
        "GET /v1/profiles": {},
        "POST /v1/attempts": {"json": {"account": account(7)}},
        "POST /v1/verify": upload,
    }
    headers = {"Authorization": f"Bearer {token}"}
    with httpx.Client(base_url=url, headers=headers, timeout=60, trust_env=False) as api:
        for route, request in requests.items():
            with timed(f"HTTP: `{route}`", 3 if request is upload else 20) as repeats:
                for _ in repeats:
                    api.request(*route.split(), **request).raise_for_status()


def browser(url, token):
    from playwright.sync_api import sync_playwright

    pages = {
        "opening the console": (f"#token={token}", ".outcomes"),
        "charts of 30 days": ("#/overview?period=30d", "text=By the day"),
        "rejected calls": ("#/calls?outcome=rejected", "text=Older"),
        "an account": (f"#/accounts?account={account(7)}", "text=Recent calls"),
    }
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        page.wait_for_timeout(500)  # Chromium's own start-up goes on for a while.
        for name, (address, landmark) in pages.items():
            with timed(f"Browser: {name}"):
                page.goto(f"{url}/{address}")
                while not page.locator(landmark).count():
                    time.sleep(0.01)


def server(scale, answers):
    with Store.open(Path("ivr-data")) as store:
        token = store.tokens.create("benchmark", ["calls", "profiles", "verify", "unlock"])
    cache = Path("../cache").resolve()
    if not cache.exists():
        cache.mkdir()
        (cache / "models").symlink_to(models_folder())
        with serving("`ivr serve` until OPTIONS gets 200, first start", cache):
            pass
    with serving("`ivr serve` until OPTIONS gets 200", cache) as (uri, url):
        asyncio.run(first_calls(uri, scale))
        http(url, token, answers["date"][1])
        if shutil.which("chromium"):
            browser(url, token)


def main():
    parts = {"server": server, "command": command, "python": python}
    chosen = sys.argv[1:] or parts
    if set(chosen) - set(parts):
        sys.exit(__doc__)
    answers = {name: answer(name) for name in KINDS}
    with tempfile.TemporaryDirectory() as folder:
        for name in ("IVR_KEY_FILE", "IVR_DATABASE_URL", "IVR_DATA"):
            os.environ.pop(name, None)
        os.environ["IVR_KEY"] = new_key()
        for scale in (1, 10):
            with chdir(tempfile.mkdtemp(dir=folder)):
                prepare(scale, answers)
                for name in chosen:
                    parts[name](scale, answers)
    print("| Elapsed ms (CPU ms) | Usual | Ten times the size |\n|---|---|---|")
    for name, times in TIMES.items():
        print(f"| {name} | {times[0]} | {''.join(times[1:])} |")


if __name__ == "__main__":
    main()
