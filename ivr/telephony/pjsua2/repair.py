"""Rewrites the From, To and Contact headers for which PJSIP would drop a whole message.

PJSIP lets us change a packet before it is parsed, but not its length.
"""

import re

from ivr.telephony.sippy.addresses import NameAddress

_PARTY = re.compile(r"(?im)^(from|to|contact|[ftm])[ \t]*:([^\r\n]*)(?=\r?\n[^ \t])")
_TOKEN = r"[\w.!%*+`'~-]++"
_USER_CHARACTERS = r"\w.!~*'()&=+$,;?/%:#-"
_HOST = r"(?:\[[0-9a-f:.]+\]|[\w.-]+)(?::\d+)?"
_URI_PARAMETERS = r"(?:;[\w.!~*'()%/:&+$\[\]-]+(?:=[\w.!~*'()%/:&+$\[\]-]+)?)*+"
_URI = rf"(?:sips?:(?:[{_USER_CHARACTERS}]+@)?{_HOST}|tel:[+\d*#().-]+){_URI_PARAMETERS}"
_VALID_URI = re.compile(_URI, re.ASCII | re.IGNORECASE)
_QUOTED = r'"(?:[^"\\]|\\.)*+"'
_VALID_PARTY = re.compile(
    rf"\s*(?:(?:{_QUOTED}\s*|[^\"<:]*+)<{_URI}>|{_URI})"
    rf"(?:\s*;\s*{_TOKEN}(?:\s*=\s*(?:{_TOKEN}|{_QUOTED}))?)*+\s*",
    re.ASCII | re.IGNORECASE,
)
_NOBODY = "sip:-"


def repaired(packet: bytes) -> bytes:
    """The packet at the same length, with each odd address made valid."""
    return _PARTY.sub(_repaired_header, packet.decode("latin-1")).encode("latin-1")


def _repaired_header(header: re.Match[str]) -> str:
    if _VALID_PARTY.fullmatch(header[2]):
        return header[0]
    party = NameAddress.parse(header[2].encode("latin-1").decode("ascii", "surrogateescape"))
    tag = f";tag={party.tag}" if party.tag else ""
    # The compact form of the header's name makes room for the brackets and quotes.
    compact = header[1][0].lower().replace("c", "m")
    line = f"{compact}:<{_valid_uri(party.uri)}>{tag}"
    if len(line) > len(header[0]):
        line = f"{compact}:{_NOBODY}{tag}"
    room = len(header[0]) - len(line) - len('""')
    if room > 0 and party.name and "<" in line:
        shown = re.sub(r'["\\]', "", party.name).encode()[:room].decode("latin-1")
        line = f'{line[:2]}"{shown}"{line[2:]}'
    fits = len(line) <= len(header[0]) and tag.isascii()
    return line.ljust(len(header[0])) if fits else header[0]


def _valid_uri(uri: str) -> str:
    start, at, host = uri.rpartition("@")
    without_strays = re.sub(f"[^{_USER_CHARACTERS}]", "", start, flags=re.ASCII) + at + host
    candidates = (uri, without_strays)
    return next(filter(_VALID_URI.fullmatch, candidates), _NOBODY)
