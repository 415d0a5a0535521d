"""Writes speaker trials across sessions, from the voices that training leaves out.

    python benchmarks/voice_trials.py CORPUS FOLDER

Each speaker enrols with three sentences over a landline, and calls with two others from another
microphone and room, on a landline and on a noisy mobile line. Every other speaker is an impostor.
"""

import argparse
import csv
from collections import defaultdict
from pathlib import Path

import numpy as np

from ivr.audio import SAMPLE_RATE, read_audio, write_wav
from ivr.training.corpus import list_clips, read_noises
from ivr.training.held_out import voice_clips
from ivr.training.speaker.sessions import Session

ENROLLED, SAID, CALLS = 3, 2, 3
ANSWER_SAMPLES = 3 * SAMPLE_RATE


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("corpus", type=Path)
    parser.add_argument("folder", type=Path)
    options = parser.parse_args()
    options.folder.mkdir(parents=True, exist_ok=True)
    random, noises = np.random.default_rng(0), read_noises(options.corpus, held_out=True)

    def record(paths, name, line):
        session, names = Session(noises, line == "mobile", random), []
        for index, path in enumerate(paths):
            speech = read_audio(path)
            start = max(0, (len(speech) - ANSWER_SAMPLES) // 2)
            names.append(f"{name}-{line}-{index}.wav")
            write_wav(options.folder / names[-1], session.record(speech[start:][:ANSWER_SAMPLES]))
        return ";".join(names)

    speakers = defaultdict(list)
    for clip in voice_clips(list_clips(options.corpus)):
        speakers[clip.speaker].append(clip.path)
    prints, calls = [], []
    for number, paths in enumerate(speakers.values()):
        prints.append(record(paths[:ENROLLED], number, "landline"))
        for call in range(CALLS):
            said = random.choice(paths[ENROLLED:], SAID, replace=False)
            for line in ("landline", "mobile"):
                calls.append((number, record(said, f"{number}-call{call}", line), line))
    with (options.folder / "trials.csv").open("w", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(["enrol", "test", "group", "line"])
        for owner, enrol in enumerate(prints):
            for caller, test, line in calls:
                writer.writerow([enrol, test, "true" if caller == owner else "other", line])


if __name__ == "__main__":
    main()
