"""What a token may do."""

from enum import StrEnum


class Scope(StrEnum):
    AUDIT = "audit"  # Read and export the audit log.
    CALLS = "calls"  # Read calls, statistics and dialogues.
    LINE = "line"  # Start calls by WebSocket, and register and collect those by AudioSocket.
    METRICS = "metrics"
    PROFILES = "profiles"  # List, replace and erase profiles. No scope reads their values.
    REDEEM = "redeem"
    UNLOCK = "unlock"
    VERIFY = "verify"  # Upload answers.
    VOICEPRINTS = "voiceprints"
