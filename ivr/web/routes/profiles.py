"""Profiles can be written and erased. Their values can never be read back."""

from collections.abc import Iterable, Mapping
from typing import Annotated

from fastapi import APIRouter, HTTPException, Query, Response

from ivr.answers.kind import InvalidValue
from ivr.answers.missing import read_value
from ivr.dialogue.definition import Dialogue
from ivr.store.accounts import account_id
from ivr.store.profiles import tidy_values
from ivr.web.backend import TheBackend
from ivr.web.gate import needs
from ivr.web.routes.parameters import AccountInPath, Page, page
from ivr.web.routes.queries import AccountPageQuery
from ivr.web.scopes import Scope
from ivr.web.views import View

router = APIRouter(prefix="/profiles", tags=["profiles"], dependencies=needs(Scope.PROFILES))

_UNKNOWN = "There is no such account."


class Profile(View):
    account: str
    fields: list[str]
    """Those that have a value."""


class NewProfile(View):
    values: dict[str, str]
    """By field. Always strings, since a number would lose its leading zeros."""


@router.get("")
async def list_profiles(
    backend: TheBackend, query: Annotated[AccountPageQuery, Query()]
) -> Page[Profile]:
    await backend.run(backend.store.audit.note_view, "profiles")
    rows = await backend.run(backend.store.profiles.page, query.cursor, query.limit + 1)
    return page(
        rows, query.limit, lambda row: _view(row.account, row.values), lambda row: row.account
    )


@router.get("/{account:path}")
async def read_profile(backend: TheBackend, account: AccountInPath) -> Profile:
    values = await backend.run(backend.store.profiles.get, account)
    if values is None:
        raise HTTPException(404, _UNKNOWN)
    await backend.run(backend.store.audit.note_view, "profile", account)
    return _view(account, values)


@router.put("/{account:path}", responses={201: {"model": Profile, "description": "It is new."}})
async def put_profile(
    backend: TheBackend, account: AccountInPath, profile: NewProfile, response: Response
) -> Profile:
    """Makes or replaces the whole profile. A lock-out stays."""
    values = await backend.run(_checked, profile.values, backend.hotline.dialogues)
    if await backend.run(backend.store.profiles.put, account, values):
        response.status_code = 201
    return _view(account, values)


@router.delete("/{account:path}", status_code=204)
async def erase_account(backend: TheBackend, account: AccountInPath) -> None:
    """Erases the profile with its calls, failed attempts, consent and voiceprint."""
    if not await backend.run(backend.store.erase, account):
        raise HTTPException(404, _UNKNOWN)


def _view(account: str, values: Mapping[str, str]) -> Profile:
    return Profile(account=account_id(account), fields=sorted(values))


def _checked(given: Mapping[str, str], dialogues: Iterable[Dialogue]) -> dict[str, str]:
    """Refuses a value that no dialogue which asks for its field could use."""
    values = tidy_values(given)
    kinds = [dialogue.kinds for dialogue in dialogues]
    for field, text in values.items():
        askers, faults = [each[field] for each in kinds if field in each], []
        for kind in askers:
            try:
                read_value(text, kind)
            except InvalidValue as error:
                faults.append(error)
        if askers and len(faults) == len(askers):
            raise InvalidValue(f"values.{field}: {faults[0]}")
    return values
