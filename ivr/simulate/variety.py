"""Makes many different callers of one scenario: in voice, pace and wording."""

from random import Random

from ivr.simulate.scenario import MAX_SPEED, MIN_SPEED, Part, Scenario, ScriptedTurn

# The speech models were trained on neither of these.
_VOICES = ("en_US-john-medium", "en_GB-cori-high")
# A few fixed steps, so that calls can share their synthesised speech.
_PACES = (0.85, 0.92, 1.0, 1.08, 1.15)


def vary(scenario: Scenario, seed: int) -> Scenario:
    """The same seed always gives the same caller, and seed 0 the scenario as it is written."""
    if seed == 0 or not scenario.vary:
        return scenario
    random = Random(seed)
    voices = scenario.voices if "voices" in scenario.model_fields_set else _VOICES
    speed = round(scenario.speed * random.choice(_PACES), 2)
    return scenario.model_copy(
        update={
            "voices": (voices[seed % len(voices)],),
            "speed": min(max(speed, MIN_SPEED), MAX_SPEED),
            "turns": tuple(_reword(turn, random) for turn in scenario.turns),
        }
    )


def _reword(turn: ScriptedTurn, random: Random) -> ScriptedTurn:
    if turn.say is None:
        return turn
    parts = (Part(text=random.choice(part.one_of)) if part.one_of else part for part in turn.say)
    return turn.model_copy(update={"say": tuple(parts)})
