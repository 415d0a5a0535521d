import numpy as np
import pytest

from ivr.audio import SAMPLE_RATE
from ivr.speech import voice
from ivr.speech.voice import VoiceError, render_prompt, synthesize


@pytest.fixture
def cache(tmp_path, monkeypatch):
    monkeypatch.setattr(voice, "cache_folder", lambda: tmp_path)
    return tmp_path


def test_a_text_always_sounds_the_same_and_leaves_nothing_on_disk(cache):
    assert np.array_equal(synthesize("Four one five."), synthesize("Four one five."))
    assert not list(cache.iterdir())


def test_sentences_have_no_long_silence_around_or_between_them():
    audio = synthesize("Thank you. You are verified.")
    audible = np.flatnonzero(np.abs(audio) > 100)
    assert np.diff([0, *audible, len(audio)]).max() < 0.4 * SAMPLE_RATE


def test_a_prompt_is_rendered_once(cache, monkeypatch):
    first = render_prompt("Hello.")
    monkeypatch.delattr(voice, "synthesize")
    assert np.array_equal(render_prompt("Hello."), first)
    assert len(list((cache / "prompts").iterdir())) == 1


def test_a_cache_that_cannot_be_written_costs_no_prompt(cache):
    (cache / "prompts").touch()
    assert np.array_equal(render_prompt("Hello."), synthesize("Hello."))


def test_an_interrupted_write_leaves_no_prompt_behind(cache, monkeypatch):
    def fail(path, audio):
        path.write_bytes(b"RIFF")
        raise KeyboardInterrupt

    monkeypatch.setattr(voice, "write_wav", fail)
    with pytest.raises(KeyboardInterrupt):
        render_prompt("Hello.")
    assert not list((cache / "prompts").iterdir())


def test_a_text_without_words_is_refused():
    with pytest.raises(VoiceError, match="no words"):
        synthesize(" ")
