"""The tables as they are now. Times are Unix seconds; `account_hash` is a keyed hash."""

from typing import Any

from sqlalchemy import (
    JSON,
    BigInteger,
    Boolean,
    Column,
    Double,
    Index,
    Integer,
    LargeBinary,
    MetaData,
    Table,
    Text,
    text,
)

FORMAT_VERSION = "6"

metadata = MetaData()
# Only a column of type INTEGER numbers itself in SQLite.
_SERIAL = BigInteger().with_variant(Integer, "sqlite")
_LIVE = text("outcome IS NULL")


def _required(name: str, type_: Any) -> Column[Any]:
    return Column(name, type_, nullable=False)


# One row.
settings = Table(
    "settings",
    metadata,
    Column("id", Integer, primary_key=True, autoincrement=False),
    _required("secret", LargeBinary),
    _required("retention_days", Integer),
    # "idle", "staging", or "published": only then is `profiles.pending` read.
    _required("import_state", Text),
    Column("audit_days", Integer, nullable=False, server_default="365"),
)

profiles = Table(
    "profiles",
    metadata,
    Column("serial", _SERIAL, primary_key=True),
    _required("account", Text),
    Column("sealed", LargeBinary),
    Column("pending", LargeBinary),
    Index("profiles_by_account", "account", unique=True),
)

# Hashes that lead to profiles: see `index.py`.
profile_index = Table(
    "profile_index",
    metadata,
    Column("entry", BigInteger, primary_key=True),
    Column("account", Text, primary_key=True),
    sqlite_with_rowid=False,
)

# The searches that every profile is indexed for. One is built once the older profiles are too.
searches = Table(
    "searches",
    metadata,
    Column("definition", Text, primary_key=True),
    _required("built", Boolean),
)

attempts = Table(
    "attempts",
    metadata,
    Column("account_hash", LargeBinary, primary_key=True),
    _required("known", Boolean),
    _required("calls_left", Integer),
    _required("answers_left", Integer),
    _required("locks_served", Integer),
    _required("counted_at", Double),
    _required("times_cleared", Integer),
    # Verified calls from before `passes` was kept. The draws of questions go on from it.
    _required("times_verified", Integer),
    Column("account", Text),  # Only one that exists, and only once format 4 has counted it.
    Column("locked_until", Double),  # The end of the latest lock, on the account or a question.
    Column("questions", JSON),  # A count of its own for each question that has failures.
    Column("passes", JSON),
    Index("attempts_by_age", "known", "counted_at"),
    Index("attempts_by_lock", "locked_until"),
)

calling_numbers = Table(
    "calling_numbers",
    metadata,
    Column("number_hash", Text, primary_key=True),
    _required("failures", JSON),
    _required("expires_at", Double),
)

calls = Table(
    "calls",
    metadata,
    Column("serial", _SERIAL, primary_key=True),
    _required("id", Text),
    _required("dialogue", Text),
    _required("line", Text),
    _required("started_at", Double),
    Column("ended_at", Double),
    Column("outcome", Text),
    Column("account_hash", LargeBinary),
    _required("sealed", LargeBinary),
    _required("turns", JSON),
    _required("details", JSON),
    _required("notify", Boolean),
    # A call that is still open at its deadline is closed with `outcome_if_lost`.
    _required("deadline", Double),
    _required("outcome_if_lost", Text),
    Column("charges", JSON(none_as_null=True)),  # While the call is live: see `charges.py`.
    Column("external_hash", LargeBinary),
    Index("calls_by_external_id", "external_hash", "serial"),
    Index("calls_by_id", "id", unique=True),
    Index("calls_by_start", "started_at"),
    Index("calls_by_account", "account_hash", "serial"),
    Index("calls_by_outcome", "outcome", "serial"),
    Index("calls_by_dialogue", "dialogue", "serial"),
    Index("calls_by_dialogue_and_outcome", "dialogue", "outcome", "serial"),
    Index("calls_live", "deadline", sqlite_where=_LIVE, postgresql_where=_LIVE),
)

# Counts of the ended calls, for spans of time that begin at `start`: see `tallies.py`.
tallies = Table(
    "tallies",
    metadata,
    Column("span", Integer, primary_key=True),
    Column("measure", Text, primary_key=True),
    Column("start", BigInteger, primary_key=True),
    Column("dialogue", Text, primary_key=True),
    Column("field", Text, primary_key=True),
    Column("label", Text, primary_key=True),
    _required("total", BigInteger),
    sqlite_with_rowid=False,
)

# How many of a batch of spoken answers each level would have accepted: see `levels.py`.
level_batches = Table(
    "level_batches",
    metadata,
    Column("serial", _SERIAL, primary_key=True),
    _required("closed_at", Double),
    *(_required(name, Text) for name in ("dialogue", "field", "level")),
    *(_required(name, Integer) for name in ("answers", "lenient", "standard", "strict")),
)

audit = Table(
    "audit",
    metadata,
    Column("serial", _SERIAL, primary_key=True),
    _required("at", Double),
    _required("actor", Text),
    _required("via", Text),
    _required("action", Text),
    Column("account", Text),
    _required("details", JSON),
    Index("audit_by_time", "at"),
    Index("audit_by_account", "account", "at"),
    Index("audit_by_actor", "actor", "serial"),
    Index("audit_by_action", "action", "serial"),
)

handoffs = Table(
    "handoffs",
    metadata,
    Column("reference_hash", LargeBinary, primary_key=True),
    _required("call_id", Text),
    _required("expires_at", Double),
)

outbox = Table(
    "outbox",
    metadata,
    Column("call_id", Text, primary_key=True),
    _required("tries", Integer),
    _required("due_at", Double),
    Index("outbox_by_due", "due_at"),
)

# Addresses that have answered 410 Gone. An address may hold a secret, so it is hashed.
gone_webhooks = Table("gone_webhooks", metadata, Column("url_hash", LargeBinary, primary_key=True))

tokens = Table(
    "tokens",
    metadata,
    Column("name", Text, primary_key=True),
    _required("secret_hash", LargeBinary),
    _required("scopes", JSON),
    _required("created_at", Double),
    Index("tokens_by_secret", "secret_hash", unique=True),
)

uploads = Table(
    "uploads",
    metadata,
    Column("id_hash", Text, primary_key=True),
    _required("sealed", LargeBinary),
    _required("taken", Boolean),
    _required("expires_at", Double),
)

# One row holds an account's consent and its print, so that the two change together.
voiceprints = Table(
    "voiceprints",
    metadata,
    Column("account", Text, primary_key=True),
    _required("consent_granted", Boolean),
    _required("consent_source", Text),
    _required("consent_at", Double),
    Column("sealed", LargeBinary),
    Column("model", Text),
    Column("confirmed", Boolean),
    Column("created_at", Double),
    Column("updated_at", Double),
    Column("expires_at", Double),
    Index("voiceprints_by_expiry", "expires_at"),
)
