"""Voiceprints can be listed, confirmed and deleted. The print itself never leaves the store."""

from datetime import datetime
from typing import Annotated, Literal

from fastapi import APIRouter, HTTPException, Query

from ivr.speaker.prints import describe
from ivr.store import voiceprints as stored
from ivr.store.accounts import account_id
from ivr.web.backend import TheBackend
from ivr.web.gate import needs
from ivr.web.routes.parameters import AccountInPath, Page, page
from ivr.web.routes.queries import AccountPageQuery
from ivr.web.scopes import Scope
from ivr.web.views import View

router = APIRouter(
    prefix="/voiceprints", tags=["voiceprints"], dependencies=needs(Scope.VOICEPRINTS)
)

_NO_PRINT = "The account has no voiceprint."


class Voiceprint(View):
    account: str
    status: str
    """provisional, disputed, confirmed or outdated."""
    model: str
    created_at: datetime
    updated_at: datetime
    expires_at: datetime


class Confirmation(View):
    status: Literal["confirmed"]


@router.get("")
async def list_voiceprints(
    backend: TheBackend, query: Annotated[AccountPageQuery, Query()]
) -> Page[Voiceprint]:
    await backend.run(backend.store.audit.note_view, "voiceprints")
    rows = await backend.run(backend.store.voiceprints.page, query.cursor, query.limit + 1)
    return await backend.run(page, rows, query.limit, lambda row: _view(*row), lambda row: row[0])


@router.get("/{account:path}")
async def read_voiceprint(backend: TheBackend, account: AccountInPath) -> Voiceprint:
    found = await backend.run(backend.store.voiceprints.get, account)
    if found is None:
        raise HTTPException(404, _NO_PRINT)
    await backend.run(backend.store.audit.note_view, "voiceprint", account)
    return await backend.run(_view, account, found)


@router.patch("/{account:path}")
async def confirm_voiceprint(
    backend: TheBackend, account: AccountInPath, confirmation: Confirmation
) -> Voiceprint:
    """Vouches that the print is the owner's. From then on it can decide calls."""
    await backend.run(backend.store.voiceprints.confirm, account)
    return await read_voiceprint(backend, account)


@router.delete("/{account:path}", status_code=204)
async def delete_voiceprint(backend: TheBackend, account: AccountInPath) -> None:
    """Deletes the consent too, so a new print needs a new yes."""
    if not await backend.run(backend.store.voiceprints.delete, account):
        raise HTTPException(404, _NO_PRINT)


def _view(account: str, found: stored.Voiceprint) -> Voiceprint:
    status = describe(found.data, found.model, found.confirmed)
    return Voiceprint.model_validate(
        {**vars(found), "account": account_id(account), "status": status}
    )
