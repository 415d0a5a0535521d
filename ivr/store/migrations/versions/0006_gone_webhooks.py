"""Format version 6: webhook addresses that have answered 410 Gone."""

import sqlalchemy as sa
from alembic import op

revision = "6"
down_revision = "5"


def upgrade() -> None:
    op.create_table("gone_webhooks", sa.Column("url_hash", sa.LargeBinary(), primary_key=True))
