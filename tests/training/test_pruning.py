"""Cutting a small encoder from a large one, and Parakeet as we load it."""

import numpy as np
import pytest

from ivr.speech.downloads import CALLER_VOICE
from ivr.speech.encoder import Encoder
from ivr.speech.mel import mel_power
from ivr.speech.normalise import as_an_answer
from ivr.speech.self_check import similarity
from ivr.speech.voice import synthesize

torch = pytest.importorskip("torch", reason="needs the extra `train`")

from ivr.training.encoder import parakeet  # noqa: E402
from ivr.training.encoder.activations import Activations  # noqa: E402
from ivr.training.encoder.prune import prune  # noqa: E402
from ivr.training.encoder.ranking import rank, rank_units, spend  # noqa: E402
from ivr.training.export import export_encoder, save_halved  # noqa: E402
from tests.training.small_models import WIDTH, small_teacher  # noqa: E402


def noise_mels(seed):
    mel = torch.randn(30, 320, 80, generator=torch.Generator().manual_seed(seed))
    mel[..., 56:] = 0  # The student sees no higher bands.
    return Activations([mel], [torch.ones(30, 40, 1, dtype=bool)])


def test_of_two_twin_units_one_is_needed_and_the_other_is_free_to_go():
    hidden = torch.randn(500, 6, generator=torch.Generator().manual_seed(0))
    hidden[:, 1] = hidden[:, 0]
    groups, gains = rank(torch.eye(6), hidden, 1)
    assert {groups[0], groups[-1]} == {0, 1}
    assert gains[-1] < gains[-2] / 50


def test_a_budget_is_kept_and_a_larger_one_comes_closer_to_the_teacher():
    teacher, mels, fresh = small_teacher(), noise_mels(0), noise_mels(1).batches[0]
    rankings, errors = rank_units(teacher, mels), []
    for rows in (700, 2304):
        student = prune(teacher, spend(rankings, rows), WIDTH, mels)
        layers = [layer for block in student.blocks for layer in block.sublayers]
        assert sum(m.inward.out_features + m.outward.in_features for m in layers) < 1.15 * rows
        with torch.no_grad():
            theirs, ours = teacher(fresh)[1].flatten(0, 1), student(fresh)[1].flatten(0, 1)
        errors.append(float((theirs - ours).var(dim=0).sum() / theirs.var(dim=0).sum()))
    assert errors[1] < min(0.03, errors[0])


def test_padding_changes_nothing_for_the_frames_before_it():
    teacher, mel = small_teacher(), noise_mels(0).batches[0][:1]
    with torch.no_grad():
        alone = teacher(mel[:, :160])[0]
        padded = teacher(mel, (torch.arange(40) < 20)[None, :, None])[0]
    torch.testing.assert_close(padded[:, :20], alone, atol=1e-4, rtol=1e-3)


def test_parakeet_in_our_int8_graph_agrees_with_transformers(tmp_path, monkeypatch):
    transformers = pytest.importorskip("transformers", reason="needs the extra `reference`")
    from safetensors import safe_open

    blocks = 4
    monkeypatch.setattr(parakeet, "VOICE_BLOCKS", range(blocks))
    save_halved(export_encoder(parakeet.load_parakeet(blocks)), tmp_path / "encoder.onnx")
    read = safe_open(parakeet.parakeet_file("model.safetensors"), "pt").get_tensor
    with torch.device("meta"):
        config = transformers.ParakeetEncoderConfig(num_hidden_layers=blocks)
        model = transformers.ParakeetEncoder(config).eval()
    model.load_state_dict({key: read(f"encoder.{key}") for key in model.state_dict()}, assign=True)
    model.encode_positions = type(model.encode_positions)(config)

    power = mel_power(synthesize("March the ninth, nineteen eighty four.", CALLER_VOICE))
    with torch.no_grad():
        theirs = model(torch.from_numpy(as_an_answer(power))[None]).last_hidden_state[0]
    ours = Encoder(tmp_path / "encoder.onnx").encode(power).features
    assert similarity(ours, np.asarray(theirs)) > 0.98
