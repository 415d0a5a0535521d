"""How many one-time codes each account has lately been sent, across all servers."""

from ivr.store.accounts import Account, account_id
from ivr.store.calling_numbers import changing_failures
from ivr.store.vault import Vault

SENDS_IN_AN_HOUR = 10


def admit_send(vault: Vault, account: Account | None) -> bool:
    """Counts a send, unless the account has had its share for the last hour."""
    with vault.write() as transaction:
        # Like a calling number's failures, these are the last hour's times under a keyed hash.
        key = transaction.cipher.digest("code sends", account_id(account) if account else "").hex()
        with changing_failures(transaction, key) as sends:
            free = [slot for slot in map(str, range(SENDS_IN_AN_HOUR)) if slot not in sends]
            if free:
                sends[free[0]] = transaction.now
            return bool(free)
