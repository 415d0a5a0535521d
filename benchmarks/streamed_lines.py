"""Corpus answers on the streamed lines, with audio in bursts, against SIP in the same run.

    python benchmarks/streamed_lines.py CORPUS [--every 8] [--burst 10]

Each answer is said once on each line. The delay runs from the end of the answer to the moment at
which the reply reaches the caller's end of the line. It needs the extra `test`.
"""

import argparse
import asyncio
import sys
from pathlib import Path
from random import Random

import numpy as np
from live_calls import SOURCES, dialogue_for, read_answers
from tqdm import tqdm

from ivr.audio import FRAME_SAMPLES, FRAME_SECONDS, read_audio
from ivr.call.hotline import Hotline
from ivr.call.workers import SpeechPool
from ivr.store.store import Store
from ivr.telephony.phone import Phone
from ivr.telephony.server import serving_sip
from ivr.telephony.settings import SipSettings
from ivr.telephony.switchboard import Switchboard

sys.path.append(str(Path(__file__).parents[1]))
from tests.lines.streams import FAR_ENDS, serving_streams, until


class Listener:
    """Notes when the hotline was last heard."""

    def __init__(self):
        self.last_sound = None

    def on_audio(self, heard, played=None):
        if np.abs(heard).max() > 100:
            self.last_sound = asyncio.get_running_loop().time()

    def on_key(self, key):
        pass

    async def prompt(self, then_quiet):
        """Returns when the next prompt began."""
        self.last_sound = None
        while self.last_sound is None:
            await asyncio.sleep(0.002)
        began, loop = self.last_sound, asyncio.get_running_loop()
        await until(lambda: not then_quiet or loop.time() - self.last_sound > then_quiet)
        return began


def speech_seconds(answer):
    """Up to the last frame within 30 dB of the loudest, on the landline."""
    clean = read_audio(answer.path.parent.with_name("landline") / answer.path.name)
    power = (np.resize(clean, (len(clean) // FRAME_SAMPLES, FRAME_SAMPLES)) ** 2.0).mean(axis=1)
    return (np.flatnonzero(power > power.max() / 1000)[-1] + 1) * FRAME_SECONDS


async def ask(listener, press, say, answer, account):
    """Keys the account, says the answer, and returns the reply's delay."""
    audio, length = read_audio(answer.path), speech_seconds(answer)
    await listener.prompt(then_quiet=0.3)
    press(account)
    # The pause varies, so that answers end anywhere in a burst.
    await listener.prompt(then_quiet=0.5 + Random(answer.account).random() / 5)
    say(audio)
    ended = asyncio.get_running_loop().time() + length
    return await listener.prompt(then_quiet=0) - ended


async def main(options):
    answers = read_answers(options)
    dialogues = {answer.dialogue: dialogue_for(answer) for answer in answers}
    lines = ["sip", *FAR_ENDS]
    calls = [(line, answer) for answer in answers for line in lines]
    missed, delays = dict.fromkeys(lines, 0), {line: [] for line in lines}
    waiting = enumerate(tqdm(calls, leave=False), 100_000)

    async def call(line, answer, account):
        listener = Listener()
        if line == "sip":
            far = await phone.dial(sip.uri(answer.dialogue), listener)
            delay = await ask(listener, far.press, far.play, answer, account)
            far.hang_up()
            return delay
        details = {"dialled": answer.dialogue, "number": "anonymous"}
        far = FAR_ENDS[line](streams, burst=options.burst, on_frame=listener.on_audio, **details)
        running = asyncio.create_task(far.run())
        delay = await ask(listener, far.press, far.say, answer, account)
        far.leave()
        await running
        return delay

    async def caller(position):
        await asyncio.sleep(position)
        for number, (line, answer) in waiting:
            await asyncio.to_thread(store.profiles.put, str(number), {"answer": answer.value})
            delays[line].append((answer.account, await call(line, answer, str(number))))
            (record,) = await asyncio.to_thread(store.calls.page, account=str(number))
            missed[line] += [turn.decision for turn in record.turns[1:2]] != ["accept"]

    with Store.temporary() as store:
        hotline = Hotline(dialogues.values(), store, SpeechPool(1))
        switchboard = Switchboard.of(hotline)
        async with (
            serving_sip(hotline, SipSettings(port=0), switchboard=switchboard) as sip,
            serving_streams(hotline, switchboard) as streams,
            hotline,
            Phone() as phone,
        ):
            await asyncio.gather(*map(caller, range(options.at_once)))
    print("line         answers  missed  delay: median   90%  median beyond SIP's")
    by_answer = {line: np.array([delay for _, delay in sorted(delays[line])]) for line in lines}
    for line, its in by_answer.items():
        median, high = np.percentile(its, [50, 90])
        beyond = np.median(its - by_answer["sip"])
        print(f"{line:12} {len(its):7} {missed[line]:7} {median:14.3f} {high:5.2f} {beyond:+20.3f}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--fold", nargs="+", default=["0", "1", "2"])
    parser.add_argument("--lines", nargs="+", default=["landline"], choices=["landline", "mobile"])
    parser.add_argument("--sources", nargs="+", default=SOURCES)
    parser.add_argument("--every", type=int, default=8, help="take one answer in so many")
    parser.add_argument("--burst", type=int, default=10, help="frames of 20 ms sent together")
    parser.add_argument("--at-once", type=int, default=8)
    asyncio.run(main(parser.parse_args()))
