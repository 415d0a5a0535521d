"""The real SIP stack on a thread of its own, with a tiny listener in place of the hotline."""

import asyncio
import socket
import threading
import time

from ivr.call.line import LOST
from ivr.telephony.settings import SettingsError, SipSettings
from ivr.telephony.sippy.stack import SippyStack
from ivr.telephony.switchboard import Switchboard

AGENT = "sip:agent@127.0.0.1"
REFERENCE = "0123456789abcdef" * 2


def free_port(kind=socket.SOCK_DGRAM):
    with socket.socket(type=kind) as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def wait_until(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.02)
    return result


class Desk:
    """Echoes audio. `#` hangs up, as `verified` after the keys 42; `*` transfers."""

    def __init__(self, line, name):
        self.lost = 0
        self.line, self.name = line, name
        self.caller = line.caller
        self.keys = ""
        self.events = []
        self.loudest = self.frames = 0

    def on_audio(self, heard, played):
        self.lost += heard is LOST
        self.frames += 1
        self.loudest = max(self.loudest, int(heard.max()))
        self.line.play(heard.copy())

    def on_key(self, key):
        if key == "#":
            self.line.hang_up("verified" if self.keys == "42" else self.name)
        elif key == "*":
            self.line.transfer(AGENT, "verified", REFERENCE)
        else:
            self.keys += key

    def on_transfer(self, succeeded):
        self.events.append("transferred" if succeeded else "transfer failed")

    def on_hang_up(self):
        self.events.append("hung up")


class SteadyLoop(asyncio.SelectorEventLoop):
    """Its clock leaves out the machine's stalls, which would set off timers that no test meant."""

    def __init__(self):
        super().__init__()
        self.skipped = self._passed = 0.0
        self._last_read = time.monotonic()
        self._stay_awake()

    def time(self):
        before, self._last_read = self._last_read, time.monotonic()
        self._passed += min(self._last_read - before, 0.1)
        return self._passed + self.skipped

    def _stay_awake(self):
        self.call_later(0.05, self._stay_awake)


class Exchange:
    def __init__(self, numbers=None, stack=SippyStack, **settings):
        self.desks = []
        self.trouble = None
        self.errors = []
        self.loop = SteadyLoop()
        self.loop.set_exception_handler(lambda _, context: self.errors.append(context))
        self._thread = threading.Thread(target=self.loop.run_forever, daemon=True)
        self._thread.start()
        numbers = numbers or {"*": "rejected"}
        self.settings = SipSettings(**{"port": 0, **settings})
        limits = self.settings.max_calls, self.settings.max_calls_per_peer
        self.switchboard = Switchboard(numbers, self._answer, lambda: self.trouble, *limits)
        self.stack = stack(self.settings, self.switchboard)
        try:
            self.address = self.run(self.stack.start())
        except SettingsError:
            self._stop()
            raise

    def _answer(self, name, _line_name, line):
        self.desks.append(Desk(line, name))
        return self.desks[-1]

    def run(self, work):
        return asyncio.run_coroutine_threadsafe(work, self.loop).result(90)

    def skip(self, seconds):
        """Moves the stack's clock on, so that a test neither waits for a timer nor races one."""
        self.run(asyncio.sleep(0.01))  # It reads what has been sent to it.
        self.loop.skipped += seconds
        self.run(asyncio.sleep(0))

    def desk(self, index=0):
        wait_until(lambda: len(self.desks) > index)
        return self.desks[index]

    def close(self):
        if not self.loop.is_closed():
            self.run(self.stack.close())
            self._stop()

    def _stop(self):
        self.loop.call_soon_threadsafe(self.loop.stop)
        self._thread.join()
        self.loop.close()
