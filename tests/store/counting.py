"""A call's dealings with the count, without a dialogue."""

from ivr.store.attempts import Guess, Passed
from ivr.store.records import new_call_id


class CountedCall:
    def __init__(self, store, account="123456", known=True):
        self.id, self._store, self._account, self._known = new_call_id(), store, account, known
        store.calls.start(self.id, dialogue="bank", line="test")

    def charge(self, question="zip"):
        """Whether the answer may be scored."""
        guess = Guess(question, (self._account,), self._known)
        return bool(self._store.attempts.charge(self.id, guess).accounts)

    def answer(self, accepted=False, question="zip"):
        """Whether the answer was scored."""
        scored = self.charge(question)
        self._store.attempts.settle(self.id, [self._account] if accepted else [])
        return scored

    def end(self, outcome):
        passed = Passed(self._account, ["zip"]) if outcome == "verified" else None
        self._store.calls.finish(self.id, outcome, passed=passed)


def wrong_call(store, account="123456", known=True):
    """Whether its one answer was scored."""
    call = CountedCall(store, account, known)
    scored = call.answer()
    call.end("rejected")
    return scored
