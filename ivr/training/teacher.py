"""The whole of Parakeet, which labels speech that has no transcript and is the benchmarks' peer."""

import json
from collections.abc import Sequence
from dataclasses import replace
from functools import cache, partial
from itertools import groupby
from pathlib import Path

import onnx
from tqdm import tqdm

from ivr.audio import Floats, Pcm
from ivr.speaker.weights import model_version
from ivr.speech.downloads import models_folder
from ivr.speech.encoder import Encoder
from ivr.speech.mel import mel_power
from ivr.speech.normalise import as_a_sentence
from ivr.speech.silence import spectrogram
from ivr.training.cache import Cache
from ivr.training.corpus import Utterance
from ivr.training.encoder.parakeet import BLOCKS, VOICE_BLOCKS, load_parakeet, parakeet_file
from ivr.training.export import export_encoder

_SHARD = 200


class Recogniser:
    """Parakeet as it is meant to be used, in int8."""

    def __init__(self) -> None:
        self._encoder = Encoder(_network_file(), as_a_sentence)

    def transcribe(self, audio: Pcm) -> str:
        return " ".join(_words(self._encoder.encode(mel_power(audio)).features))


def parakeet_voices() -> Encoder:
    """Just the blocks that give the speaker embedding, as release 0.1.0 computed it."""
    return Encoder(_network_file(VOICE_BLOCKS.stop))


def with_model_labels(utterances: Sequence[Utterance], work: Cache) -> list[Utterance]:
    """Gives the utterances the words that Parakeet hears, and its mean speaker embedding."""
    encoder = cache(lambda: Encoder(_network_file()))

    def label(shard: Sequence[Utterance]) -> list[tuple[tuple[str, ...], Floats]]:
        encodings = (encoder().encode(spectrogram(each.audio)[0]) for each in shard)
        return [(_words(logits), voice.mean(axis=0)) for logits, voice in encodings]

    labelled = []
    for start in tqdm(range(0, len(utterances), _SHARD), desc="Labelling speech"):
        shard = utterances[start : start + _SHARD]
        path = work.path("labels", model_version(), [each.digest for each in shard])
        for each, (words, voice) in zip(shard, work.get(path, partial(label, shard)), strict=True):
            labelled.append(replace(each, words=words, voice=voice))
    return labelled


def _words(logits: Floats) -> tuple[str, ...]:
    text = "".join(_tokens().get(index, "") for index, _ in groupby(logits.argmax(axis=1)))
    return tuple(word for word in text.split("▁") if word.strip("'"))


@cache
def _tokens() -> dict[int, str]:
    vocabulary = json.loads(parakeet_file("tokenizer.json").read_bytes())["model"]["vocab"]
    return {index: token for token, index in vocabulary.items() if token[0] != "<"}


def _network_file(blocks: int = BLOCKS) -> Path:
    path = models_folder() / f"parakeet-{blocks}-{model_version()}.onnx"
    if not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        onnx.save(export_encoder(load_parakeet(blocks)), path.with_suffix(".partial"))
        path.with_suffix(".partial").replace(path)
    return path
