"""One-time codes in a simulated call. They reach the simulated caller, and no real phone."""

from collections.abc import Iterable

from ivr.call.code_sender import CodeSender
from ivr.dialogue.actions import SendCode
from ivr.dialogue.definition import Dialogue
from ivr.store.store import Store


class CodeInbox(CodeSender):
    def __init__(self, store: Store) -> None:
        super().__init__(store)
        self.codes: dict[str, str] = {}  # By the id of the call.

    def open(self, dialogues: Iterable[Dialogue]) -> None:
        """Needs no token."""

    def deliver(self, call_id: str, dialogue: str, action: SendCode) -> None:
        self.codes[call_id] = action.code
