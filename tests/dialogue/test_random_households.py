"""Random callers meet menus, households, two legs and one-time codes, on a real store.

What should be verified and counted is worked out from what the caller gave, and from nothing else.
"""

import itertools
from collections import Counter
from dataclasses import dataclass

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ivr.answers.commands import Command
from ivr.dialogue import actions as do
from ivr.dialogue.events import Corrected, Done, Failed, HungUp, Keyed, Silence, Spoke
from ivr.store.counts import ANSWERS
from tests.dialogue.calls import AGENT, Call, bank, pins, says
from tests.store.counting import wrong_call

QUESTIONS, _ = pins(4)
FIELDS = [question["field"] for question in QUESTIONS]
VALUES = ["4071", "8352", "6920"]  # So few that members often share one.
CODE = {"field": "code", "kind": "digits", "length": 6, "prompt": "Code?", "send": "http://[::1]/"}
MENU = {"prompt": "One or two?", "options": [{"key": "1"}, {"key": "2", "transfer": AGENT}]}
SEARCH = [{"field": "zip", "kind": "digits", "length": 6, "prompt": "Your zip?"}]
# With the fewest right answers that each accepts.
POLICIES = {
    "first_failure": ({"ask": 3}, 3),
    "ask_all": ({"ask": 3}, 3),
    "k_of_n": ({"ask": 3, "need": 2}, 2),
    "sequential": ({}, 2),
}

# These never fail here: `tests/attempts/` has the store fail under them.
_RECORDING = do.Settle | do.Conclude

_serials = itertools.count(20_300)


class Household:
    def __init__(self, store, random):
        serial = next(_serials)
        self.phone, self.zip = f"+141555{serial}", f"7{serial}"
        self.profiles, self.locked = {}, set()
        for member in range(random.choice([0, 1, 2, 2, 3, 4])):
            values = {name: random.choice(VALUES) for name in FIELDS if random.random() < 0.9}
            self.profiles[account := f"{member}{serial}"] = values
            store.profiles.put(account, values | {"mobile": self.phone, "zip": self.zip})
            if random.random() < 0.1:
                self.locked.add(account)
                assert all(wrong_call(store, account) for _ in range(5))
        self.stranger = f"9{serial}"


@dataclass
class Answer:
    leg: int
    step: str
    value: str
    tested: tuple[str, ...]
    scored: bool
    clear: bool
    corrected: bool = False


class RandomCall(Call):
    """With the chance `smooth` the caller does what one member would, or else anything at all."""

    def __init__(self, dialogue, store, home, random, smooth):
        self._home, self._random, self._smooth = home, random, smooth
        self._plays = random.choice([*home.profiles, home.stranger])
        self.answers, self._given, self._keyed, self._legs = [], None, False, 0
        super().__init__(dialogue, store, number=random.choice([home.phone] * 3 + [""]))

    def _slips(self):
        return self._random.random() > self._smooth

    def _perform(self, action):
        if self._slips() and self._random.random() < 0.03 and not isinstance(action, _RECORDING):
            return Failed()
        if isinstance(action, do.AwaitCorrection):
            self.answers[-1].corrected = self._slips()
            return Corrected() if self.answers[-1].corrected else Done()
        event = super()._perform(action)
        if isinstance(action, do.LookUp):
            self._legs += 1
        elif isinstance(action, do.Charge):
            tested, keyed = event.admission.accounts, self._keyed
            clear = keyed or self._said.clear
            self.answers.append(Answer(self._legs, action.step, self._given, tested, keyed, clear))
        elif isinstance(action, do.Compare):
            assert {claim.account for claim in action.claims} <= {None, *self.answers[-1].tested}
            self.answers[-1].scored = True
        return event

    def _take_turn(self, listen):
        random, home = self._random, self._home
        if self._slips() and random.random() < 0.3:
            return random.choice(
                [Silence(), Keyed("2"), Keyed("0"), HungUp(), *map(Spoke, Command)]
            )
        if listen.step == "account":
            return random.choice([Keyed(self._plays), Spoke(Command.DONT_KNOW)])
        if listen.step not in (*FIELDS, "code"):
            return Keyed(home.zip if listen.step == "zip" else "1")
        if listen.step == "code":
            self._given = "314159" if self._slips() else self.all(do.SendCode)[-1].code
        else:
            own = home.profiles.get(self._plays, {}).get(listen.step, VALUES[0])
            self._given = random.choice(VALUES) if self._slips() else own
        self._keyed = random.random() < 0.4
        if self._keyed:
            return Keyed(self._given)
        self._said = says(self._given, clear=not self._slips())
        return Spoke(correctable=random.random() < 0.5)

    def fits(self, answer, account):
        if answer.corrected or not answer.scored or account not in answer.tested:
            return False
        if answer.step == "code":
            return answer.value in [send.code for send in self.all(do.SendCode)]
        return self._home.profiles.get(account, {}).get(answer.step) == answer.value


def check_verified(call, dialogue, home, least):
    """The account's own answers were all that the policy needs."""
    owner = call.record.account
    assert owner in home.profiles.keys() - home.locked
    last_leg = [answer for answer in call.answers if answer.leg == call.answers[-1].leg]
    passed = {answer.step for answer in last_leg if call.fits(answer, owner)}
    plain = [answer for answer in last_leg if answer.clear and not answer.corrected]
    passed -= {answer.step for answer in plain if not call.fits(answer, owner)}
    assert len(passed - {"code"}) >= least
    if dialogue.questions[-1].send:
        assert last_leg[-1].step == "code"
        assert (call.all(do.SendCode)[-1].account, call.sent[-1]) == (owner, last_leg[-1].value)
    return owner, passed


def check_codes(call, home, least):
    for send in call.all(do.SendCode):
        if send.account:
            right = {one.step for one in call.answers if call.fits(one, send.account)}
            assert send.account in home.profiles
            assert len(right - {"code"}) >= least


def check_counts(call, store, home, owner, passed):
    """Each guess is counted against each account that it was tested on, unless it was right."""
    for account in home.profiles.keys() - home.locked:
        missed = Counter()
        for answer in call.answers:
            leg = [one for one in call.answers if one.leg == answer.leg and one.scored]
            blameless = call.outcome == "error" and any(
                all(call.fits(one, member) for one in leg) for member in home.profiles
            )
            right = call.fits(answer, account) or (owner and call.fits(answer, owner))
            if account in answer.tested and not (right or blameless):
                missed[answer.step] += 1
        expected = missed.total()
        if account == owner:
            expected = max((missed[step] for step in missed.keys() - passed), default=0)
        standing = store.attempts.standing(account)
        assert ANSWERS - standing.answers_left == expected
        assert not standing.locked


@pytest.mark.parametrize("rule", POLICIES)
def test_random_households(store, rule):
    keys, least = POLICIES[rule]
    dialogues = [
        bank(
            questions=QUESTIONS + code,
            identify={"length": 6, "calling_number": "mobile", "search": SEARCH},
            policy={"rule": rule, "order": order, **keys},
            **menus,
        )
        for code in ([], [CODE])
        for order, menus in (
            ("fixed", {}),
            ("random", {"menu": MENU, "outcomes": {"verified": {"menu": MENU}}, "agent": AGENT}),
        )
    ]
    seen = Counter()

    @settings(max_examples=90)
    @given(
        st.sampled_from(dialogues),
        st.randoms(use_true_random=True),
        st.sampled_from([0.3, 0.7, 0.9, 1.0]),
    )
    def place(dialogue, random, smooth):
        home = Household(store, random)
        call = RandomCall(dialogue, store, home, random, smooth)
        assert call.record.outcome == call.outcome
        assert {answer.step for answer in call.answers} <= {*FIELDS, "code"}
        owner, passed = None, set()
        if call.outcome == "verified":
            owner, passed = check_verified(call, dialogue, home, least)
        check_codes(call, home, least)
        check_counts(call, store, home, owner, passed)
        seen.update([call.outcome, f"{len(call.all(do.LookUp))} legs"])
        seen["verified in a household"] += bool(owner) and len(home.profiles) > 1
        seen["verified by a code"] += bool(owner and call.sent)

    place()
    assert all(seen[each] for each in ("verified in a household", "verified by a code", "2 legs"))
