"""Every error has one form: the problem details of RFC 9457."""

import logging
from collections.abc import Mapping, Sequence
from http import HTTPStatus
from typing import Any

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from starlette.exceptions import HTTPException

from ivr.answers.kind import InvalidFormat, InvalidValue
from ivr.audio import AudioError
from ivr.dialogue.interview import StaleAttempt
from ivr.errors import IvrError
from ivr.store.profiles import InvalidProfile
from ivr.telephony.stream.uuids import UuidInUse
from ivr.telephony.switchboard import NoDialogue, Unavailable
from ivr.web.views import View

log = logging.getLogger(__name__)

MEDIA_TYPE = "application/problem+json"
_RETRY_AFTER = {"Retry-After": "5"}
_MAX_LISTED = 10


class Problem(View):
    title: str
    status: int
    detail: str
    """The place and the cause. It never repeats an answer."""


# For the OpenAPI file.
RESPONSES: dict[int | str, dict[str, Any]] = {
    status: {
        "description": description,
        "content": {MEDIA_TYPE: {"schema": Problem.model_json_schema()}},
    }
    for status, description in [("4XX", "The request is at fault."), ("5XX", "Try again later.")]
}


def problem(status: int, detail: str, headers: Mapping[str, str] | None = None) -> JSONResponse:
    body = Problem(title=HTTPStatus(status).phrase, status=status, detail=detail).model_dump()
    headers = {**(_RETRY_AFTER if status == 503 else {}), **(headers or {})}
    return JSONResponse(body, status, headers, MEDIA_TYPE)


def explain(error: Exception) -> JSONResponse:
    match error:
        case HTTPException():
            return problem(error.status_code, error.detail, error.headers)
        case RequestValidationError():
            return problem(422, describe_faults(error.errors()))
        case NoDialogue():
            return problem(422, str(error))
        case UuidInUse():
            return problem(409, str(error))
        case Unavailable():
            return problem(503, str(error))
        case InvalidValue() | InvalidFormat() | InvalidProfile() | AudioError():
            return problem(422, str(error))
        case StaleAttempt():
            return problem(409, str(error))
        case IvrError():
            log.warning("A request could not be served: %s", error)
            return problem(503, "The store, the look-up or the speech workers failed: see the log.")
    return problem(500, "The server failed: see its log.")


def describe_faults(faults: Sequence[Any]) -> str:
    """The place and cause of each. Pydantic's own report would quote the input."""
    return "; ".join(f"{_place(fault['loc'])}: {fault['msg']}" for fault in faults[:_MAX_LISTED])


def explain_errors(app: FastAPI) -> None:
    async def handle(request: Request, error: Exception) -> JSONResponse:
        return explain(error)

    for kind in (HTTPException, RequestValidationError, IvrError, Exception):
        app.add_exception_handler(kind, handle)


def _place(location: tuple[str | int, ...]) -> str:
    return ascii(".".join(map(str, location))[:100]).strip("'")
