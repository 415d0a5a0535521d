"""Serves the API and the console on the hotline's own event loop."""

import asyncio
import logging
import socket
from collections.abc import AsyncIterator, Sequence
from contextlib import AbstractContextManager, asynccontextmanager, closing, nullcontext
from dataclasses import dataclass, field

import uvicorn
from fastapi import FastAPI
from uvicorn.protocols.http.h11_impl import H11Protocol

from ivr.call.hotline import Hotline
from ivr.errors import IvrError
from ivr.telephony.switchboard import Switchboard
from ivr.web.app import make_app
from ivr.web.backend import Backend
from ivr.web.scopes import Scope
from ivr.web.sockets import MAX_MESSAGE_BYTES
from ivr.web.twilio.settings import TwilioSettings

FIRST_TOKEN_NAME = "admin"
MAX_CONNECTIONS = 500  # Beside one for each call that the server may take.
HEAD_SECONDS = 30
_SHUTDOWN_SECONDS = 3


@dataclass(frozen=True)
class Web:
    url: str
    first_token: str | None = field(repr=False)  # Only if the store had no token before.

    @property
    def greeting(self) -> str:
        """For the terminal, not the log: on the first start it holds the token."""
        if self.first_token is None:
            return f"Console and API: {self.url}/"
        # A browser keeps what follows the # to itself.
        return (
            f"Console and API: {self.url}/#token={self.first_token}\n"
            f"API token '{FIRST_TOKEN_NAME}', shown only this once: {self.first_token}"
        )


@asynccontextmanager
async def serving_http(
    hotline: Hotline,
    host: str,
    port: int,
    switchboard: Switchboard | None = None,
    twilio: TwilioSettings | None = None,
    example: Sequence[object] = (),
) -> AsyncIterator[Web]:
    """Port 0 takes any free one. Give it the `switchboard` of your other lines, if you have any.

    `example` holds the answers that a demo shows beside the console's telephone.
    """
    switchboard = switchboard or Switchboard.of(hotline)
    with _listen(host, port) as listener, closing(Backend(hotline)) as backend:
        app = make_app(backend, switchboard, twilio, example)
        server = _Server(_configure(app, switchboard.max_calls))
        token = await backend.run(backend.store.tokens.create_first, FIRST_TOKEN_NAME, list(Scope))
        name = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host)
        url = f"http://{f'[{name}]' if ':' in name else name}:{listener.getsockname()[1]}"
        serving = asyncio.create_task(server.serve([listener]))
        try:
            yield Web(url, token)
        finally:
            server.should_exit = True
            await serving


class _Server(uvicorn.Server):
    def capture_signals(self) -> AbstractContextManager[None]:  # type: ignore[override]
        """Signals belong to whoever runs the hotline, which drains its calls first."""
        return nullcontext()


class _Connection(H11Protocol):
    """Uvicorn waits for ever for a request's head, so dead clients would fill every place."""

    _patience: asyncio.TimerHandle

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        self._patience = self.loop.call_later(HEAD_SECONDS, self._give_up)

    def on_response_complete(self) -> None:
        self._patience.cancel()
        self._patience = self.loop.call_later(HEAD_SECONDS, self._give_up)
        super().on_response_complete()

    def connection_lost(self, exc: Exception | None) -> None:
        self._patience.cancel()
        super().connection_lost(exc)

    def _give_up(self) -> None:
        is_answering = self.cycle and not self.cycle.response_complete
        if self.transport.get_protocol() is self and not is_answering:  # Else it is a WebSocket.
            self.transport.close()


def _configure(app: FastAPI, max_calls: int) -> uvicorn.Config:
    config = uvicorn.Config(
        app,
        lifespan="off",
        log_config=None,
        log_level=logging.WARNING,
        access_log=False,  # Paths hold accounts.
        server_header=False,
        proxy_headers=False,
        limit_concurrency=MAX_CONNECTIONS + max_calls,
        timeout_graceful_shutdown=_SHUTDOWN_SECONDS,
        http=_Connection,
        ws="websockets-sansio",
        ws_max_size=MAX_MESSAGE_BYTES,
        ws_per_message_deflate=False,
    )
    config.load()
    return config


def _listen(host: str, port: int) -> socket.socket:
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        listener = socket.create_server((host, port), family=family)
    except OSError as error:
        raise IvrError(f"Cannot serve HTTP on {host}:{port}: {error.strerror}") from error
    # Connections inherit it. Without it, replies and audio frames wait for acknowledgements.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener
