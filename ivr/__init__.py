"""A telephone IVR that verifies callers by what they say."""

import os

# ONNX Runtime reports to Microsoft unless this is set before it loads, here or inside Piper.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
# The hub's client would describe the machine in each request for a voice.
os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
# Numba refuses to load where it can write neither beside our code nor in the home folder.
if _cache := os.environ.get("IVR_CACHE"):
    os.environ.setdefault("NUMBA_CACHE_DIR", f"{_cache}/numba")
