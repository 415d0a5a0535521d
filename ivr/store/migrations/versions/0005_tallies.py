"""Format version 5: calls are counted by the quarter of an hour and by the day, with reasons."""

import sqlalchemy as sa
from alembic import op

from ivr.store.tallies import recount

revision = "5"
down_revision = "4"


def upgrade() -> None:
    op.drop_table("tallies")
    op.create_table(
        "tallies",
        sa.Column("span", sa.Integer(), primary_key=True),
        sa.Column("measure", sa.Text(), primary_key=True),
        sa.Column("start", sa.BigInteger(), primary_key=True),
        *(sa.Column(name, sa.Text(), primary_key=True) for name in ("dialogue", "field", "label")),
        sa.Column("total", sa.BigInteger(), nullable=False),
        sqlite_with_rowid=False,
    )
    recount(op.get_bind())
