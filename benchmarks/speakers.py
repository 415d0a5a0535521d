"""Equal error rates of each speaker measure and of Resemblyzer, and what the voice costs.

    python benchmarks/speakers.py FOLDER/trials.csv [--peer]

`voice_trials.py` writes the folder. The peer needs the extra `benchmarks`, and then
`pip install --no-deps resemblyzer`: it asks for a `webrtcvad` that no longer builds.
"""

import argparse
import time
from collections import defaultdict
from dataclasses import replace
from functools import cache, reduce
from operator import add
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_limits
from tqdm import tqdm

from ivr.answers.kinds import make_kind
from ivr.audio import SAMPLE_RATE, read_audio, to_floats
from ivr.speaker.model import MISMATCH_BELOW, THRESHOLD, voice_model
from ivr.speech.engine import Engine
from ivr.speech.silence import spectrogram
from ivr.training.evaluation.results import TRUE, read_rows
from ivr.training.evaluation.statistics import Curve
from ivr.training.teacher import parakeet_voices

MEASURES = ("M1", "M2", "M3", "M4", "M5", "cosine")
SHIPPED, STORED = "shipped", "0.1.0 print"  # The second is enrolled by Parakeet's own layers.


def timed(function, *arguments):
    started = time.process_time()
    return function(*arguments), time.process_time() - started


def our_scores(rows, costs):
    engine, model, parakeet = Engine(), voice_model(), parakeet_voices()
    paths = sorted({path for row in rows for path in row.paths("enrol") + row.paths("test")})
    enrolled = {path for row in rows for path in row.paths("enrol")}
    samples, stored = {}, {}
    for path in tqdm(paths, leave=False):
        hearing, hearing_cost = timed(engine.hear, audio := read_audio(path))
        samples[path], sample_cost = timed(model.sample, hearing)
        _, verdict_cost = timed(engine.verify, hearing, make_kind("digits"), "94110")
        _, compare_cost = timed(model.compare, samples[path].summary(), samples[path])
        costs["the answer"].append(hearing_cost + verdict_cost)
        costs["the voice"].append(sample_cost + compare_cost)
        if path in enrolled:
            voice = parakeet.encode(spectrogram(audio)[0]).voice
            stored[path] = model.sample(replace(hearing, voice=voice))
    for row in rows:
        owner, heard = (reduce(add, map(samples.get, row.paths(c))) for c in ("enrol", "test"))
        measures = model.measures(owner.summary(), heard)
        old = reduce(add, map(stored.get, row.paths("enrol"))).summary()
        prints = {SHIPPED: owner.summary(), STORED: replace(old, parakeet_seconds=old.seconds)}
        scores = {name: model.compare(own, heard).score for name, own in prints.items()}
        yield row, {name: measures[name] for name in MEASURES} | scores


def decisions(owners, strangers):
    owners, strangers = np.array(owners), np.array(strangers)
    return (
        f"of {len(owners)} owners {sum(owners >= THRESHOLD)} match and "
        f"{sum(owners < MISMATCH_BELOW)} mismatch; of {len(strangers)} strangers "
        f"{sum(strangers >= THRESHOLD)} match and {sum(strangers < MISMATCH_BELOW)} mismatch"
    )


def peer_scores(rows, costs):
    """As its own examples do it: the mean of the recordings' embeddings, and their cosine."""
    import torch
    from resemblyzer import VoiceEncoder, preprocess_wav

    torch.set_num_threads(1)
    encoder = VoiceEncoder("cpu", verbose=False)

    @cache
    def embedding(path):
        audio = to_floats(read_audio(path))
        found, cost = timed(lambda: encoder.embed_utterance(preprocess_wav(audio, SAMPLE_RATE)))
        costs["Resemblyzer"].append(cost)
        return found

    for row in tqdm(rows, "Resemblyzer", leave=False):
        owner, heard = (sum(map(embedding, row.paths(c))) for c in ("enrol", "test"))
        yield row, {"Resemblyzer": owner @ heard / np.linalg.norm(owner) / np.linalg.norm(heard)}


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("trials", type=Path)
    parser.add_argument("--peer", action="store_true", help="run Resemblyzer too")
    options = parser.parse_args()

    rows, costs = read_rows(options.trials), defaultdict(list)
    scored = list(peer_scores(rows, costs)) if options.peer else []
    scored += our_scores(rows, costs)
    scores = defaultdict(lambda: defaultdict(lambda: ([], [])))
    for row, found in scored:
        for name, score in found.items():
            scores[name][row.line][row.group != TRUE].append(score)
    for name, lines in scores.items():
        rates = (
            f"{line} {Curve.of(*sides).equal_error_rate:6.2%}" for line, sides in lines.items()
        )
        print(f"{name:12}", *rates, sep="   ")
    for name in (SHIPPED, STORED):
        for line, sides in scores[name].items():
            print(f"{name}, {line}: {decisions(*sides)}")
    for name, seconds in costs.items():
        share = np.median(seconds) / np.median(costs["the answer"])
        print(f"CPU for {name}: {1000 * np.median(seconds):.1f} ms, {share:.1%} of an answer's")


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
