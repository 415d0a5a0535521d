"""Access tokens by OAuth 2 client credentials (RFC 6749, section 4.4)."""

import logging
import re
import threading
import time
from urllib.parse import quote_plus

import httpx
from oauthlib.oauth2 import BackendApplicationClient, OAuth2Error

from ivr.dialogue.lookup.connection import Connection, LookupFailed, TooSlow
from ivr.dialogue.lookup.definition import OAuth, secret

log = logging.getLogger(__name__)

_ASSUMED_LIFETIME = 600.0  # Seconds, for a server that states none.
_LONGEST_LIFETIME = 86_400.0
_RETRY_SECONDS = 10.0


class AccessTokens:
    """Renews the token in a thread when half its life is over, so that no caller waits for one."""

    def __init__(self, settings: OAuth, connection: Connection) -> None:
        self._settings, self._connection = settings, connection
        self._secret = secret(settings.client_secret_env)
        self._token, self._lifetime, self._expires_at = "", 0.0, 0.0
        self._renewing = threading.Lock()
        self._closed = threading.Event()
        threading.Thread(target=self._keep_fresh, name="oauth", daemon=True).start()

    def get(self, deadline: float, unlike: str = "") -> str:
        """A token that has not expired, and is not `unlike`. Raises LookupFailed."""
        if not self._is_usable(unlike):
            if not self._renewing.acquire(timeout=max(0, deadline - time.monotonic())):
                raise TooSlow
            try:
                if not self._is_usable(unlike):  # Another thread may have fetched one.
                    self._renew(deadline)
            finally:
                self._renewing.release()
        return self._token

    def close(self) -> None:
        self._closed.set()

    def _is_usable(self, unlike: str) -> bool:
        return self._token != unlike and time.monotonic() < self._expires_at

    def _keep_fresh(self) -> None:
        token, pause = "", 0.0
        while not self._closed.wait(pause):
            try:
                token = self.get(time.monotonic() + _RETRY_SECONDS, unlike=token)
                pause = max(1.0, self._lifetime / 2)
            except LookupFailed as error:
                if not self._closed.is_set():
                    log.warning("%s It will be tried again.", error)
                pause = _RETRY_SECONDS

    def _renew(self, deadline: float) -> None:
        client = BackendApplicationClient(self._settings.client_id)
        asked_at = time.monotonic()
        reply = self._connection.send(self._request(client), deadline)
        refusal = f"the token server answered {reply.status}"
        try:
            issued = client.parse_request_body_response(reply.body.decode())
            lifetime = min(float(issued.get("expires_in") or _ASSUMED_LIFETIME), _LONGEST_LIFETIME)
            token = str(issued["access_token"])
        except OAuth2Error as error:
            raise LookupFailed(f"{refusal}, {str(error.error)[:40]!r}") from None
        except (ValueError, TypeError, LookupError, AttributeError, RecursionError):
            token = ""
        if reply.status != httpx.codes.OK or not re.fullmatch("[!-~]+", token):
            raise LookupFailed(f"{refusal}, with no usable token")
        self._token, self._lifetime, self._expires_at = token, lifetime, asked_at + lifetime

    def _request(self, client: BackendApplicationClient) -> httpx.Request:
        settings = self._settings
        in_body = settings.credentials_in == "body"
        form = client.prepare_request_body(
            scope=list(settings.scope) or None,
            include_client_id=in_body,
            client_secret=self._secret if in_body else None,
            audience=settings.audience,
        )
        headers = {"Content-Type": "application/x-www-form-urlencoded"}
        request = httpx.Request("POST", settings.token_url, headers=headers, content=form)
        basic = httpx.BasicAuth(quote_plus(settings.client_id), quote_plus(self._secret))
        return request if in_body else next(basic.auth_flow(request))
