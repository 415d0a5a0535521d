"""Prometheus metrics of calls and speech work. No label may come from a caller."""

from prometheus_client import Counter, Gauge, Histogram

CALLS = Counter("ivr_calls", "Calls that have ended", ["dialogue", "outcome"])
LIVE_CALLS = Gauge("ivr_calls_live", "Calls in progress")
TURNS = Counter("ivr_turns", "Callers' turns", ["dialogue", "step", "decision"])
NUMBER_LIMITED = Counter(
    "ivr_calling_number_limited",
    "Calls turned away because their number had failed on too many accounts",
    ["dialogue"],
)
REPLY_DELAY = Histogram(
    "ivr_reply_delay_seconds",
    "From the end of a spoken answer to the start of the next prompt",
    buckets=(0.3, 0.4, 0.5, 0.6, 0.8, 1.0, 1.2, 1.5, 2.0, 3.0, 5.0),
)
CODES = Counter("ivr_codes", "One-time codes, by what became of them", ["dialogue", "result"])
QUEUE_DEPTH = Gauge("ivr_speech_queue_depth", "Speech jobs that wait for a worker")
WORKER_RESTARTS = Counter("ivr_speech_worker_restarts", "Speech workers that were replaced")
DROPPED_LOGS = Counter("ivr_logs_dropped", "Log entries that stderr did not take")
