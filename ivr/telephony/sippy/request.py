"""An arriving request, and the checks that RFC 3261 puts before any method's own."""

from collections.abc import Callable
from typing import Any

from ivr.telephony.refusal import Refusal
from ivr.telephony.settings import PRODUCT, Address
from ivr.telephony.sippy.addresses import Uri
from ivr.telephony.sippy.message import Body, Headers, Message, fill

METHODS = ("INVITE", "ACK", "CANCEL", "BYE", "OPTIONS", "INFO", "UPDATE", "NOTIFY")
# We send no provisional response but 100, so a demand for reliable ones is met.
_EXTENSIONS = ("timer", "100rel")
_OTHER_METHODS = ("REGISTER", "SUBSCRIBE", "PUBLISH", "MESSAGE", "REFER")
CAPABILITIES = {"Allow": ", ".join(METHODS), "Supported": ", ".join(_EXTENSIONS)}


def no_such_call() -> Refusal:
    return Refusal(481, "Call/Transaction Does Not Exist")


def bad_request(cause: Exception | str) -> Refusal:
    return Refusal(400, "Bad Request", cause=str(cause))


class Request(Message):
    # The endpoint sets these before it hands the request on.
    local_tag: str
    manager: Any
    transaction: Any = None  # Without one, the response is sent once and forgotten.

    answered = False

    @property
    def uri(self) -> str:
        return str(self.raw.ruri)

    @property
    def reply_address(self) -> Address:
        """The source's host, with its port if Via has `rport`, or else the port in Via."""
        return self.source[0], self.raw.getHFBody("via").getTAddr()[1]

    def check(self) -> None:
        if self.raw.sipver.upper() != "SIP/2.0":
            raise Refusal(505, "Version Not Supported")
        if self.raw.method != self.method:
            raise bad_request("CSeq names another method")
        if not self.complete:
            raise bad_request("the body is not as long as Content-Length says")
        if self.method in _OTHER_METHODS and not self.to_tag:
            raise not_allowed()
        if self.method not in (*METHODS, *_OTHER_METHODS, "PRACK"):
            raise Refusal(501, "Not Implemented", CAPABILITIES)
        if Uri.parse(self.uri).scheme not in ("sip", "sips", "tel"):
            raise Refusal(416, "Unsupported URI Scheme")
        if unknown := [name for name in self.tokens("require") if name not in _EXTENSIONS]:
            raise Refusal(420, "Bad Extension", {"Unsupported": ", ".join(unknown)})
        if self.body and self.tokens("content-encoding") not in ([], ["identity"]):
            raise Refusal(415, "Unsupported Media Type", {"Accept-Encoding": "identity"})

    def respond(
        self,
        status: int,
        reason: str,
        headers: Headers = (),
        body: Body | None = None,
        on_ack: Callable[[Message | None], None] | None = None,
    ) -> None:
        """`on_ack` gets the ACK of an INVITE, or None if that has not come after 32 s."""
        self.answered = status >= 200
        response = fill(self.raw.genResponse(status, reason, server=PRODUCT), headers, body)
        response.sipver = "SIP/2.0"
        if status == 100:
            response.getHFBody("to").body = self.header("to")
            fill(response, [("Timestamp", stamp) for stamp in self.values("timestamp")])
        if not 200 <= status < 300:
            # Only a dialog needs them, and a forger could make them swell what its victim gets.
            response.delHFs("record-route")
        if self.transaction is None:
            self.manager.wire.send_to(response.localStr(), self.reply_address)
            return
        if on_ack:
            self.transaction.noack_cb = lambda: on_ack(None)
        ack_cb = (lambda raw: on_ack(raw.message)) if on_ack else None
        self.manager.sendResponse(response, self.transaction, ack_cb=ack_cb)

    def refuse(self, refusal: Refusal) -> None:
        if not self.answered:
            self.respond(refusal.status, refusal.reason, refusal.headers)

    def on_cancel(self, call: Callable[[], object]) -> None:
        """Called if a CANCEL comes before our final response. 487 has been sent by then."""
        self.transaction.cancel_cb = lambda *_: call()


def not_allowed() -> Refusal:
    return Refusal(405, "Method Not Allowed", CAPABILITIES)
