"""URIs and name-addresses. sippy rewrites those that it reads; peers want theirs back as sent."""

import re
from dataclasses import dataclass
from typing import Self
from urllib.parse import unquote

DEFAULT_PORT = 5060

_SIP_URI = re.compile(
    r"(sips?):(?:([^@\s]*)@)?(\[[0-9a-f:.]+\]|[\w.-]+)(?::(\d{0,5}))?(;[^?\s]*)?(?:\?\S*)?",
    re.ASCII | re.IGNORECASE,
)
_NAME_ADDRESS = re.compile(r'(?:"((?:[^"\\]|\\.)*)"[ \t]*|([^<"]*))<([^<>]*)>(.*)', re.DOTALL)
_SCHEME = re.compile(r"(?<![^\s<\"])(?:sips?|tel):", re.IGNORECASE)


class Malformed(Exception):
    """Not SIP that we can act on. It never quotes the input, which may hold a key press."""


def parameters(text: str) -> dict[str, str]:
    """What follows the first semicolon, with the names in lower case."""
    pairs = (part.partition("=") for part in text.split(";")[1:])
    return {name.strip().lower(): value.strip() for name, _, value in pairs}


def readable(text: str) -> str:
    """Bytes beyond ASCII travel escaped, so that they are echoed exactly. This shows them."""
    shown = text.encode("utf-8", "surrogateescape").decode("utf-8", "replace")
    return "".join(letter if letter.isprintable() else " " for letter in shown).strip()


@dataclass(frozen=True)
class Uri:
    scheme: str
    user: str
    host: str  # Empty unless the scheme is sip or sips.
    port: int
    parameters: dict[str, str]

    @classmethod
    def parse(cls, text: str) -> Self:
        scheme, colon, rest = text.partition(":")
        if not colon:
            raise Malformed("a URI has no scheme")
        if scheme.lower() not in ("sip", "sips"):
            return cls(scheme.lower(), _user(rest), "", 0, {})
        match = _SIP_URI.fullmatch(text)
        if not match or int(match[4] or 0) > 65535:
            raise Malformed("a SIP URI is malformed")
        _, user, host, port, options = match.groups("")
        number = int(port or 0) or DEFAULT_PORT
        return cls(scheme.lower(), _user(user), host.strip("[]"), number, parameters(options))


def _user(text: str) -> str:
    """Without a password, or a telephone number's parameters."""
    return readable(unquote(re.split("[;:]", text)[0]))


@dataclass(frozen=True)
class NameAddress:
    """The value of From, To, Contact or a route."""

    name: str
    uri: str
    parameters: dict[str, str]

    @classmethod
    def parse(cls, text: str) -> Self:
        """Reads any text, since gateways put callers' names into it without escaping them."""
        text = text.strip()
        if match := _NAME_ADDRESS.fullmatch(text):
            quoted, bare, uri, rest = match.groups("")
            if ":" in uri:
                name = re.sub(r"\\(.)", r"\1", quoted) or bare
                return cls(readable(name), uri.strip(), parameters(rest))
        # The name may hold anything, so the address is the last thing that looks like one.
        bracketed = text.rfind("<")
        if bracketed >= 0 and ">" in text[bracketed:]:
            name, (uri, _, rest) = text[:bracketed], text[bracketed + 1 :].partition(">")
        else:
            start = max((scheme.start() for scheme in _SCHEME.finditer(text)), default=0)
            name, rest = text[:start], text[start:]
            uri = rest.partition(";")[0]
        return cls(readable(name.strip('"\\<> \t')), uri.strip("<> \t"), parameters(rest))

    @property
    def tag(self) -> str | None:
        return self.parameters.get("tag") or None
