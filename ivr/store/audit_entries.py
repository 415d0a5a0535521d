"""What an entry of the audit log holds, and who is named in it. There is no place for a value."""

import getpass
import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from enum import StrEnum

from ivr.store.accounts import Account

Detail = str | int | bool | list[str]


class Action(StrEnum):
    IMPORT = "import"
    EDIT = "edit"
    ERASE = "erase"
    UNLOCK = "unlock"
    VIEW = "view"
    EXPORT = "export"
    REDEEM = "redeem"
    TOKEN_CREATE = "token_create"
    TOKEN_REVOKE = "token_revoke"
    CONSENT = "consent"
    VOICEPRINT_ENROL = "voiceprint_enrol"
    VOICEPRINT_UPDATE = "voiceprint_update"
    VOICEPRINT_CONFIRM = "voiceprint_confirm"
    VOICEPRINT_DELETE = "voiceprint_delete"
    KEY_ROTATE = "key_rotate"
    BACKUP = "backup"
    RESTORE = "restore"
    RETENTION = "retention"
    WEBHOOKS_RESUME = "webhooks_resume"


@dataclass(frozen=True)
class Actor:
    name: str  # A token's name, a user of the machine, or "caller".
    via: str  # "api", "cli", "call" or "python".


CALLER = Actor("caller", "call")

_actor: ContextVar[Actor] = ContextVar("actor")


@contextmanager
def acting_as(actor: Actor) -> Iterator[None]:
    """Names who is behind the store work in this context."""
    previous = _actor.set(actor)
    try:
        yield
    finally:
        _actor.reset(previous)


def current_actor() -> Actor:
    return _actor.get(None) or local_user("python")


def local_user(via: str) -> Actor:
    """Under sudo, the person who called it is named too."""
    try:
        name = getpass.getuser()
    except (KeyError, OSError):  # A container may run under a number that has no name.
        name = f"uid {os.getuid()}"
    person = os.environ.get("SUDO_USER")
    return Actor(f"{person} as {name}" if person else name, via)


@dataclass(frozen=True)
class Entry:
    serial: int
    at: float
    actor: str
    via: str
    action: Action
    account: Account | None
    details: Mapping[str, Detail]
