"""What a call needs from whatever carries it: SIP, a stream or a simulation.

Every method here is called on one thread, the line's event loop, and none may block.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Protocol

import numpy as np

from ivr.audio import FRAME_SAMPLES, Pcm

MAX_EXTERNAL_ID_LENGTH = 200

# A line passes this very frame where the caller's audio is late, or was lost on the way.
LOST: Pcm = np.zeros(FRAME_SAMPLES, np.int16)
LOST.flags.writeable = False


@dataclass(frozen=True)
class Caller:
    """What the line knows before anyone speaks. None of it is proof."""

    number: str = ""
    display_name: str = ""
    dialled: str = ""
    # Only from a trusted peer, with names in lower case.
    headers: Mapping[str, str] = field(default_factory=dict)
    # The account to verify, if whoever started the call named one. The caller is then not asked.
    account: str = ""
    # The id that the PBX or platform has for this call.
    external_id: str = ""


class Line(Protocol):
    @property
    def caller(self) -> Caller: ...

    @property
    def playing(self) -> bool:
        """Whether queued audio is still going out."""

    def play(self, audio: Pcm, text: str = "") -> None:
        """Queues audio after whatever is playing. `text` is for a line with its own voice."""

    def stop_playing(self) -> None: ...

    def transfer(self, target: str, outcome: str, reference: str) -> None:
        """Hands the call on; the listener's `on_transfer` tells how it went."""

    def hang_up(self, outcome: str) -> None:
        """Ends the call, marked with its outcome. The listener is not called again."""


class Listener(Protocol):
    def on_audio(self, heard: Pcm, played: Pcm) -> None:
        """One 20 ms frame each way, silence included: the call's clock. It stops on hold."""

    def on_key(self, key: str) -> None: ...

    def on_transfer(self, succeeded: bool) -> None:
        """After a success the line has ended the call; after a failure it is still up."""

    def on_hang_up(self) -> None:
        """The other side, or the line itself, ended the call."""


# Starts a call on a line that has just been answered.
Answerer = Callable[[Line], Listener]
