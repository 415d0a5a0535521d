"""Decides claims about one recording (Lee, 4.2 and 4.3)."""

from functools import cached_property, lru_cache
from math import inf, log

from ivr.answers.builder import any_of
from ivr.answers.commands import Command, backchannels, wordings
from ivr.answers.kind import Kind
from ivr.speech.calibration import Calibration
from ivr.speech.evidence import Examiner
from ivr.speech.graphs import WordGraph, compile_grammar
from ivr.speech.hearing import STEP_SECONDS, Hearing
from ivr.speech.lexicon import PHONES
from ivr.speech.spotter import Spotter, any_value, whole_value
from ivr.speech.verdict import Decision, Level, PhoneEvidence, Verdict

# A wrong "complete" cuts the caller off, and a wrong "not yet" only costs a pause.
_COMPLETE_ODDS = log(0.5)
_INTELLIGIBLE = -3.0  # About what a noisy line alone takes from the clarity.
_COMMAND_ODDS = 1.0
_CORRECTION_ODDS = 3.0


class Verifier:
    """Only `verify` is told a value. All else follows from the audio and the kind."""

    def __init__(self, hearing: Hearing, kind: Kind, calibration: Calibration) -> None:
        self._hearing, self._kind, self._calibration = hearing, kind, calibration
        self._spotter = Spotter(hearing.chances, kind)

    @cached_property
    def _examiner(self) -> Examiner:
        return Examiner(self._spotter, self._hearing.chances, self._calibration.cohort_matrix)

    def verify(self, value: str, level: Level) -> Verdict:
        evidence = self._examiner.examine(self._kind.spoken(value))
        score = self._calibration.confidence(evidence)
        decision = Decision.REJECT if self.clarity >= 0 else Decision.UNSURE
        if score >= self._calibration.levels[level]:
            decision = Decision.ACCEPT
        times = self._hearing.times.tolist()
        phones = tuple(
            PhoneEvidence(word, PHONES[phone], times[first], times[end - 1] + STEP_SECONDS, ratio)
            for word, phone, first, end, ratio in evidence.phones
        )
        return Verdict(decision, score, phones, self.clarity >= _INTELLIGIBLE)

    @cached_property
    def clarity(self) -> float:
        """How plainly some value in the question's format was said, whichever it was."""
        if whole_value(self._kind) and not self.is_complete:
            return -inf
        return self._calibration.clarity_of(self._examiner.likeliest, self._hearing.headroom_db)

    @cached_property
    def is_complete(self) -> bool:
        whole = whole_value(self._kind)
        return bool(whole and self._spotter.alone(whole) - self._spotter.anything > _COMPLETE_ODDS)

    def read(self) -> str | None:
        """The likeliest value in the format, to be read back. It verifies nothing."""
        whole = whole_value(self._kind)
        if not whole or not self.is_complete:
            return None
        return "".join(word.writes for word in self._spotter.align(whole)) or None

    def value_words(self) -> list[str]:
        return (
            [word.word for word in self._spotter.align(any_value(self._kind))]
            if self._spotter.holds_value
            else []
        )

    def is_backchannel(self) -> bool:
        murmurs = compile_grammar(any_of(backchannels(self._kind)), self._kind.locale)
        return self._spotter.alone(murmurs) - self._spotter.anything > _COMPLETE_ODDS

    def command(self) -> Command | None:
        spotter = self._spotter
        odds = {
            command: spotter.alone(_command_graph(command, self._kind)) - spotter.anything
            for command in Command
            if command != Command.CORRECTION
        }
        best = max(odds, key=odds.__getitem__)
        if odds[best] > _COMMAND_ODDS:
            return best
        amid_answer = spotter.within_more(_command_graph(Command.CORRECTION, self._kind))
        without = max(spotter.anything, spotter.within_more(any_value(self._kind)))
        return Command.CORRECTION if amid_answer - without > _CORRECTION_ODDS else None


@lru_cache(maxsize=256)
def _command_graph(command: Command, kind: Kind) -> WordGraph:
    return compile_grammar(wordings(command), kind.locale)
