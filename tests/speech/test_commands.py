"""`ivr verify`, `ivr score` and `ivr models`, as a user calls them."""

import csv
import json

import numpy as np
import pytest
import soundfile
from click.testing import CliRunner

from ivr.audio import resample, to_floats, write_wav
from ivr.cli.main import main
from ivr.speech.downloads import CALLER_VOICE
from ivr.speech.voice import synthesize


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("audio")
    speech = synthesize("six oh six one four", CALLER_VOICE)
    write_wav(folder / "zip.wav", speech)
    wide = resample(to_floats(speech), 8000, 44100)
    soundfile.write(folder / "stereo.flac", np.stack([wide, wide / 2], axis=1), 44100)
    soundfile.write(folder / "call.wav", np.stack([speech * 0, speech], axis=1), 8000)
    write_wav(folder / "silent.wav", np.zeros(8000, np.int16))
    write_wav(folder / "no-samples.wav", np.zeros(0, np.int16))
    write_wav(folder / "long.wav", np.resize(speech, 61 * 8000))
    (folder / "empty.wav").touch()
    (folder / "call.raw").write_bytes(speech.tobytes())
    (folder / "text.wav").write_text("not audio")
    (folder / "cut.wav").write_bytes((folder / "zip.wav").read_bytes()[:-400])
    (folder / "cut.flac").write_bytes((folder / "stereo.flac").read_bytes()[:-4000])
    return folder


@pytest.fixture
def ivr(engine, monkeypatch):
    monkeypatch.setattr("ivr.speech.engine.Engine", lambda: engine)  # The same, loaded once.
    return lambda *words: CliRunner().invoke(main, list(map(str, words)), catch_exceptions=False)


@pytest.mark.parametrize("name", ["zip.wav", "stereo.flac"])
def test_verify_gives_the_evidence_for_each_phone(ivr, folder, name):
    result = ivr("verify", "--kind", "digits", "--expected", "60614", folder / name, "--json")
    verdict = json.loads(result.stdout)
    assert verdict["decision"] == "accept"
    assert [phone["phone"] for phone in verdict["phones"][:5]] == ["S", "IH", "K", "S", "OW"]
    starts = [phone["start"] for phone in verdict["phones"]]
    assert starts == sorted(starts)


def test_only_the_chosen_channel_is_heard(ivr, folder):
    (folder / "sides.csv").write_text("audio,kind,expected\ncall.wav,digits,60614\n")
    verify = ("verify", "--kind", "digits", "--expected", "60614", folder / "call.wav")
    for command in (verify, ("score", folder / "sides.csv")):
        assert "accept" in ivr(*command, "--channel", "right").stdout
        assert "silent" in ivr(*command, "--channel", "left").stderr


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("silent.wav", "silent"),
        ("call.wav", "channels differ"),
        ("no-samples.wav", "no audio"),
        ("empty.wav", "not readable"),
        ("text.wav", "not readable"),
        ("cut.wav", "cut off"),
        ("cut.flac", "not readable"),
        ("long.wav", "60 s"),
        ("call.raw", "convert it to WAV"),
    ],
)
def test_verify_names_what_is_wrong_with_a_file(ivr, folder, name, cause):
    result = ivr("verify", "--kind", "digits", "--expected", "60614", folder / name)
    assert (result.exit_code, result.stdout) == (1, "")
    assert name in result.stderr
    assert cause in result.stderr


def test_score_keeps_every_row_and_column_and_hears_each_file_once(
    ivr, folder, engine, monkeypatch
):
    rows = [
        ["Audio", "Kind", "Expected", "note"],
        ["zip.wav", "digits", "60614", "a, b"],
        ["gone.wav", "digits", "60614", ""],
        ["zip.wav", "Digits", "94117", ""],
        ["zip.wav", "date", "soon", ""],
    ]
    with (folder / "trials.csv").open("w", newline="") as file:
        csv.writer(file, delimiter=";").writerows(rows)
    heard, hear = [], engine.hear
    monkeypatch.setattr(engine, "hear", lambda audio: heard.append(audio) or hear(audio))
    result = ivr("score", folder / "trials.csv")
    printed = list(csv.reader(result.stdout.splitlines()))
    assert [row[:-2] for row in printed] == rows
    assert [row[-1] for row in printed] == ["decision", "accept", "unsure", "reject", "unsure"]
    assert len(heard) == 1
    assert result.exit_code == 1
    assert "row 3" in result.stderr
    assert "row 5" in result.stderr


def test_models_travel_in_a_folder(ivr, tmp_path, monkeypatch):
    from ivr.speech.downloads import PROMPT_VOICE

    assert ivr("models", "--to", tmp_path / "carried").exit_code == 0
    monkeypatch.setenv("IVR_CACHE", str(tmp_path / "offline"))
    assert ivr("models", "--from", tmp_path / "carried").exit_code == 0
    assert (tmp_path / "offline" / "models" / f"{PROMPT_VOICE}.onnx").is_file()
