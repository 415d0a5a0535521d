"""The addresses that callers' data may be sent to."""

import ipaddress
import re
from urllib.parse import urlsplit


def private_url(text: str) -> str:
    """The text itself. Raises ValueError, which says what is wrong with it."""
    parts = urlsplit(text)
    if parts.scheme not in ("http", "https") or not parts.hostname or re.search(r"\s", text):
        raise ValueError("expected an address such as https://crm.example.com/ivr")
    if parts.username is not None:
        raise ValueError("holds a user name or password: keep secrets in an environment variable")
    if parts.scheme == "http" and not _is_loopback(parts.hostname):
        raise ValueError("would send callers' data in the clear: use https, or http on loopback")
    if "{" in parts.netloc:
        raise ValueError("needs a fixed host: put {account} in its path or query")
    if parts.port == 0:  # Reading it raises for what is no port.
        raise ValueError("expected a port from 1 to 65535")
    return text


def _is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"
