"""What every request passes before a route, or even the body's parser, sees it."""

import asyncio
import time
from typing import Annotated, Any

from fastapi import Depends, HTTPException, Request, Security
from fastapi.security import HTTPBearer, SecurityScopes
from starlette.datastructures import MutableHeaders
from starlette.requests import HTTPConnection
from starlette.types import ASGIApp, Message, Receive, Send
from starlette.types import Scope as Asgi

from ivr.errors import IvrError
from ivr.store.tokens import Token
from ivr.web.backend import Backend
from ivr.web.problems import explain
from ivr.web.scopes import Scope

MAX_JSON_BYTES = 256 * 1024
MAX_UPLOAD_BYTES = 8 * 1024 * 1024
MAX_UPLOADS_AT_ONCE = 32
MAX_BYTES_IN_HAND = 32 * MAX_UPLOAD_BYTES
STALL_SECONDS = 30
# A body may fall STALL_SECONDS behind this pace. GSM audio that is sent as it is spoken keeps up.
SLOWEST_BYTES_PER_SECOND = 1000

# A browser cannot set a WebSocket's headers, and a token in its address would be logged.
_TOKEN_PROTOCOL = "bearer."

_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
        "connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
        "require-trusted-types-for 'script'; trusted-types 'none'"
    ),
    "Cache-Control": "no-store",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
}


class RequestChecks:
    """Asks for a token on all paths but the named ones, so a new route cannot forget to."""

    def __init__(self, app: ASGIApp, backend: Backend) -> None:
        self._app, self._backend = app, backend
        self._uploads: set[_Body] = set()

    async def __call__(self, asgi: Asgi, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_HEADERS)
            await send(message)

        await self._backend.take_turn()
        connection = HTTPConnection(asgi)
        is_upload = False
        try:
            if _needs_token(asgi):
                connection.state.token = await self._token(connection)
                is_upload = _is_upload(connection)
        except (HTTPException, IvrError) as error:
            await explain(error)(asgi, receive, send_with_headers)
            return
        body = _Body(connection, receive, self._backend, is_upload, self._uploads)
        try:
            await self._app(
                asgi, body.receive if asgi["type"] == "http" else receive, send_with_headers
            )
        finally:
            self._uploads.discard(body)

    async def _token(self, connection: HTTPConnection) -> Token:
        secret = _secret(connection)
        token = await self._backend.run(self._backend.store.tokens.find, secret) if secret else None
        if token is None:
            detail = "Send a valid token as 'Authorization: Bearer ...'. `ivr tokens` makes them."
            raise HTTPException(401, detail, {"WWW-Authenticate": "Bearer"})
        return token


class _Body:
    """A request's body, within the limits of size and time.

    Starlette's own limit would answer in plain text, outside our form of errors. An upload takes
    one of the places only once it has arrived whole, so slow senders cannot keep others out.
    """

    def __init__(
        self,
        connection: HTTPConnection,
        receive: Receive,
        backend: Backend,
        is_upload: bool,
        uploads: set["_Body"],
    ) -> None:
        self._receive, self._backend = receive, backend
        self._is_upload, self._uploads = is_upload, uploads
        self._declared = int(connection.headers.get("content-length", 0))
        self._began = time.monotonic()
        self._has_ended = False
        self.size, self.is_whole = 0, False

    async def receive(self) -> Message:
        if self._has_ended:  # A streamed reply still listens for a disconnect, at any length.
            return await self._receive()
        limit = MAX_UPLOAD_BYTES if self._is_upload else MAX_JSON_BYTES
        if self._declared <= limit:
            await self._backend.take_turn()
            message = await self._next_piece()
            self.size += len(message.get("body", b""))
            if self.size <= limit:
                self._has_ended = not message.get("more_body")
                if self._is_upload:
                    self._take_room(is_whole=self._has_ended)
                return message
        raise HTTPException(413, f"The body is over the limit of {limit:,} bytes.")

    async def _next_piece(self) -> Message:
        earned = self._began + self.size / SLOWEST_BYTES_PER_SECOND - time.monotonic()
        try:
            return await asyncio.wait_for(self._receive(), STALL_SECONDS + min(0, earned))
        except TimeoutError:
            raise HTTPException(408, "The body stalled, or came too slowly.") from None

    def _take_room(self, is_whole: bool) -> None:
        others = self._uploads - {self}
        is_full = sum(other.is_whole for other in others) >= MAX_UPLOADS_AT_ONCE
        if is_full or self.size + sum(other.size for other in others) > MAX_BYTES_IN_HAND:
            raise HTTPException(503, "Too many uploads are in hand already.")
        self.is_whole = is_whole
        self._uploads.add(self)


def check_scope(connection: HTTPConnection, scope: str) -> None:
    if scope not in connection.state.token.scopes:
        raise HTTPException(403, f"This needs a token with the scope '{scope}'.")


async def _check_scopes(
    request: Request,
    wanted: SecurityScopes,
    _: Annotated[object, Depends(HTTPBearer(scheme_name="token"))],  # For the OpenAPI file.
) -> None:
    for scope in wanted.scopes:
        check_scope(request, scope)


def needs(*scopes: Scope) -> list[Any]:
    """The dependencies of a route that only tokens with these scopes may use."""
    return [Security(_check_scopes, scopes=[scope.value for scope in scopes])]


def _needs_token(asgi: Asgi) -> bool:
    """Health and the console's own files hold no data. Twilio's routes check its signature."""
    path = asgi["path"]
    is_public = asgi["type"] == "http" and (
        path in ("/", "/health") or path.startswith("/console/")
    )
    return not (is_public or (asgi["app"].state.twilio and path.startswith("/twilio/")))


def _secret(connection: HTTPConnection) -> str:
    for protocol in connection.scope.get("subprotocols", ()):
        if protocol.startswith(_TOKEN_PROTOCOL):
            return str(protocol.removeprefix(_TOKEN_PROTOCOL))
    scheme, _, secret = connection.headers.get("authorization", "").partition(" ")
    return secret.strip() if scheme.lower() == "bearer" else ""


def _is_upload(connection: HTTPConnection) -> bool:
    return connection.headers.get("content-type", "").lower().startswith("multipart/")
