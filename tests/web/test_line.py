"""The line's WebSocket, beyond what the contract of all lines covers."""

import json

import pytest

from tests.web.hosting import wait_for


def messages(line):
    return (json.loads(message) for message in line if isinstance(message, str))


@pytest.mark.parametrize(
    ("junk", "cause"),
    [
        (b"odd", "odd number of bytes"),
        ("{", "Expected audio"),
        ('{"type": "key", "key": "12"}', "Expected audio"),
        ('{"type": "x"}', "Expected audio"),
        ('{"type": "spoken", "id": 1}', "prompts=text"),
    ],
)
def test_a_wrong_message_ends_the_call_with_the_cause(site, junk, cause):
    with site.dial() as line:
        answered = next(messages(line))
        line.send(junk)
        assert cause in list(messages(line))[-1]["detail"]
    wait_for(lambda: answered["call_id"] not in site.hotline.calls)
    assert site.store.calls.get(answered["call_id"]).outcome == "abandoned"


def test_a_refusal_says_why(site, monkeypatch):
    with site.dial("dialogue=other") as line:
        assert "expected one of example-bank, ask-all" in next(messages(line))["detail"]
    monkeypatch.setattr(site.hotline, "trouble", lambda: "shutting down")
    with site.dial() as line:
        assert "shutting down" in next(messages(line))["detail"]


@pytest.mark.parametrize(
    ("query", "cause"),
    [
        ("acount=123456", "acount: Extra inputs are not permitted"),
        ("rate=7999", "rate: expected one of 8000"),
        ("encoding=opus", "encoding: Input should be 'pcm' or 'mulaw'"),
        ("external_id=%00", "external_id: "),
    ],
)
def test_an_unknown_or_wrong_parameter_is_refused(site, query, cause):
    with site.dial(f"dialogue=example-bank&{query}") as line:
        (refusal,) = messages(line)
    assert cause in refusal["detail"]
    assert "123456" not in refusal["detail"]


def test_a_flood_is_taken_a_few_messages_a_tick(site):
    with site.dial() as line:
        call = site.hotline.calls[next(messages(line))["call_id"]]
        for _ in range(500):
            line.send(bytes(320))
        line.send("the end")
        assert list(messages(line))[-1]["type"] == "error"
    assert call.seconds > 0.5
