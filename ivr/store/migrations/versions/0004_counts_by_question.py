"""Format version 4: counts by question and by calling number, and a call's charges and own id."""

import sqlalchemy as sa
from alembic import op

revision = "4"
down_revision = "3"


def upgrade() -> None:
    op.add_column("attempts", sa.Column("account", sa.Text()))
    op.add_column("attempts", sa.Column("locked_until", sa.Double()))
    op.add_column("attempts", sa.Column("questions", sa.JSON()))
    op.add_column("attempts", sa.Column("passes", sa.JSON()))
    op.execute(
        "UPDATE attempts SET locked_until = counted_at"
        " + (900 << CASE WHEN locks_served < 20 THEN locks_served ELSE 20 END)"
        " WHERE calls_left = 0 OR answers_left = 0"
    )
    op.create_index("attempts_by_lock", "attempts", ["locked_until"])
    op.add_column("calls", sa.Column("charges", sa.JSON(none_as_null=True)))
    op.add_column("calls", sa.Column("external_hash", sa.LargeBinary()))
    op.create_index("calls_by_external_id", "calls", ["external_hash", "serial"])
    op.create_table(
        "calling_numbers",
        sa.Column("number_hash", sa.Text(), primary_key=True),
        sa.Column("failures", sa.JSON(), nullable=False),
        sa.Column("expires_at", sa.Double(), nullable=False),
    )
