"""The accounts that are locked, an account's count of failures, and the way to clear it."""

import logging
from datetime import datetime
from typing import Annotated

from fastapi import APIRouter, Query
from pydantic import Field

from ivr.errors import IvrError
from ivr.store import locks
from ivr.store.counts import LockCause
from ivr.web.backend import Backend, TheBackend
from ivr.web.gate import needs
from ivr.web.routes.parameters import DEFAULT_LIMIT, MAX_LIMIT, AccountInPath, Page, page
from ivr.web.routes.queries import StrictQuery
from ivr.web.scopes import Scope
from ivr.web.views import View

log = logging.getLogger(__name__)

router = APIRouter(prefix="/locks", tags=["locks"], dependencies=needs(Scope.UNLOCK))


class LocksQuery(StrictQuery):
    cursor: str = Field("0", pattern=r"^[0-9]{1,9}$")
    limit: int = Field(DEFAULT_LIMIT, ge=1, le=MAX_LIMIT)


class Lock(View):
    account: str | None
    exists: bool | None = True
    """Null if a dialogue's look-up had to be asked, and did not answer."""
    locked: bool
    locked_until: datetime | None
    cause: LockCause | None
    """Too many failed `calls` or `answers`, or a failure `again` after an earlier lock."""
    counted: bool
    """Whether there is any failure to clear."""
    calls_left: int
    """How many more calls may fail before the account locks."""
    answers_left: int


@router.get("")
async def list_locks(backend: TheBackend, query: Annotated[LocksQuery, Query()]) -> Page[Lock]:
    """The accounts that exist and are locked now, the longest lock first."""
    skip = int(query.cursor)
    await backend.run(backend.store.audit.note_view, "locks")
    found = await backend.run(backend.store.locks.in_force, skip, query.limit + 1)
    return page(found, query.limit, Lock.model_validate, lambda _: skip + query.limit)


@router.get("/{account:path}")
async def read_lock(backend: TheBackend, account: AccountInPath) -> Lock:
    """An account that does not exist is counted and locked like any other: see `exists`."""
    lock = await backend.run(backend.store.locks.get, account)
    await backend.run(backend.store.audit.note_view, "lock", account)
    return Lock.model_validate(lock).model_copy(update={"exists": await _exists(backend, lock)})


@router.delete("/{account:path}", status_code=204)
async def unlock(backend: TheBackend, account: AccountInPath) -> None:
    """Clears the count, whether or not it had locked the account."""
    await backend.run(backend.store.attempts.unlock, account)


async def _exists(backend: Backend, lock: locks.Lock) -> bool | None:
    if lock.known:
        return True
    verdict: bool | None = False
    for dialogue in backend.hotline.dialogues:
        if dialogue.lookup and not dialogue.lookup.fields:
            try:
                if await backend.look_up(dialogue, lock.account or ""):
                    return True
            except IvrError as error:
                log.warning("An account could not be looked up for an operator: %s", error)
                verdict = None
    return verdict
