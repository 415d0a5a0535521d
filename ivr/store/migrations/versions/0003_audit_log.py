"""Format version 3: the audit log with its own retention, and the counters of the levels."""

import sqlalchemy as sa
from alembic import op

revision = "3"
down_revision = "2"

_SERIAL = sa.BigInteger().with_variant(sa.Integer, "sqlite")


def upgrade() -> None:
    days = sa.Column("audit_days", sa.Integer(), nullable=False, server_default="365")
    op.add_column("settings", days)
    op.create_table(
        "audit",
        sa.Column("serial", _SERIAL, primary_key=True),
        sa.Column("at", sa.Double(), nullable=False),
        *(sa.Column(name, sa.Text(), nullable=False) for name in ("actor", "via", "action")),
        sa.Column("account", sa.Text()),
        sa.Column("details", sa.JSON(), nullable=False),
    )
    op.create_index("audit_by_time", "audit", ["at"])
    op.create_index("audit_by_account", "audit", ["account", "at"])
    op.create_index("audit_by_actor", "audit", ["actor", "serial"])
    op.create_index("audit_by_action", "audit", ["action", "serial"])
    counters = ("answers", "lenient", "standard", "strict")
    op.create_table(
        "level_batches",
        sa.Column("serial", _SERIAL, primary_key=True),
        sa.Column("closed_at", sa.Double(), nullable=False),
        *(sa.Column(name, sa.Text(), nullable=False) for name in ("dialogue", "field", "level")),
        *(sa.Column(name, sa.Integer(), nullable=False) for name in counters),
    )
