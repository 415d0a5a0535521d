"""Each test fails if sippy changes what a patch relies on, or if the patch is no longer needed."""

import ast
import inspect
from types import SimpleNamespace

import pytest
import sippy.SipTransactionManager as transactions
from sippy.SipRequest import SipRequest
from sippy.SipResponse import SipResponse

from ivr.telephony.sippy import patches

HEADERS = (
    "Via: SIP/2.0/UDP b;branch=z9hG4bK1\r\nFrom: <sip:a@b>;tag=1\r\nTo: <sip:a@b>\r\nCall-ID: 1\r\n"
    "CSeq: 1 INFO\r\nContent-Type: text/plain\r\nContent-Length: 5"
)
MESSAGES = [
    (SipRequest, patches.RequestHead, f"INFO sip:a@b SIP/2.0\r\n{HEADERS}"),
    (SipResponse, patches.ResponseHead, f"SIP/2.0 200 OK\r\n{HEADERS}"),
]


def test_the_manager_starts_every_timer_through_the_name_that_we_replace():
    tree = ast.parse(inspect.getsource(transactions))
    imports = [node for node in ast.walk(tree) if isinstance(node, ast.ImportFrom)]
    clocks = {name.name for node in imports if ".Timeout" in node.module for name in node.names}
    assert (clocks, transactions.Timeout) == ({"Timeout"}, patches.start_timer)
    calls = [node for node in ast.walk(tree) if isinstance(node, ast.Call)]
    timers = [call for call in calls if ast.unparse(call.func) == "Timeout"]
    repeating = [ast.unparse(call.args[0]) for call in timers if ast.unparse(call.args[2]) != "1"]
    assert repeating == ["self.rCachePurge"]  # Which we override, and start again each time.
    assert not any(call.keywords for call in timers)


def test_the_constructor_that_we_skip_sets_nothing_new(monkeypatch):
    monkeypatch.setattr(transactions, "local4remote", lambda *_: SimpleNamespace())
    monkeypatch.setattr(transactions, "Timeout", lambda *_: None)
    theirs, ours = transactions.SipTransactionManager({}), patches.SocketlessManager(print)
    assert vars(theirs).keys() - vars(ours).keys() == {"l4r", "cp_timer", "init_time"}


@pytest.mark.parametrize(("theirs", "ours", "head"), MESSAGES, ids=["request", "response"])
def test_a_head_is_a_whole_message_but_for_the_body(theirs, ours, head):
    with pytest.raises(Exception, match="Missed SIP body"):
        theirs(head)
    assert vars(theirs(f"{head}\r\n\r\nhello")).keys() - vars(ours(head)).keys() == {"body"}


@pytest.mark.parametrize(("_theirs", "ours", "head"), MESSAGES, ids=["request", "response"])
def test_the_content_headers_are_kept_only_under_private_names(_theirs, ours, head):
    message = ours(head)
    content_type, length = patches.content_headers(message)
    assert (str(content_type.body), length.getBody().number) == ("text/plain", 5)
    assert not [header for header in message.headers if header.name.startswith("content")]
