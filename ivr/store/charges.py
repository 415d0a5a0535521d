"""What one call has counted against which accounts, and the rules for giving it back.

It is stored with the live call and changes in the same transactions as the counts. Whoever ends
the call, on any server and however late, therefore gives back exactly what was counted.
"""

from collections.abc import Collection, Mapping

from pydantic import BaseModel

from ivr.store.counts import MISSES_IN_A_CALL, AccountCount

AccountHash = str  # In hexadecimal.
Counts = Mapping[AccountHash, AccountCount]


class ChargedAnswer(BaseModel):
    question: str
    # The counts that hold this answer, each with how often it had been cleared at that time.
    counted: dict[AccountHash, int] = {}
    accepted: list[AccountHash] | None = None  # None until the answer is settled.


class Leg(BaseModel):
    """The answers that were given for one look-up. Each leg counts as a call of its own."""

    known: bool  # False if the look-up found a decoy.
    queries: list[AccountHash] = []
    joined: dict[AccountHash, int] = {}  # Like `ChargedAnswer.counted`, for the call itself.
    answers: list[ChargedAnswer] = []
    # The entry under which this leg counts against the calling number, and whether it made it.
    number_entry: AccountHash | None = None
    made_number_entry: bool = False

    @property
    def all_accepted(self) -> bool:
        """Whether one candidate accepted every answer that was scored."""
        settled = [set(answer.accepted) for answer in self.answers if answer.accepted is not None]
        return not settled or bool(set.intersection(*settled))

    def charge(self, account: AccountHash, count: AccountCount, now: float) -> bool:
        """Counts the last answer, and the call with its first. False if the account is locked."""
        answer = self.answers[-1]
        # A call that outlives a clearing joins the new count like any other.
        new_call = self.joined.get(account) != count.times_cleared
        first_miss = answer.question not in self._missed(account, count)
        if not count.charge(now, answer.question, new_call, first_miss):
            return False
        self.joined[account] = answer.counted[account] = count.times_cleared
        return True

    def settle(self, accepted: Collection[AccountHash], counts: Counts) -> None:
        """Gives the last answer back to the accounts that accepted it."""
        answer = self.answers[-1]
        answer.accepted = list(accepted)
        for account in [*accepted, *self.queries] if accepted else ():
            self._give_back_answer(answer, account, counts[account])

    def give_back(self, answers: Collection[ChargedAnswer], counts: Counts) -> None:
        """Gives these answers and the call itself back to every account."""
        for account in self.joined:
            count = counts[account]
            for answer in answers:
                self._give_back_answer(answer, account, count)
            for question in self._missed(account, count):
                count.give_back(question, calls=1)
            if self.joined[account] == count.times_cleared:
                count.overall.give_back(calls=1)

    def _give_back_answer(
        self, answer: ChargedAnswer, account: AccountHash, count: AccountCount
    ) -> None:
        if answer.counted.pop(account, None) == count.times_cleared:
            last_miss = answer.question not in self._missed(account, count)
            count.overall.give_back(answers=1)
            count.give_back(answer.question, calls=last_miss, answers=1)

    def _missed(self, account: AccountHash, count: AccountCount) -> set[str]:
        """The questions with an answer that is still counted against the account."""
        return {
            answer.question
            for answer in self.answers
            if answer.counted.get(account) == count.times_cleared
        }


class Charges(BaseModel):
    legs: dict[int, Leg] = {}
    number_hash: str | None = None

    @property
    def last_leg(self) -> Leg:
        return self.legs[max(self.legs)]

    def has_proved(self, account: AccountHash) -> bool:
        """Whether the account is real, and accepted an answer that was counted against it."""
        answers = self.last_leg.answers if self.legs and self.last_leg.known else []
        return any(account in (answer.accepted or ()) for answer in answers)

    @property
    def accounts(self) -> set[AccountHash]:
        return {account for leg in self.legs.values() for account in [*leg.joined, *leg.queries]}

    def may_miss(self, account: AccountHash) -> bool:
        """Whether this call may have one more answer counted against the account."""
        answers = [answer for leg in self.legs.values() for answer in leg.answers]
        return sum(account in answer.counted for answer in answers) < MISSES_IN_A_CALL

    def verify(
        self, owner: AccountHash, dialogue: str, passed: Collection[str], counts: Counts
    ) -> None:
        """Clears what the owner passed. The other candidates get back what the owner got right."""
        for leg in self.legs.values():
            if owner in leg.joined:
                right = [answer for answer in leg.answers if owner in (answer.accepted or ())]
                leg.give_back(right, counts)
        for account in {owner, *self.last_leg.queries}:
            counts[account].clear(passed)
        counts[owner].note_pass(dialogue, passed)

    def forgive(self, counts: Counts) -> list[Leg]:
        """After a fault of ours, gives back each leg that had no failed answer, and returns them.

        An answer that is not settled by now was never scored, so it goes back too.
        """
        blameless = [leg for leg in self.legs.values() if leg.all_accepted]
        for leg in blameless:
            leg.give_back(leg.answers, counts)
        return blameless
