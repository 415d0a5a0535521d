"""Uploaded answers meet the voiceprint as a call's do, and may be audio without a header."""

import json
import re

import numpy as np
import pytest
import soxr

from ivr.answers.kinds import make_kind
from ivr.call import jobs
from ivr.call.voice_check import VoiceCheck
from ivr.dialogue.definition import Speaker
from ivr.speech.voice import synthesize
from ivr.telephony.media.terms import CODECS
from ivr.web.backend import Backend
from tests.speaker.voices import FIRST_CALL, IMPOSTOR, LATER_CALL, OWNER
from tests.web.hosting import wav

WORDS = dict(zip(("birth_date", "zip", "phone"), FIRST_CALL + LATER_CALL, strict=True))


def speech(text, voice=OWNER, speed=1.0):
    return np.pad(synthesize(text, voice, speed), 2400)


@pytest.fixture(scope="module")
def owners_samples(site):
    def sample(text):
        job = jobs.listen, speech(text, speed=1.1), make_kind("digits"), None, True
        return site.portal.call(site.hotline.speech.run, *job).voice

    return [sample(text) for text in WORDS.values()]


@pytest.fixture
def enrolled(site, owners_samples):
    account = site.new_account()
    check = VoiceCheck("an earlier call", site.store, Speaker(mode="require_both"))
    check.open(account)
    for sample in owners_samples:
        check.hear(sample, accepted=True, alone=False)
    check.learn("keyed")
    assert site.store.voiceprints.confirm(account)
    return account


def answer_questions(site, attempt, voice):
    while attempt["question"] and attempt["question"]["field"] in WORDS:
        attempt = site.answer(
            attempt, audio=wav(speech(WORDS[attempt["question"]["field"]], voice))
        )
    return attempt


def details(site, attempt):
    record = site.store.calls.get(attempt["call_id"])
    return attempt["outcome"], record.details["reason"], record.details["voice"]


def test_the_owner_passes_a_required_voice_and_an_impostor_with_the_answers_does_not(
    site, enrolled
):
    before = site.store.voiceprints.get(enrolled)
    impostor = answer_questions(site, site.begin(enrolled, "with-voice"), IMPOSTOR)
    assert details(site, impostor) == ("rejected", "voice_mismatch", "mismatch")
    assert site.store.voiceprints.get(enrolled) == before
    owner = answer_questions(site, site.begin(enrolled, "with-voice"), OWNER)
    assert details(site, owner) == ("verified", "answers_and_voice", "match")
    assert site.store.voiceprints.get(enrolled).data != before.data


def test_the_voice_is_kept_between_requests_only_where_there_is_a_print(site, enrolled):
    kept = []
    for account in (enrolled, site.new_account()):
        attempt = site.begin(account, "with-voice")
        site.answer(attempt, audio=wav(speech(WORDS["birth_date"])))
        kept.append(list(json.loads(site.store.uploads.read(attempt["id"]))["voices"]))
    assert kept == [[enrolled], []]


def test_the_challenge_is_asked_by_upload(site, dialogues, enrolled, monkeypatch):
    speaker = Speaker(mode="require_both", challenge=6)
    challenging = dialogues[2].model_copy(update={"speaker": speaker})
    monkeypatch.setattr(Backend, "dialogue", lambda *_: challenging)
    monkeypatch.setattr("ivr.dialogue.challenge.SystemRandom.sample", lambda *_: "415932")
    attempt = site.answer(answer_questions(site, site.begin(enrolled), OWNER), missed="silence")
    question = attempt["question"]
    assert (question["field"], question["keys"], attempt["outcome"]) == ("challenge", False, None)
    assert re.search("four.*one.*five.*nine.*three.*two", question["prompt"])
    attempt = site.answer(attempt, audio=wav(speech("four one five, nine three two")))
    assert details(site, attempt) == ("verified", "answers_and_voice", "match")


@pytest.mark.parametrize(("encoding", "rate"), [("mulaw", 8000), ("pcm", 24000)])
def test_audio_without_a_header_is_read_as_stated(site, encoding, rate):
    data = soxr.resample(speech(WORDS["birth_date"]), 8000, rate).tobytes()
    data = CODECS["PCMU"].encode(data) if encoding == "mulaw" else data
    attempt = site.begin(site.new_account())
    for wrong in ({"encoding": encoding}, {"rate": str(rate)}, {"encoding": "pcm", "rate": "1"}):
        assert site.send(attempt, audio=data, **wrong).status_code == 422
    reply = site.answer(attempt, audio=data, encoding=encoding, rate=str(rate))
    assert reply["decision"] == "accept"


def test_the_callers_channel_must_be_named(site):
    said = speech(WORDS["birth_date"])
    attempt, stereo = site.begin(site.new_account()), wav(np.stack([0 * said, said], axis=1))
    assert "channel" in site.send(attempt, audio=stereo).json()["detail"]
    assert site.answer(attempt, audio=stereo, channel="right")["decision"] == "accept"


def test_a_parameter_in_the_query_is_refused(site):
    new = {"account": site.new_account(), "dialogue": "example-bank"}
    assert site.api.post("/v1/attempts?external_id=7", json=new).status_code == 422
