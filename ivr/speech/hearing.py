"""What one pass of the encoder and the phone models makes of a recording."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from ivr.audio import Floats, Seconds

STEPS_PER_FRAME = 2
STEP_SECONDS = 0.04
VOICE_DIMENSIONS = 160


def _no_voice() -> Floats:
    return np.zeros((0, VOICE_DIMENSIONS), np.float32)


@dataclass(frozen=True, eq=False)
class Hearing:
    """All that later stages know of a recording. It does not depend on any claim."""

    chances: Floats  # [step, unit]: the probability of each unit.
    times: Floats  # [step]: when it starts in the recording, as silences were dropped.
    seconds: Seconds
    voice: Floats = field(default_factory=_no_voice)  # [frame, dimension]: speaker embeddings.
    headroom_db: float = 0.0

    def light(self) -> "Hearing":
        """Without the speaker embeddings, to send between processes."""
        return replace(self, voice=_no_voice())

    @staticmethod
    def join(parts: Sequence["Hearing"]) -> "Hearing":
        """Consecutive stretches as one light hearing."""
        starts = np.cumsum([0, *(part.seconds for part in parts)], dtype=np.float32)
        return Hearing(
            np.concatenate([part.chances for part in parts]),
            np.concatenate(
                [part.times + start for part, start in zip(parts, starts, strict=False)]
            ),
            float(starts[-1]),
            headroom_db=max(part.headroom_db for part in parts),
        )
