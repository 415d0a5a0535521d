"""What routes have in common: accounts as parameters, and lists that come a page at a time."""

from collections.abc import Callable, Sequence
from typing import Annotated, Generic, TypeVar

from fastapi import Path

from ivr.store.accounts import MAX_ACCOUNT_LENGTH
from ivr.web.views import View

T = TypeVar("T")
Row = TypeVar("Row")

DEFAULT_LIMIT = 50
MAX_LIMIT = 200
# PostgreSQL takes no NUL in text.
PRINTABLE = r"^[^\x00-\x1f]*$"

AccountInPath = Annotated[str, Path(min_length=1, max_length=MAX_ACCOUNT_LENGTH, pattern=PRINTABLE)]


class Page(View, Generic[T]):
    items: list[T]
    next: str | None
    """Send it as `cursor` for the next page. Null on the last."""


def page(
    rows: Sequence[Row], limit: int, view: Callable[[Row], T], cursor: Callable[[Row], object]
) -> Page[T]:
    """`rows` was read with a limit one higher, which tells whether there are more."""
    following = str(cursor(rows[limit - 1])) if len(rows) > limit else None
    return Page(items=[view(row) for row in rows[:limit]], next=following)
