"""Puts the API and the console together."""

from collections.abc import AsyncIterator, Sequence
from importlib.metadata import version
from pathlib import Path

from fastapi import Depends, FastAPI
from fastapi.responses import FileResponse
from fastapi.staticfiles import StaticFiles
from starlette.formparsers import MultiPartParser
from starlette.requests import HTTPConnection

from ivr.store.audit_entries import CALLER, Actor, acting_as
from ivr.telephony.switchboard import Switchboard
from ivr.web import problems
from ivr.web.backend import Backend
from ivr.web.gate import MAX_UPLOAD_BYTES, RequestChecks
from ivr.web.routes import (
    attempts,
    audiosocket,
    audit,
    calls,
    dialogues,
    line,
    locks,
    phone,
    profiles,
    statistics,
    status,
    verify,
    voiceprints,
)
from ivr.web.routes import twilio as twilio_routes
from ivr.web.twilio.settings import TwilioSettings
from ivr.web.views import Event

CONSOLE = Path(__file__).parent / "console"
_RESOURCES = (
    calls,
    statistics,
    dialogues,
    profiles,
    locks,
    voiceprints,
    verify,
    attempts,
    line,
    phone,
    audiosocket,
    audit,
)

# Starlette would move a large upload to a temporary file, and no audio may reach the disk.
MultiPartParser.spool_max_size = MAX_UPLOAD_BYTES


async def _name_the_actor(connection: HTTPConnection) -> AsyncIterator[None]:
    """Whatever a route does in the store, the audit log lays to the request's token."""
    token = getattr(connection.state, "token", None)
    with acting_as(Actor(token.name, "api") if token else CALLER):
        yield


def make_app(
    backend: Backend,
    switchboard: Switchboard,
    twilio: TwilioSettings | None = None,
    example: Sequence[object] = (),
) -> FastAPI:
    app = FastAPI(
        title="IVR",
        summary="Verifies callers by what they say.",
        version=version("ivr"),
        dependencies=[Depends(_name_the_actor)],
        responses=problems.RESPONSES,
        generate_unique_id_function=lambda route: route.name,
        redirect_slashes=False,
        # These pages load their scripts from other sites.
        docs_url=None,
        redoc_url=None,
        # Its spans and reports of invalid requests would carry accounts and answers.
        telemetry={"tracing": False, "metrics": False, "logs": False, "auto_configure": False},
    )
    app.state.backend, app.state.switchboard, app.state.twilio = backend, switchboard, twilio
    app.state.example = example
    app.add_middleware(RequestChecks, backend=backend)
    problems.explain_errors(app)
    app.include_router(status.router)
    for resource in _RESOURCES:
        app.include_router(resource.router, prefix="/v1")
    if twilio:
        app.include_router(twilio_routes.router)
    app.mount("/console", StaticFiles(directory=CONSOLE))

    @app.get("/", include_in_schema=False)
    async def console() -> FileResponse:
        return FileResponse(CONSOLE / "index.html")

    @app.webhooks.post("outcome")
    def outcome(event: Event) -> None:
        """Sent to the dialogue's `webhook` for each call, signed as Standard Webhooks specifies."""

    app.openapi()  # Made now and kept: later it would hold up the calls.
    return app
