"""A seeded mix of calls, recorded through the store as a server would record them."""

from ivr.store.records import TurnRecord

OUTCOMES = ["verified", "rejected", "inconclusive", "locked", "abandoned", "error"]
CAUSES = ["noise", "too_quiet", "lost_audio", "cut_off", "incomplete", "other_talk"]
REASONS = {
    "verified": ["all_accepted"],
    "rejected": ["wrong_answer", "unknown_account"],
    "inconclusive": ["not_identified", "left_at_menu", "no_clear_answer"],
    "locked": ["too_many_attempts"],
    "abandoned": ["hung_up"],
    "error": ["internal_failure"],
}
QUESTIONS = ["birth_date", "zip", "phone", "retired_question"]
DECISIONS = ["accept"] * 6 + ["reject", "unsure", "unsure", "silence", "help", "locked"]
ERASED = "100003"


def record_mix(store, clock, random, now, days, count):
    """Half of the calls fall in the last 30 hours. Some stay live, crash, or are erased."""
    ages = (random.uniform(300, random.choice([30 * 3600, days * 86400])) for _ in range(count))
    for index, age in enumerate(sorted(ages, reverse=True)):
        clock.now = now - int(age)
        record_call(store, clock, random, f"call{index}", live=index >= count - 3)
        if index == count - 10:
            clock.now += 200
            store.calls.close_lost()
    clock.now = now
    store.erase(ERASED)


def record_call(store, clock, random, call_id, live):
    outcome = random.choices(OUTCOMES, [8, 4, 2, 1, 2, 1])[0]
    reason = random.choice(REASONS[outcome])
    decoy = reason == "unknown_account"
    store.calls.start(call_id, dialogue=random.choice(["example-bank", "ask-all"]), line="sip")
    store.calls.identify(call_id, f"{100_000 + random.randrange(12)}", known=not decoy)
    *turns, last = make_turns(random, decoy)
    for turn in turns:
        store.calls.add_turn(call_id, turn)
    if live or random.random() < 0.03:
        return
    clock.now += last.at + 2
    store.calls.finish(call_id, outcome, {"reason": reason})
    store.calls.add_turn(call_id, last)  # Its reply delay is known only after the outcome.


def make_turns(random, decoy):
    steps = [("menu", "given")] * (random.random() < 0.3) + [("account", "given")]
    if random.random() < 0.4:
        steps.append(("read_back", random.choice(["accept", "accept", "reject", "silence"])))
    steps += [
        (random.choice(QUESTIONS), random.choice(DECISIONS)) for _ in range(random.randrange(5))
    ]
    turns = []
    for place, (field, decision) in enumerate(steps, 1):
        mode = "none" if decision == "silence" else random.choice(["voice", "voice", "keys"])
        spoken = mode == "voice"
        turns.append(
            TurnRecord(
                at=7.0 * place,
                field=field,
                mode=mode,
                decision=decision,
                reply_delay=round(random.lognormvariate(-1, 1), 2) if spoken else None,
                cause=random.choice(CAUSES) if spoken and decision == "unsure" else None,
                decoy=decoy and field in QUESTIONS,
            )
        )
    return turns
