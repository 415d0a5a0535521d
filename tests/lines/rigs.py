"""The caller's side of each kind of line, behind one interface. A new line adds a rig here.

A rig has `call(answerer, number, transfers)`, `wait(condition)` and `close()`. What `call` returns
has `say`, `press`, `leave`, the frames `heard`, and an `ending` once the call is over.
"""

import asyncio
from contextlib import AsyncExitStack

from ivr.call.hotline import Hotline
from ivr.call.line import Caller
from ivr.dialogue.loader import load_dialogue
from ivr.resources import DIALOGUES
from ivr.simulate.line import SimulatedLine
from ivr.store.store import Store
from ivr.telephony.media.playback import Playback
from ivr.telephony.phone import Ending, Phone
from ivr.telephony.settings import SipSettings
from ivr.telephony.switchboard import Switchboard
from tests.lines.streams import serving_streams

PATIENCE_FRAMES = 3000


class SimulatedRig:
    def call(self, answerer, number, transfers):
        self._line = SimulatedLine(answerer, Caller(number, dialled="hotline"), transfers)
        self._voice, self.heard = Playback(), []
        self.say, self.leave = self._voice.play, self._line.leave
        return self

    def press(self, keys):
        for key in keys:
            self._line.press(key)

    @property
    def ending(self):
        line = self._line
        return line.ended and Ending(line.outcome, line.transferred_to, line.reference, False)

    def wait(self, condition):
        for _ in range(PATIENCE_FRAMES):
            if condition():
                return
            self.heard.append(self._line.step(self._voice.next_frame()))
        raise AssertionError("waited in vain")

    def close(self):
        pass


class SipRig:
    def __init__(self, stack):
        self._runner, self._phone = asyncio.Runner(), Phone()
        settings = SipSettings(port=0)
        self._switchboard = Switchboard({"*": "desk"}, lambda *call: self._answerer(call[-1]))
        self._stack = stack(settings, self._switchboard)
        self._port = self._runner.run(self._stack.start())[1]

    def call(self, answerer, number, transfers):
        self.wait(lambda: not self._switchboard.calls)
        self._answerer, self.heard = answerer, []
        uri = f"sip:hotline@127.0.0.1:{self._port}"
        self._call = call = self._runner.run(self._phone.dial(uri, self, number))
        call.transfer_status = 200 if transfers else 486
        self.say, self.press = call.play, call.press
        return self

    def on_audio(self, heard, played):
        self.heard.append(heard)

    def on_key(self, key):
        raise AssertionError("a line sends no keys")

    def leave(self):
        self._runner.get_loop().call_soon(self._call.hang_up)

    @property
    def ending(self):
        return self._call.ending

    def wait(self, condition):
        async def poll():
            for _ in range(PATIENCE_FRAMES):
                if condition():
                    return
                await asyncio.sleep(0.02)
            raise AssertionError("waited in vain")

        self._runner.run(poll())

    def close(self):
        with self._runner:
            self._runner.run(self._phone.__aexit__())
            self._runner.run(self._stack.close())


class StreamRig:
    def __init__(self, far_end, burst=1):
        self._runner, self._parts = asyncio.Runner(), AsyncExitStack()
        self._far_end, self._burst, self._tasks = far_end, burst, []
        dialogue = load_dialogue(DIALOGUES / "bank" / "dialogue.yaml")
        hotline = Hotline([dialogue], self._parts.enter_context(Store.temporary()))
        switchboard = Switchboard({"*": dialogue.name}, lambda *call: self._answerer(call[-1]))
        serving = serving_streams(hotline, switchboard)
        self._server = self._runner.run(self._parts.enter_async_context(serving))

    def call(self, answerer, number, transfers):
        self._answerer = answerer
        options = {"burst": self._burst, "transfers": transfers}
        far = self._far_end(self._server, number=number, dialled="hotline", **options)
        self._tasks.append(self._runner.get_loop().create_task(far.run()))
        return far

    wait = SipRig.wait

    def close(self):
        with self._runner:
            self._runner.run(self._parts.aclose())
        for task in self._tasks:
            task.result()
