"""What the server needs from a SIP stack, and what every stack does alike."""

import re
from collections.abc import Iterable
from typing import Protocol
from urllib.parse import parse_qs, quote

from ivr.telephony.settings import Address, SipSettings
from ivr.telephony.switchboard import Switchboard

RESULT_HEADER = "X-IVR-Result"
# A peer that held us for a transfer that failed has this long to take us off hold. After that the
# call goes on unheard, so that its fallback is tried and the caller is not left in silence.
RESUME_SECONDS = 2
_MAX_USER_TO_USER_BYTES = 128


class Stack(Protocol):
    def __init__(self, settings: SipSettings, switchboard: Switchboard) -> None: ...

    async def start(self) -> Address:
        """Listens, and returns the address. Raises SettingsError if it cannot."""

    async def close(self) -> None:
        """Unregisters, ends the calls that are left with `error`, and frees everything."""


def caller_headers(headers: Iterable[tuple[str, str]]) -> dict[str, str]:
    """A trusted peer's headers, less credentials and anything that poses as our own result."""
    hidden = ("x-ivr-", "authorization", "proxy-authorization")
    kept: dict[str, str] = {}
    for name, value in headers:
        if not name.lower().startswith(hidden):
            kept.setdefault(name.lower(), value)
    return kept


def user_to_user(outcome: str, reference: str) -> str:
    """The hex digits of a User-to-User header."""
    # The first byte is ISDN's protocol discriminator: 0 leaves the rest to the user.
    data = f"\0{outcome};{reference}".encode("ascii")
    if len(data) > _MAX_USER_TO_USER_BYTES:
        raise ValueError(f"User-to-User is limited to {_MAX_USER_TO_USER_BYTES} bytes")
    return data.hex()


def refer_to(target: str, outcome: str, reference: str) -> str:
    """The value of Refer-To, with the outcome and the reference in User-to-User (RFC 7433)."""
    if not re.fullmatch(r"(?i:sips?|tel):[!#-;=?-~]+", target):
        raise ValueError("the transfer target is not a sip:, sips: or tel: URI")
    value = quote(f"{user_to_user(outcome, reference)};encoding=hex", safe="")
    return f"<{target}{'&' if '?' in target else '?'}User-to-User={value}>"


def read_refer_to(value: str) -> tuple[str, str, str]:
    """The target, outcome and reference that `refer_to` wrote. Raises ValueError."""
    target, _, query = value.strip().strip("<>").partition("?")
    data = parse_qs(query).get("User-to-User", [""])[0].partition(";")[0]
    outcome, reference = bytes.fromhex(data)[1:].decode("ascii").split(";", 1)
    return target, outcome, reference
