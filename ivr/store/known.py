"""Whether the store knows an account, and which one an operator's text means."""

import unicodedata

from sqlalchemy import select

from ivr.store.accounts import Account, account_id, is_storable
from ivr.store.schema import attempts, profiles, voiceprints
from ivr.store.vault import Transaction

_MINUS = "\u2212"


def account_hash(transaction: Transaction, account: Account) -> bytes:
    return transaction.cipher.digest("account", account_id(account))


def is_known(transaction: Transaction, account: Account, lock: bool = False) -> bool:
    """True for a stored profile or voiceprint, and for an account that a look-up has found.

    With `lock`, an erasure of the account waits for this transaction.
    """
    if not is_storable(account):
        return False
    hashed = account_hash(transaction, account)
    queries = (
        select(profiles.c.account).where(profiles.c.account == account),
        select(voiceprints.c.account).where(voiceprints.c.account == account),
        select(attempts.c.account_hash).where(attempts.c.account_hash == hashed, attempts.c.known),
    )
    return any(
        transaction.execute(query.with_for_update(read=True) if lock else query).first()
        for query in queries
    )


def as_stored(transaction: Transaction, text: str) -> Account:
    """Sees through the dashes and invisible characters that come with pasted text.

    An account that really has such characters is still found by them.
    """
    exact = account_id(text)
    if exact.isascii() or is_known(transaction, exact):
        return exact
    kept = (
        character
        for character in unicodedata.normalize("NFKC", text)
        if unicodedata.category(character) not in ("Pd", "Cf") and character != _MINUS
    )
    plain = account_id("".join(kept))
    return plain if plain.isascii() and plain.isalnum() else exact
