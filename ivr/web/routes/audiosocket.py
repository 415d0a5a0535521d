"""What an Asterisk dial plan asks before and after AudioSocket(), in forms that CURL() handles."""

from typing import Annotated
from urllib.parse import quote, urlencode
from uuid import UUID

from fastapi import APIRouter, Form, HTTPException, Response

from ivr.telephony.stack import user_to_user
from ivr.telephony.stream.request import CallRequest
from ivr.telephony.stream.uuids import CallUuids
from ivr.web.backend import TheBackend
from ivr.web.gate import needs
from ivr.web.routes.line import TheSwitchboard
from ivr.web.scopes import Scope

router = APIRouter(prefix="/audiosocket", tags=["lines"], dependencies=needs(Scope.LINE))


class FormResponse(Response):
    media_type = "application/x-www-form-urlencoded"

    def render(self, content: dict[str, str]) -> bytes:
        return urlencode(content, quote_via=quote).encode()


@router.post("/{uuid}", response_class=FormResponse)
async def register_call(
    backend: TheBackend,
    switchboard: TheSwitchboard,
    uuid: UUID,
    request: Annotated[CallRequest, Form()],
) -> FormResponse:
    """Says who calls and for what, before the connection. The reply names the `dialogue`."""
    request.dialogue = request.route(switchboard)
    await backend.run(CallUuids(backend.store).register, uuid, request)
    return FormResponse({"dialogue": request.dialogue})


@router.get("/{uuid}", response_class=FormResponse)
async def collect_result(backend: TheBackend, uuid: UUID) -> FormResponse:
    """The call's `outcome`, `target`, `reference`, `user_to_user` and `call_id`, once."""
    result = await backend.run(CallUuids(backend.store).result, uuid)
    if result is None:
        raise HTTPException(404, "No call with this UUID has just ended: verify the caller.")
    header = user_to_user(result.outcome, result.reference)
    return FormResponse(result.model_dump() | {"user_to_user": header})
