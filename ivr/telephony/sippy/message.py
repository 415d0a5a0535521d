"""SIP messages: sippy's, checked on the way in and spelled as we wrote them on the way out."""

import email
import re
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple, Self

from sippy.MsgBody import MsgBody
from sippy.SipGenericHF import SipGenericHF
from sippy.SipHeader import SipHeader

from ivr.telephony.settings import Address
from ivr.telephony.sippy.addresses import Malformed, NameAddress, parameters
from ivr.telephony.sippy.patches import RequestHead, ResponseHead, content_headers

MAX_MESSAGE_BYTES = 16_384
MAX_HEADER_VALUES = 256
MAX_BODY_PARTS = 16
_MAX_PARAMETERS = 256
SDP = "application/sdp"

Headers = Mapping[str, str] | Iterable[tuple[str, str]]

_CONTROL = re.compile(r"[\x00-\x08\x0a-\x1f\x7f]")
_TOKEN = re.compile(r"[\w.!%*+`'~-]+", re.ASCII)
_FULL_NAMES = {"k": "supported", "x": "session-expires", "o": "event", "e": "content-encoding"}


class Body(NamedTuple):
    type: str
    text: str


class Verbatim(SipGenericHF):  # type: ignore[misc]
    """A header value or URI that sippy neither rewrites nor re-cases."""

    parsed = True

    def __init__(self, body: str, name: str = "") -> None:
        super().__init__(body, name)
        self.name = name

    def getCanName(self, name: str, compact: bool = False) -> str:
        return self.name

    def getCopy(self) -> Self:
        return type(self)(self.body, self.name)

    def getTag(self) -> str | None:
        return NameAddress.parse(self.body).tag

    def getTAddr(self) -> None:
        """The dialog says where a request goes."""


class _Request(RequestHead):
    def setSL(self, startline: str) -> None:
        self.method, uri, self.sipver = startline.split()
        self.ruri = Verbatim(uri)


class Message:
    """A request or response as it arrived. Raises Malformed if it cannot even be answered."""

    def __init__(self, data: bytes, source: Address) -> None:
        self.source = source
        head, body = _split(data)
        try:
            self.raw = raw = (ResponseHead if head.startswith("SIP/") else _Request)(head)
            raw.headers = _rejoined(raw.headers)
            self.headers = [(_FULL_NAMES.get(h.name, h.name), h.body.body) for h in raw.headers]
            raw.headers = [h for h in map(_for_transactions, raw.headers) if h]
            self.call_id, self.from_tag, self.sequence, self.method, self.branch = raw.getTIds()[0]
            self.to_tag = raw.getHFBody("to").getTag()
            content_type, length = content_headers(raw)
            size = length.getBody().number if length else len(body)
        except Exception as error:  # sippy raises bare exceptions.
            raise Malformed("the start line or an essential header is unreadable") from error
        self.status: int = getattr(raw, "scode", 0)
        self.content_type: str = content_type.body.body if content_type else ""
        self.complete = 0 <= size <= len(body)
        self.body = body[:size]

    def values(self, name: str) -> list[str]:
        """Takes the name in lower case, as do `header` and `tokens`."""
        return [value.strip() for header, value in self.headers if header == name]

    def header(self, name: str) -> str | None:
        return next(iter(self.values(name)), None)

    def tokens(self, name: str) -> list[str]:
        parts = (part.strip().lower() for part in ",".join(self.values(name)).split(","))
        return [part for part in parts if part]

    def number(self, name: str) -> int | None:
        return whole_number(self.header(name) or "")

    @property
    def body_type(self) -> str:
        return self.content_type.partition(";")[0].strip().lower()

    @property
    def sdp(self) -> str | None:
        """The session description, which trunks may send beside ISUP or a location."""
        if self.body_type == SDP:
            return self.body if self.body.strip() else None
        boundary = parameters(self.content_type).get("boundary")
        text = f"Content-Type: {self.content_type}\r\n\r\n{self.body}"
        # The email package recurses into parts, and takes quadratic time over parameters.
        types, semicolons = text.lower().count("content-type"), text.count(";")
        if not boundary or types > MAX_BODY_PARTS or semicolons > _MAX_PARAMETERS:
            return None
        whole = email.message_from_string(text)
        parts = (part for part in whole.walk() if part.get_content_type() == SDP)
        return next((str(part.get_payload()) for part in parts), None)


def whole_number(text: str) -> int | None:
    """Reads a number of seconds, before any parameters."""
    match = re.match(r"\s*([0-9]{1,10})\b", text)
    return int(match[1]) if match else None


def _split(data: bytes) -> tuple[str, str]:
    if len(data) > MAX_MESSAGE_BYTES:
        raise Malformed(f"longer than {MAX_MESSAGE_BYTES} bytes")
    # One character for each byte: Content-Length stays right, whatever a name is encoded in.
    text = data.decode("ascii", "surrogateescape").lstrip("\r\n")
    head, body, *_ = *re.split(r"\r?\n\r?\n", text, maxsplit=1), ""
    if _CONTROL.search(re.sub(r"\r?\n", "", head)):
        raise Malformed("a header holds a control character")
    if head.count("\n") + head.count(",") > MAX_HEADER_VALUES:
        raise Malformed(f"more than {MAX_HEADER_VALUES} header values")
    return head, body


def _rejoined(headers: list[Any]) -> list[Any]:
    """sippy takes a comma in a display name, unless plainly quoted, for the start of a list."""
    joined: list[Any] = []
    for header in headers:
        if joined and joined[-1].name == header.name and header.name in ("from", "to"):
            joined[-1].body.body += f",{header.body.body}"
        else:
            joined.append(header)
    return joined


def _for_transactions(header: Any) -> Any:
    """The transaction manager trips over odd headers, so it sees only those that it needs."""
    if header.name in ("from", "to", "record-route"):
        return SipHeader(body=Verbatim(header.body.body.strip(), header.name.title()))
    if header.name == "via":
        # sippy knows neither the spaces nor the upper-case parameter names that the grammar allows.
        tight = re.sub(" ?([/:;=]) ?", r"\1", " ".join(header.body.body.split()))
        return SipHeader(name="via", bodys=re.sub(";[^;=]+", lambda name: name[0].lower(), tight))
    return header if header.name in ("call-id", "cseq") else None


def fill(raw: Any, headers: Headers, body: Body | None = None) -> Any:
    """Adds headers and a body to one of sippy's messages. No value can break out of its line."""
    for name, value in headers.items() if isinstance(headers, Mapping) else headers:
        if not _TOKEN.fullmatch(name):
            raise ValueError("a header name is not a token")
        raw.appendHeader(SipHeader(body=Verbatim(_escaped(_CONTROL.sub(" ", value)), name)))
    if body:
        raw.setBody(MsgBody(_escaped(body.text), body.type))
    return raw


def _escaped(text: str) -> str:
    return text.encode("utf-8", "surrogateescape").decode("ascii", "surrogateescape")
