"""What every request passes before a route, or even the body's parser, sees it."""

import asyncio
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
STALL_SECONDS = 30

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


class Gate:
    """Asks for a token on all paths but the named ones, so a new route cannot forget to."""

    def __init__(self, app: ASGIApp, backend: Backend) -> None:
        self._app, self._backend = app, backend
        self._uploads = 0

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
            if is_upload and self._uploads >= MAX_UPLOADS_AT_ONCE:
                raise HTTPException(503, f"{MAX_UPLOADS_AT_ONCE} uploads are in hand already.")
        except (HTTPException, IvrError) as error:
            await explain(error)(asgi, receive, send_with_headers)
            return
        limit = MAX_UPLOAD_BYTES if is_upload else MAX_JSON_BYTES
        self._uploads += is_upload
        try:
            if asgi["type"] == "http":
                receive = self._limited(connection, receive, limit)
            await self._app(asgi, receive, send_with_headers)
        finally:
            self._uploads -= is_upload

    async def _token(self, connection: HTTPConnection) -> Token:
        secret = _secret(connection)
        token = await self._backend.run(self._backend.store.tokens.find, secret) if secret else None
        if token is None:
            detail = "Send a valid token as 'Authorization: Bearer ...'. `ivr tokens` makes them."
            raise HTTPException(401, detail, {"WWW-Authenticate": "Bearer"})
        return token

    def _limited(self, connection: HTTPConnection, receive: Receive, limit: int) -> Receive:
        """Starlette's own limit would answer in plain text, outside our form of errors."""
        declared = int(connection.headers.get("content-length", 0))
        size = 0

        async def receive_within_limit() -> Message:
            nonlocal size
            if declared <= limit:
                await self._backend.take_turn()
                try:
                    message = await asyncio.wait_for(receive(), STALL_SECONDS)
                except TimeoutError:
                    raise HTTPException(408, f"The body stalled for {STALL_SECONDS} s.") from None
                size += len(message.get("body", b""))
                if size <= limit:
                    return message
            raise HTTPException(413, f"The body is over the limit of {limit:,} bytes.")

        return receive_within_limit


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
