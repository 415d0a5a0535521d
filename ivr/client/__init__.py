"""An async client for voice agents, which have a caller verified without seeing the answers.

It needs only `websockets`, and imports none of the speech or SIP code.
"""

from ivr.client.call import Audio, Call, CallError, Clear, Event, Prompt, Result, connect

__all__ = ["Audio", "Call", "CallError", "Clear", "Event", "Prompt", "Result", "connect"]
