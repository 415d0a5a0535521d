"""Whatever happens, a call ends, and is verified only if its policy's answers were accepted."""

import math
from collections import Counter

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ivr.answers.commands import Command
from ivr.dialogue import actions as do
from ivr.dialogue import events as got
from ivr.dialogue.machine import Machine
from ivr.dialogue.wording import all_prompts
from ivr.speech.verdict import Decision
from ivr.store.attempts import Admission
from tests.dialogue.calls import ACCOUNT, AGENT, bank, pins

QUESTIONS, PROFILE = pins(5)
# With the fewest right answers that each accepts.
POLICIES = {
    "first_failure": ({"ask": 3}, 3),
    "ask_all": ({"ask": 3}, 3),
    "k_of_n": ({"ask": 4, "need": 2}, 2),
    "sequential": ({}, 2),
}
SPEAKERS = [None, "report", "require_both", "fused", {"mode": "fused", "challenge": 6}]
MOST_ACTIONS = 300
ADMITTED = got.Charged(Admission((ACCOUNT,)))


def reply(action, random, smooth):
    """With the chance `smooth`, what an owner would bring about; or else anything at all."""
    ratio = random.uniform(-15, 15)
    match = got.Match.MATCH if ratio > 0 else got.Match.MISMATCH
    voice = random.choice([got.Voice(enough=True), got.Voice(match, ratio, enough=True)])
    values = {field: value for field, value in PROFILE.items() if random.random() < 0.85}
    voiceprint = random.choice(list(got.Voiceprint))
    candidate = got.Candidate(ACCOUNT, values, random.randrange(99), voiceprint=voiceprint)
    found = got.Found((candidate,), random.random() < 0.15, (dict.fromkeys(PROFILE, "9052"),))
    verdicts = [got.Judged(decision, random.random() < 0.7, voice) for decision in Decision]
    keys = random.choice(["0", "", "1", "2", "4071", "4321", "12345", ACCOUNT])
    fitting = {
        do.Listen: [
            got.Spoke(),
            got.Keyed(keys),
            got.Silence(),
            got.Spoke(random.choice([*Command])),
        ],
        do.Read: [got.Transcribed(ACCOUNT), got.Transcribed(None), got.Transcribed("12")],
        do.Verify: verdicts,
        do.Compare: [got.Compared((verdict,)) for verdict in verdicts],
        do.Charge: [ADMITTED] * 9 + [got.Charged(Admission(locked=True))],
        do.LookUp: [found],
    }.get(type(action), [got.Done()])
    if random.random() < smooth:
        return fitting[0]
    if random.random() < 0.9:
        return random.choice(fitting)
    stray = [got.HungUp(), got.Failed(), got.Refused(), got.Done(), got.Keyed(keys), got.Spoke()]
    return random.choice([*stray, found, got.Judged(Decision.ACCEPT)])


def drive(dialogue, random, smooth):
    machine, log = Machine(dialogue, number=random.choice(["", "5550100"])), []
    action = machine.start()
    while not isinstance(action, do.End):
        assert len(log) < MOST_ACTIONS
        log.append((action, reply(action, random, smooth)))
        action = machine.step(log[-1][1])
    return action.outcome, log


def accepted_fields(log):
    """Worked out from the events alone, each after its own charge."""
    accepted, refuted, charged = set(), set(), False
    for action, event in log:
        if isinstance(action, do.Listen):
            step, turn, charged = action.step, event, False
        elif isinstance(action, do.Charge):
            charged = event == ADMITTED
            if isinstance(turn, got.Keyed):
                (accepted if charged and turn.keys == "4071" else refuted).add(step)
        elif isinstance(action, do.Compare):
            assert charged
            decision = event.judgements[0].decision if isinstance(event, got.Compared) else None
            if decision in (Decision.ACCEPT, Decision.REJECT):
                (accepted if decision is Decision.ACCEPT else refuted).add(step)
    return accepted - refuted, refuted


def check_verified(dialogue, least, log):
    leg = max(index for index, (action, _) in enumerate(log) if isinstance(action, do.LookUp))
    assert got.Failed() not in [event for _, event in log[:leg]]
    log = log[leg:]  # Only the last leg can verify.
    found = log[0][1]
    [(conclude, recorded)] = [pair for pair in log if isinstance(pair[0], do.Conclude)]
    accepted, refuted = accepted_fields(log)
    before = log[: log.index((conclude, recorded))]
    assert recorded == got.Done()
    assert not found.decoy
    assert got.Failed() not in [event for _, event in before]
    assert accepted - {"challenge"} <= set(found.candidates[0].values)
    speaker = dialogue.speaker if found.candidates[0].voiceprint == "confirmed" else None
    judged = [event.judgements[0] for _, event in before if isinstance(event, got.Compared)]
    matched = any(event.voice.match == "match" for event in judged)
    saved = bool(speaker and speaker.mode == "fused" and matched and not refuted)
    assert len(accepted - {"challenge"}) >= least - saved
    if dialogue.policy.rule in ("first_failure", "ask_all"):
        assert not refuted
    if dialogue.policy.rule == "sequential" and not saved:
        assert len(accepted) * math.log(900) + len(refuted) * math.log(0.031) >= math.log(10_000)
    if speaker and speaker.mode == "fused":
        assert conclude.voice.match != "not_assessed"
    if speaker and (speaker.mode == "require_both" or speaker.challenge):
        assert conclude.voice.match == "match"
        assert not speaker.challenge or "challenge" in accepted


@pytest.mark.parametrize("rule", POLICIES)
def test_random_events(rule):
    keys, least = POLICIES[rule]
    dialogues = [
        bank(
            questions=QUESTIONS,
            identify={"length": 6, "calling_number": "mobile"},
            policy={"rule": rule, "order": order, **keys},
            speaker=speaker,
            agent=agent,
        )
        for speaker in SPEAKERS
        for order, agent in (("fixed", None), ("random", AGENT))
    ]
    outcomes = Counter()

    @settings(max_examples=600)
    @given(
        st.sampled_from([(dialogue, all_prompts(dialogue)) for dialogue in dialogues]),
        st.randoms(use_true_random=True),
        st.sampled_from([0.0, 0.5, 0.8, 0.95]),
    )
    def call(hotline, random, smooth):
        dialogue, listed = hotline
        outcome, log = drive(dialogue, random, smooth)
        outcomes[outcome] += 1
        concluded = [action.outcome for action, _ in log if isinstance(action, do.Conclude)]
        assert concluded[-1] == outcome
        assert {prompt for action, _ in log for prompt in getattr(action, "prompts", ())} <= listed
        if outcome == "verified":
            check_verified(dialogue, least, log)

    call()
    assert len(outcomes) == 6
    assert outcomes["verified"] > 50
