"""The audit log. No route changes it."""

from datetime import datetime
from typing import Annotated

from fastapi import APIRouter, Query, Request, Response

from ivr.store.audit_entries import Action, Detail
from ivr.store.csv_export import audit_csv
from ivr.web.backend import TheBackend
from ivr.web.gate import needs
from ivr.web.routes.downloads import OR_CSV, csv_download, wants_csv
from ivr.web.routes.parameters import Page, page
from ivr.web.routes.queries import ListQuery, Text
from ivr.web.scopes import Scope
from ivr.web.views import View

router = APIRouter(tags=["audit"], dependencies=needs(Scope.AUDIT))


class AuditQuery(ListQuery):
    account: Text | None = None
    actor: Text | None = None
    action: Action | None = None


class Entry(View):
    serial: int
    at: datetime
    actor: str
    """A token's name, a user of the machine, or `caller`."""
    via: str
    """api (which the console uses too), cli, call or python."""
    action: Action
    account: str | None
    """Null if the entry is not about one known account, or if that has been erased."""
    details: dict[str, Detail]


class AuditPage(Page[Entry]):
    actions: list[Action]
    """All that the filter `action` takes."""


@router.get("/audit", response_model=AuditPage, responses=OR_CSV)
async def list_audit_entries(
    backend: TheBackend, request: Request, query: Annotated[AuditQuery, Query()]
) -> AuditPage | Response:
    """Newest first."""
    audit, as_csv = backend.store.audit, wants_csv(request, query)
    await backend.run(audit.note_export if as_csv else audit.note_view, "audit log", query.account)
    listing = await backend.run(
        audit.listing,
        account=query.account,
        actor=query.actor,
        action=query.action,
        period=query.period(backend.store.vault.clock()),
    )
    if as_csv:
        return csv_download(backend, "audit", audit_csv(listing.pages(query.before)))
    entries = await backend.run(listing.page, query.before, query.limit + 1)
    found = page(entries, query.limit, Entry.model_validate, lambda entry: entry.serial)
    return AuditPage(items=found.items, next=found.next, actions=list(Action))
