"""Live and past calls, and the proof that comes with a transferred one."""

from typing import Annotated

from fastapi import APIRouter, HTTPException, Query
from pydantic import Field

from ivr.store.accounts import MAX_ACCOUNT_LENGTH
from ivr.store.records import Outcome
from ivr.web.backend import TheBackend
from ivr.web.gate import needs
from ivr.web.routes.parameters import DEFAULT_LIMIT, DialogueFilter, Limit, Page, page
from ivr.web.scopes import Scope
from ivr.web.views import Call, View

router = APIRouter(tags=["calls"])


class Redemption(View):
    reference: str = Field(pattern=r"^[0-9A-Fa-f]{32}$")
    """What follows the semicolon in the transfer's User-to-User."""


@router.get("/calls", dependencies=needs(Scope.CALLS))
async def list_calls(
    backend: TheBackend,
    account: Annotated[str | None, Query(max_length=MAX_ACCOUNT_LENGTH)] = None,
    outcome: Outcome | None = None,
    dialogue: DialogueFilter = None,
    external_id: Annotated[str | None, Query(max_length=200)] = None,
    live: Annotated[bool, Query(description="Only calls with no outcome yet.")] = False,
    cursor: Annotated[str | None, Query(pattern=r"^[0-9]{1,18}$")] = None,
    limit: Limit = DEFAULT_LIMIT,
) -> Page[Call]:
    """Newest first, from all servers that share the store."""
    records = await backend.run(
        backend.store.calls.page,
        before=int(cursor) if cursor else None,
        limit=limit + 1,
        account=account,
        outcome=outcome,
        dialogue=dialogue,
        external_id=external_id,
        live=live,
    )
    return page(records, limit, Call.model_validate, lambda record: record.serial)


@router.get("/calls/{id}", dependencies=needs(Scope.CALLS))
async def read_call(backend: TheBackend, id: str) -> Call:
    record = await backend.run(backend.store.calls.get, id)
    if record is None:
        raise HTTPException(404, "There is no such call. It may have been erased, or be too old.")
    return Call.model_validate(record)


@router.post("/references/redeem", dependencies=needs(Scope.REDEEM))
async def redeem_reference(backend: TheBackend, redemption: Redemption) -> Call:
    """The call that was transferred with this reference, once. Trust this, not the SIP header."""
    record = await backend.run(backend.store.references.redeem, redemption.reference)
    if record is None:
        raise HTTPException(404, "The reference is unknown, used or expired: verify the caller.")
    return Call.model_validate(record)
