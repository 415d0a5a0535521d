"""Format version 2: the index of phone numbers also serves searches and keyed letters."""

import hashlib
from string import ascii_uppercase

import sqlalchemy as sa
from alembic import op

revision = "2"
down_revision = "1"

_KEYS = str.maketrans(ascii_uppercase, "22233344455566677778889999")


def upgrade() -> None:
    op.rename_table("phone_numbers", "profile_index")
    op.execute("ALTER TABLE profile_index RENAME COLUMN number_hash TO entry")
    op.create_table(
        "searches",
        sa.Column("definition", sa.Text(), primary_key=True),
        sa.Column("built", sa.Boolean(), nullable=False),
    )
    connection = op.get_bind()
    accounts = connection.scalars(sa.text("SELECT account FROM profiles"))
    lettered = (one for one in accounts if one.isascii() and one.isalnum() and not one.isdecimal())
    rows = [{"entry": _entry(account), "account": account} for account in lettered]
    if rows:
        index = sa.table("profile_index", sa.column("entry", sa.BigInteger), sa.column("account"))
        connection.execute(index.insert(), rows)


def _entry(account: str) -> int:
    return int.from_bytes(hashlib.sha256(f"keys {account.translate(_KEYS)}".encode()).digest()[:7])
