"""The speech stages behind one door: hear a recording once, then ask about it."""

from functools import partial
from pathlib import Path
from weakref import WeakKeyDictionary

from threadpoolctl import ThreadpoolController

from ivr.answers.commands import Command
from ivr.answers.kind import Kind
from ivr.answers.kinds import make_kind
from ivr.audio import SAMPLE_RATE, AudioError, Pcm
from ivr.resources import phone_models_folder
from ivr.speech.calibration import Calibration
from ivr.speech.hearing import Hearing
from ivr.speech.phone_models import PhoneModels
from ivr.speech.self_check import known_audio
from ivr.speech.units import BLANK
from ivr.speech.verdict import Level, Verdict
from ivr.speech.verifier import Verifier

MAX_ANSWER_SECONDS = 60


class Engine:
    """Use it from one thread. It refuses to start if this CPU computes the encoder wrongly."""

    def __init__(self, phone_models: Path | None = None) -> None:
        folder = phone_models or phone_models_folder()
        # Our products are small. More threads would only spin, and double the CPU on two cores.
        self._one_thread = partial(ThreadpoolController().limit, limits=1, user_api="blas")
        with self._one_thread():
            self._phone_models = PhoneModels(folder)
        self.calibration = Calibration.load(folder)
        # A turn asks several things of one hearing, and a trial list has many claims about it.
        self._verifiers: WeakKeyDictionary[Hearing, dict[Kind, Verifier]] = WeakKeyDictionary()
        # Loads the kernels and the dictionary now, not while the first caller waits.
        self.verify(self.hear(known_audio()), make_kind("digits"), "1")

    def hear(self, audio: Pcm) -> Hearing:
        if len(audio) / SAMPLE_RATE > MAX_ANSWER_SECONDS:
            raise AudioError(f"an answer may last {MAX_ANSWER_SECONDS} s at most")
        with self._one_thread():
            return self._phone_models.hear(audio)

    def has_speech(self, hearing: Hearing) -> bool:
        """False for silence, a cough or passing traffic: less than one phone is to be expected."""
        return bool((1 - hearing.chances[:, BLANK]).sum() >= 1)

    def verify(
        self, hearing: Hearing, kind: Kind, value: str, level: Level = Level.STANDARD
    ) -> Verdict:
        """Tests the claim that `value`, as `kind.parse` returns it, is what was said."""
        with self._one_thread():
            return self._about(hearing, kind).verify(value, level)

    def is_complete(self, hearing: Hearing, kind: Kind) -> bool:
        return self._about(hearing, kind).examiner.is_complete

    def read(self, hearing: Hearing, kind: Kind) -> str | None:
        return self._about(hearing, kind).examiner.read()

    def command(self, hearing: Hearing, kind: Kind) -> Command | None:
        return self._about(hearing, kind).examiner.command()

    def value_words(self, hearing: Hearing, kind: Kind) -> list[str]:
        """The words of the likeliest value, or of a part of one. Empty if all was other talk."""
        return self._about(hearing, kind).examiner.talk.value_words

    def is_backchannel(self, hearing: Hearing, kind: Kind) -> bool:
        """Whether all that was said is a listener's "okay" or "uh huh"."""
        return self._about(hearing, kind).examiner.talk.is_backchannel()

    def is_correction(self, hearing: Hearing, kind: Kind) -> bool:
        """Whether it opens as a correction of an earlier answer does: "sorry", "no, it's"."""
        return self._about(hearing, kind).examiner.talk.is_correction()

    def _about(self, hearing: Hearing, kind: Kind) -> Verifier:
        verifiers = self._verifiers.setdefault(hearing, {})
        if kind not in verifiers:
            verifiers[kind] = Verifier(hearing.light(), kind, self.calibration)
        return verifiers[kind]
