"""What the starter of a streamed call may say about it."""

from pydantic import BaseModel, ConfigDict, Field

from ivr.call.line import MAX_EXTERNAL_ID_LENGTH, Caller
from ivr.store.accounts import MAX_ACCOUNT_LENGTH
from ivr.telephony.switchboard import Switchboard

_PRINTABLE = r"^[^\x00-\x1f]*$"


class CallRequest(BaseModel):
    model_config = ConfigDict(extra="forbid", use_attribute_docstrings=True)

    dialogue: str = Field(default="", max_length=64)
    """The dialogue's name. Without it, `dialled` chooses, as on a SIP call."""
    dialled: str = Field(default="", max_length=128)
    number: str = Field(default="", max_length=128)
    """The calling number."""
    display_name: str = Field(default="", max_length=200)
    account: str = Field(default="", max_length=MAX_ACCOUNT_LENGTH, pattern=_PRINTABLE)
    """The account to verify. The caller is then not asked for one."""

    def route(self, switchboard: Switchboard) -> str:
        """The name of the dialogue. Raises NoDialogue."""
        return switchboard.route(self.dialled, dialogue=self.dialogue or None)

    def caller(self, external_id: str) -> Caller:
        return Caller(
            self.number,
            self.display_name,
            self.dialled,
            account=self.account.strip(),
            external_id=external_id,
        )


class NamedCallRequest(CallRequest):
    external_id: str = Field(default="", max_length=MAX_EXTERNAL_ID_LENGTH, pattern=_PRINTABLE)
    """Your own id for the call, which its record and webhook then carry."""
