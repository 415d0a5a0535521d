"""Uploaded answers: one against a supplied value, and attempts that count like calls."""

import io
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from ivr.audio import read_audio
from ivr.dialogue.definition import Lookup
from ivr.store.errors import StoreError
from ivr.store.queries import ByAccount
from ivr.store.voiceprints import Voiceprint
from ivr.web.backend import Backend
from tests.web.hosting import BIRTH_DATE, KEYS, PROFILE, recording, wav


def verify(site, audio, **claim):
    return site.api.post("/v1/verify", data=claim, files={"audio": ("a.wav", audio)})


def calls_left(site, account):
    return site.store.attempts.standing(account).calls_left


def without_ids(attempt):
    return {key: value for key, value in attempt.items() if key not in ("id", "call_id")}


@pytest.fixture
def whole_profiles(site):
    """Decoys lack fields as often as real profiles do, and other tests leave some with gaps."""
    for account in [None, *(profile.account for profile in site.store.profiles.all())]:
        site.new_account(account)


def test_a_supplied_value_gets_its_score_and_evidence(site):
    audio = recording(BIRTH_DATE, rate=44100)
    right = verify(site, audio, kind="date", expected="3/4/1985").json()
    wrong = verify(site, audio, kind="date", expected="3/4/1985", locale="en-GB").json()
    assert right["decision"] == "accept"
    assert wrong["decision"] != "accept"
    assert right["score"] > wrong["score"]
    assert "march" in {phone["word"] for phone in right["phones"]}


@pytest.mark.parametrize(
    ("said", "claim"),
    [
        ("forty two dollars", {"kind": "amount", "expected": "42.30", "tolerance": "0.50"}),
        ("six oh six one four", {"kind": "digits", "expected": "60614", "length": [5, 9]}),
        ("savings", {"kind": "choice", "expected": "savings", "options": ["savings", "credit"]}),
        ("M one, one X F", {"kind": "code", "expected": "M1 1XF", "postcode": "true"}),
    ],
)
def test_each_format_key_can_be_sent(site, said, claim):
    assert verify(site, recording(said), **claim).json().get("decision") == "accept"


@pytest.mark.parametrize(
    ("audio", "claim", "cause"),
    [
        (b"not audio", {"kind": "digits", "expected": "1"}, "audio: not readable"),
        (wav(np.zeros(61 * 8000)), {"kind": "digits", "expected": "1"}, "60 s"),
        (wav(np.ones(8) / 2, 400_009), {"kind": "digits", "expected": "1"}, "384,000 Hz"),
        (wav(np.zeros(800)), {"kind": "digits", "expected": "1"}, "silent"),
        (wav(np.zeros(800)), {"kind": "date", "expected": "soon"}, "expected:"),
        (wav(np.zeros(800)), {"kind": "colour", "expected": "red"}, "unknown kind"),
        (wav(np.zeros(800)), {"kind": "date", "expected": "1985-03-04", "length": 3}, "length"),
        (wav(np.zeros(800)), {"kind": "date", "expected": "1985-03-04", "account": 1}, "account"),
    ],
    ids=["file", "too long", "rate", "silent", "value", "kind", "format", "account"],
)
def test_a_bad_claim_is_refused_with_its_cause(site, audio, claim, cause):
    response = verify(site, audio, **claim)
    assert response.status_code == 422
    assert cause in response.json()["detail"]


def test_a_file_without_a_header_is_known_by_its_name(site):
    samples = read_audio(io.BytesIO(recording(BIRTH_DATE)))
    claim = {"kind": "date", "expected": PROFILE["birth_date"]}
    reply = site.api.post("/v1/verify", data=claim, files={"audio": ("a.SLN", samples.tobytes())})
    assert reply.json()["decision"] == "accept"


def test_only_passing_the_whole_policy_clears_the_count(site):
    account = site.new_account()
    attempt = site.answer(site.begin(account), audio=recording(BIRTH_DATE))
    assert attempt.keys() == {
        "id",
        "call_id",
        "outcome",
        "question",
        "decision",
        "command",
        "positions",
    }
    assert (attempt["decision"], attempt["outcome"]) == ("accept", None)
    attempt = site.answer(attempt, keys=KEYS["zip"])
    assert calls_left(site, account) == 4
    attempt = site.answer(attempt, keys=KEYS["phone"])
    assert (attempt["outcome"], calls_left(site, account)) == ("verified", 5)
    call = site.api.get(f"/v1/calls/{attempt['call_id']}").json()
    assert (call["line"], call["outcome"], call["account"]) == ("http", "verified", account)
    assert [turn["mode"] for turn in call["turns"]] == ["voice", "keys", "keys"]
    assert site.send(attempt, "phone", keys=KEYS["phone"]).status_code == 404


def test_leaving_after_one_right_answer_stays_counted(site):
    account = site.new_account()
    attempt = site.answer(site.begin(account), keys=KEYS["birth_date"])
    assert site.api.delete(f"/v1/attempts/{attempt['id']}").status_code == 204
    assert site.store.calls.get(attempt["call_id"]).outcome == "abandoned"
    assert calls_left(site, account) == 4


def test_an_unknown_account_gets_the_same_replies_and_the_same_lock(site, whole_profiles):
    def replies(account):
        return [without_ids(site.fail(account)) for _ in range(5)] + [
            without_ids(site.begin(account))
        ]

    real = replies(site.new_account())
    assert [reply["outcome"] for reply in real] == ["rejected"] * 5 + ["locked"]
    assert replies(site.unknown_account()) == real


def test_a_decoys_own_answers_never_verify(site, dialogues, whole_profiles):
    account = site.unknown_account()
    values = site.hotline.accounts["example-bank"].find(ByAccount(account)).candidates[0].values
    attempt = site.begin(account)
    while question := attempt["question"]:
        kind = dialogues[0].kinds[question["field"]]
        attempt = site.answer(attempt, keys=max(kind.keyed(values[question["field"]]), key=len))
    assert attempt["outcome"] == "rejected"


def test_of_twelve_attempts_at_once_five_are_scored(site):
    account = site.new_account()
    attempts = [site.begin(account) for _ in range(12)]
    with ThreadPoolExecutor(12) as threads:
        ends = list(threads.map(lambda attempt: site.answer(attempt, keys="01011950"), attempts))
    results = Counter((end["outcome"], end["decision"]) for end in ends)
    assert results == {("rejected", "reject"): 5, ("locked", None): 7}


def test_of_many_guesses_at_once_in_one_attempt_one_is_scored(site):
    attempt = site.begin(site.new_account())
    with ThreadPoolExecutor(8) as threads:
        sent = threads.map(lambda year: site.send(attempt, keys=f"0304{year}"), range(1950, 1958))
        assert Counter(response.status_code for response in sent) == {200: 1, 404: 7}


def test_a_policy_that_conceals_gives_no_decision(site):
    def replies(*keys):
        attempt = site.begin(site.new_account(), "ask-all")
        return [without_ids(attempt := site.answer(attempt, keys=each)) for each in keys]

    first_wrong = replies("01011950", KEYS["zip"], KEYS["phone"])
    assert first_wrong == replies(KEYS["birth_date"], KEYS["zip"], "5550000")
    assert first_wrong[-1]["outcome"] == "rejected"


def test_uploads_do_not_get_round_a_required_voice(site):
    account, now = site.new_account(), time.time()
    assert site.succeed(account, dialogue="with-voice")["outcome"] == "verified"
    site.store.voiceprints.record_consent(account, True, "operator")
    site.store.voiceprints.put(account, Voiceprint(b"a print", "old", True, now, now, now + 999))
    assert site.succeed(account, dialogue="with-voice")["outcome"] == "inconclusive"
    assert calls_left(site, account) == 4


def test_another_spelling_of_a_looked_up_account_buys_no_guesses(site, dialogues, monkeypatch):
    lookup = Lookup(url="http://127.0.0.1/{account}")
    looking_up = dialogues[0].model_copy(update={"lookup": lookup})
    monkeypatch.setattr(Backend, "dialogue", lambda *_: looking_up)
    account = site.new_account()
    for spelling in (f"0{account}", f"{account}e0", f"{account};1"):
        assert site.api.post("/v1/attempts", json={"account": spelling}).status_code == 422
    assert site.succeed(account)["outcome"] == "verified"


def test_tries_without_an_answer_are_asked_again_and_never_scored(site):
    account = site.new_account()
    attempt = site.answer(site.begin(account), missed="silence")
    attempt = site.answer(attempt, audio=wav(np.zeros(8000)))
    assert attempt["question"]["field"] == "birth_date"
    attempt = site.answer(attempt, keys="123")
    assert (attempt["outcome"], calls_left(site, account)) == ("inconclusive", 5)


def test_a_command_is_passed_on_and_uses_no_try_at_first(site):
    attempt, seen = site.begin(site.new_account()), []
    while attempt["question"]:
        attempt = site.answer(attempt, audio=recording("Could you repeat that?"))
        seen.append(attempt["command"])
    assert seen == ["repeat"] * 6


def test_a_faulty_request_leaves_the_attempt_as_it_was(site):
    attempt = site.answer(site.begin(site.new_account()), keys=KEYS["birth_date"])
    assert site.send(attempt, "birth_date", keys=KEYS["birth_date"]).status_code == 409
    assert site.send(attempt, audio=b"not audio").status_code == 422
    assert site.send(attempt, keys="94110", missed="silence").status_code == 422
    assert site.send(attempt).status_code == 422
    assert site.answer(attempt, keys=KEYS["zip"])["decision"] == "accept"


def test_a_failure_of_the_store_ends_in_error_and_costs_no_try(site, monkeypatch):
    def fail(*_):
        raise StoreError("The disk is full.")

    account = site.new_account()
    attempt = site.answer(site.begin(account), keys=KEYS["birth_date"])
    attempt = site.answer(attempt, keys=KEYS["zip"])
    monkeypatch.setattr("ivr.store.calls.clear_passed", fail)
    assert site.send(attempt, keys=KEYS["phone"]).status_code == 503
    assert site.store.calls.get(attempt["call_id"]).outcome == "error"
    assert calls_left(site, account) == 5
