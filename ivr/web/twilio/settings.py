"""Where Twilio reaches us, and how we know that a request is Twilio's."""

import base64
import hmac
from collections.abc import Iterable
from dataclasses import dataclass, field
from urllib.parse import urlencode, urlsplit

from ivr.dialogue.urls import private_url
from ivr.telephony.settings import SettingsError


@dataclass(frozen=True)
class TwilioSettings:
    url: str  # The public address of the HTTP server, such as https://ivr.example.com
    auth_token: str = field(repr=False)

    def __post_init__(self) -> None:
        try:
            private_url(self.url)
        except ValueError as error:
            raise SettingsError(f"--twilio-url: {error}") from None
        if "?" in self.url or "/twilio/" in self.url:
            raise SettingsError("--twilio-url: give the server's address, without /twilio/voice")

    def address(self, route: str, **query: str) -> str:
        """The public address of one of our routes for Twilio."""
        address = f"{self.url.rstrip('/')}/twilio/{route}"
        return f"{address}?{urlencode(query)}" if query else address

    @property
    def stream_address(self) -> str:
        return self.address("stream").replace("http", "ws", 1)

    def has_signed(self, signature: str, url: str, form: Iterable[tuple[str, str]] = ()) -> bool:
        """Twilio signs the address and the sorted fields, with or without the port."""
        parts = urlsplit(url)
        host = parts.netloc.removesuffix(f":{parts.port}")
        port = parts.port or (443 if parts.scheme in ("https", "wss") else 80)
        fields = "".join(name + value for name, value in sorted(set(form)))
        for place in (host, f"{host}:{port}"):
            signed = url.replace(parts.netloc, place, 1) + fields
            expected = hmac.digest(self.auth_token.encode(), signed.encode(), "sha1")
            if hmac.compare_digest(base64.b64encode(expected), signature.encode()):
                return True
        return False
