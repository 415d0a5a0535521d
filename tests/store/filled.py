"""One of everything that a store can hold."""

from ivr.store.attempts import Guess
from ivr.store.queries import ByNumber
from ivr.store.voiceprints import Voiceprint

VALUES = {"surname": "Quillfeather", "phone": "4155550123"}
PRINT = Voiceprint(b"print bytes", "v1", False, 0.0, 0.0, expires_at=2e9)
SECRETS = (*VALUES.values(), "print bytes", "upload state", "Ann Caller", "4000111122223333")


def fill(store):
    store.profiles.put("123456", VALUES)
    store.calls.start(
        "call",
        dialogue="bank",
        line="sip",
        number="4155550123",
        display_name="Ann Caller",
        webhook=True,
    )
    store.attempts.charge("call", Guess("zip", ("4000111122223333",), known=False, leg=1))
    store.attempts.charge("call", Guess("zip", ("123456",), leg=2))
    store.calls.identify("call", "123456", known=True)
    store.calls.finish("call", "verified")
    store.voiceprints.record_consent("123456", True, "call")
    store.voiceprints.put("123456", PRINT)
    return {
        "token": store.tokens.create("crm", ["calls"]),
        "reference": store.references.issue("call"),
        "upload": store.uploads.create(b"upload state", lifetime=60),
    }


def owners(store, number, field="phone", locale="en-US"):
    return [profile.account for profile in store.finder.by_number(ByNumber(field, number, locale))]


def assert_filled(store, issued):
    assert store.profiles.get("123456") == VALUES
    assert owners(store, "4155550123") == ["123456"]
    assert store.attempts.standing("123456").calls_left == 4
    assert [call.display_name for call in store.calls.page(account="123456")] == ["Ann Caller"]
    assert store.voiceprints.get("123456") == PRINT
    assert store.tokens.find(issued["token"]).name == "crm"
    assert store.outbox.count() == 1
