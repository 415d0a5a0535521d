import io
import subprocess
import sys

import av
import numpy as np
import pytest
import soundfile

from ivr.audio import SAMPLE_RATE, AudioError, read_audio, to_floats


def tone(hertz, rate):
    return 0.3 * np.sin(2 * np.pi * hertz * np.arange(rate) / rate)


@pytest.mark.parametrize("rate", [11025, 16000, 44100, 383_999])
def test_a_file_keeps_the_telephone_band_and_nothing_above_folds_into_it(tmp_path, rate):
    soundfile.write(tmp_path / "a.wav", tone(3400, rate) + tone(5000, rate), rate)
    difference = to_floats(read_audio(tmp_path / "a.wav")) - tone(3400, SAMPLE_RATE)
    assert np.abs(difference[400:-400]).max() < 0.003


@pytest.mark.parametrize("samples", [0, 1])
def test_less_than_one_telephone_sample_is_no_audio(tmp_path, samples):
    soundfile.write(tmp_path / "a.wav", np.ones(samples) / 2, 44100)
    with pytest.raises(AudioError, match="no audio"):
        read_audio(tmp_path / "a.wav")


def test_reading_a_file_does_not_wait_for_scipy_to_load(tmp_path):
    soundfile.write(tmp_path / "a.wav", tone(440, 44100), 44100)
    script = "import sys, ivr.audio; ivr.audio.read_audio('a.wav'); print('scipy' in sys.modules)"
    printed = subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path, text=True)
    assert printed == "False\n"


def likeness(audio, samples):
    """Their correlation at the best delay, which a lossy codec adds."""
    heard = to_floats(audio)
    best = np.abs(np.correlate(heard, samples, "full")).max()
    return best / np.linalg.norm(heard) / np.linalg.norm(samples)


def sweep(rate, top=900):
    time = np.arange(rate) / rate
    return (0.3 * np.sin(2 * np.pi * (300 + top * time) * time)).astype(np.float32)


@pytest.mark.parametrize(
    ("name", "container", "codec", "rate"),
    [
        ("a.webm", "webm", "libopus", 48000),
        ("a.m4a", "ipod", "aac", 44100),
        ("blob", "mp4", "aac", 48000),
        ("a.ulaw", "mulaw", "pcm_mulaw", 8000),
        ("a.ALAW", "alaw", "pcm_alaw", 8000),
        ("a.sln", "s16le", "pcm_s16le", 8000),
        ("a.sln16", "s16le", "pcm_s16le", 16000),
    ],
)
def test_what_browsers_and_pbxs_record_is_read(tmp_path, name, container, codec, rate):
    layout = "mono" if rate <= 16000 else "stereo"
    planes = np.stack([sweep(rate)] * (1 if layout == "mono" else 2))
    with av.open(str(tmp_path / name), "w", format=container) as file:
        stream = file.add_stream(codec, rate, layout=layout)
        frame = av.AudioFrame.from_ndarray(planes, "fltp", layout)
        frame.sample_rate = rate
        file.mux([*stream.encode(frame), *stream.encode(None)])
    upload = io.BytesIO((tmp_path / name).read_bytes())
    for audio in (read_audio(tmp_path / name), read_audio(upload, name)):
        assert likeness(audio, sweep(SAMPLE_RATE)) > 0.9
    if container == "webm":
        whole = upload.getvalue()
        with pytest.raises(AudioError, match="cut off"):
            read_audio(io.BytesIO(whole[: len(whole) // 3]), name)
        with pytest.raises(AudioError, match="unknown coding"):
            read_audio(io.BytesIO(whole.replace(b"A_OPUS", b"A_OTHR")), name)


def test_gsm_frames_without_a_header_are_read(tmp_path):
    soundfile.write(tmp_path / "a.gsm", sweep(8000), 8000, "GSM610", format="RAW")
    assert (tmp_path / "a.gsm").stat().st_size == 50 * 33
    assert likeness(read_audio(tmp_path / "a.gsm"), sweep(8000)) > 0.9


def test_a_playlist_is_not_followed(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    soundfile.write("a.wav", sweep(8000), 8000)
    with pytest.raises(AudioError, match="not readable as audio"):
        read_audio(io.BytesIO(b"ffconcat version 1.0\nfile a.wav\n"), "audio")


AGENT = sweep(8000)


@pytest.mark.parametrize(
    "caller", [AGENT * 0, AGENT / 30, sweep(8000, top=400)], ids=["silent", "echo", "speaking"]
)
@pytest.mark.parametrize("side", [0, 1])
def test_channels_that_differ_need_a_choice(tmp_path, caller, side):
    path = tmp_path / "call.wav"
    soundfile.write(path, np.stack([AGENT, caller][:: 1 if side else -1], axis=1), 8000)
    with pytest.raises(AudioError, match=r"call\.wav: its 2 channels differ"):
        read_audio(path)
    chosen = read_audio(path, channel=["left", "right"][side])
    assert np.abs(to_floats(chosen) - caller).max() < 0.001
    mixed = read_audio(path, channel="mix")
    assert np.abs(to_floats(mixed) - (AGENT + caller) / 2).max() < 0.001
