"""Who may call, and how much of what their INVITE says is passed on."""

from collections.abc import Callable
from ipaddress import ip_address

from ivr.call.line import Caller
from ivr.telephony.refusal import Refusal
from ivr.telephony.settings import SipSettings
from ivr.telephony.sippy.addresses import Malformed, NameAddress, Uri, readable
from ivr.telephony.sippy.digest_auth import DigestAuth
from ivr.telephony.sippy.request import Request
from ivr.telephony.stack import caller_headers

_MAX_NAME_LENGTH = 128


class PeerFilter:
    """Lets in trusted addresses, the registrar, and peers that know the password."""

    def __init__(self, settings: SipSettings, is_registrar: Callable[[str], bool]) -> None:
        self._settings, self._is_registrar = settings, is_registrar
        self._digest_auth = DigestAuth(settings.credentials) if settings.credentials else None

    def check(self, request: Request) -> None:
        """Raises a 403, or a 401 where credentials would do, unless the peer may call."""
        peer = request.source[0]
        health_check = request.method == "OPTIONS" and ip_address(peer).is_loopback
        if self._settings.trusts(peer) or self._is_registrar(peer) or health_check:
            return
        if self._digest_auth is None:
            raise Refusal(403, "Forbidden", cause="not a trusted peer")
        self._digest_auth.check(request)


def caller_of(invite: Request, settings: SipSettings) -> Caller:
    trusted = settings.trusts(invite.source[0])
    headers = caller_headers((name, readable(value)) for name, value in invite.headers)
    # A trunk vouches for the number in this header, also where From withholds it.
    asserted = user_in(invite.header("p-asserted-identity")) if trusted else ""
    return Caller(
        number=(asserted or user_in(invite.header("from")))[:_MAX_NAME_LENGTH],
        display_name=NameAddress.parse(invite.header("from") or "").name[:_MAX_NAME_LENGTH],
        dialled=Uri.parse(invite.uri).user[:_MAX_NAME_LENGTH],
        headers=headers if trusted else {},
    )


def user_in(header: str | None) -> str:
    """An address that only labels the call may be unreadable without losing it."""
    try:
        return Uri.parse(NameAddress.parse(header or "").uri).user
    except Malformed:
        return ""
