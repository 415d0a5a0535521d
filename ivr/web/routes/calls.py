"""Live and past calls, and the proof that comes with a transferred one."""

from typing import Annotated

from fastapi import APIRouter, HTTPException, Query, Request, Response
from pydantic import Field

from ivr.store.csv_export import calls_csv
from ivr.store.records import Outcome
from ivr.web.backend import TheBackend
from ivr.web.gate import needs
from ivr.web.routes.downloads import OR_CSV, csv_download, wants_csv
from ivr.web.routes.parameters import Page, page
from ivr.web.routes.queries import ListQuery, Text
from ivr.web.scopes import Scope
from ivr.web.views import Call, View

router = APIRouter(tags=["calls"])


class Redemption(View):
    reference: str = Field(pattern=r"^[0-9A-Fa-f]{32}$")
    """What follows the semicolon in the transfer's User-to-User."""


class CallsQuery(ListQuery):
    account: Text | None = None
    outcome: Outcome | None = None
    reason: Text | None = None
    dialogue: Text | None = None
    external_id: Text | None = None
    live: bool = False
    """Only calls with no outcome yet."""


@router.get("/calls", dependencies=needs(Scope.CALLS), response_model=Page[Call], responses=OR_CSV)
async def list_calls(
    backend: TheBackend, request: Request, query: Annotated[CallsQuery, Query()]
) -> Page[Call] | Response:
    """Newest first, from all servers that share the store. A period is of when they began."""
    store, as_csv = backend.store, wants_csv(request, query)
    note = store.audit.note_export if as_csv else store.audit.note_view
    await backend.run(note, "calls", query.account)
    filters = query.model_dump(exclude=set(ListQuery.model_fields))
    period = query.period(store.vault.clock())
    listing = await backend.run(store.calls.listing, period=period, **filters)
    if as_csv:
        return csv_download(backend, "calls", calls_csv(listing.pages(query.before)))
    records = await backend.run(listing.page, query.before, query.limit + 1)
    return page(records, query.limit, Call.model_validate, lambda record: record.serial)


@router.get("/calls/{id}", dependencies=needs(Scope.CALLS))
async def read_call(backend: TheBackend, id: str) -> Call:
    record = await backend.run(backend.store.calls.get, id)
    if record is None:
        raise HTTPException(404, "There is no such call. It may have been erased, or be too old.")
    await backend.run(backend.store.audit.note_view, "call", record.account)
    return Call.model_validate(record)


@router.post("/references/redeem", dependencies=needs(Scope.REDEEM))
async def redeem_reference(backend: TheBackend, redemption: Redemption) -> Call:
    """The call that was transferred with this reference, once. Trust this, not the SIP header."""
    record = await backend.run(backend.store.references.redeem, redemption.reference)
    if record is None:
        raise HTTPException(404, "The reference is unknown, used or expired: verify the caller.")
    return Call.model_validate(record)
