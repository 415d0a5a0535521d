"""The account column: each account must come out as its owner will say or key it."""

import re

from ivr.answers.kind import InvalidValue, Kind
from ivr.answers.missing import MARKERS
from ivr.store.accounts import MAX_ACCOUNT_LENGTH, Account, account_id, is_storable
from ivr.store.importing.columns import WHOLE_WITH_POINT, DigitsColumn, Expectations
from ivr.tables import Table

_GROUPED = re.compile(r"[0-9]{1,3}(,[0-9]{3})+")


class AccountColumn(DigitsColumn):
    def __init__(self, name: str, heading: str, kind: Kind | None, is_joined: bool) -> None:
        super().__init__(name, heading, kind, None)
        self._width = self._lengths[0] if len(self._lengths) == 1 else 0
        self._is_joined = is_joined

    def read(self, text: str) -> Account:
        """Before any zeros are put back. Raises InvalidValue."""
        if not text.isdecimal():
            if not text or text in MARKERS:
                raise InvalidValue("there is no account number. If this is no profile, delete it")
            if whole := WHOLE_WITH_POINT.fullmatch(text):
                text = whole[1]
            text = account_id(text.replace(",", "") if _GROUPED.fullmatch(text) else text)
        if not is_storable(text):
            raise InvalidValue(f"expected 1 to {MAX_ACCOUNT_LENGTH} printable characters")
        self.observe(text)
        return text

    def sort_key(self, account: Account) -> str:
        return account.zfill(self._width)

    def convert(self, text: str, row: int) -> Account:
        if text.isdecimal():
            text = self._with_zeros(text, row)
        elif self.kind_name == "digits" and self._kind and text.isalnum():
            raise InvalidValue("expected digits. For letters, give `identify` the kind `code`")
        if not self._kind and not (text.isascii() and text.isalnum()):
            self.remarks.add("holds more than letters and digits, so no caller can give it", row)
        return self._kind.parse(text) if self._kind else text

    def _full_length(self, digits: str) -> int:
        """Numbers that were issued in order can have lost any count of zeros.

        A joined account that is far too short lacks one of its parts.
        """
        return super()._full_length(digits) if self._is_joined else self._width


def account_columns(table: Table, given: Expectations) -> dict[int, AccountColumn]:
    """The column of the account or of each of its parts, by their place, in the account's order."""
    is_joined = not set(given.account_parts) <= set(table.names)
    kinds = (
        {"account": given.account} if is_joined or not given.account_parts else given.account_parts
    )
    return {
        (place := table.names.index(name)): AccountColumn(
            name, table.header[place].strip(), kind, is_joined
        )
        for name, kind in kinds.items()
    }
