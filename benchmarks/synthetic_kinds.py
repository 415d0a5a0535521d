"""Measures every kind in both locales, on two synthetic voices that were not trained on.

    python benchmarks/synthetic_kinds.py [--answers 6] [--folder DIR]

Synthetic speech shows that the wordings are covered. It does not predict the rates of people.
The folder keeps the recordings, trials.csv and scored.csv.
"""

import argparse
import csv
import zlib
from collections.abc import Iterator
from pathlib import Path
from random import Random

import numpy as np
from tqdm import tqdm

from ivr.answers import carriers
from ivr.answers.code import Code
from ivr.answers.grammar import ANY_WORD, sample_words
from ivr.answers.kind import Kind
from ivr.answers.kinds import KINDS, written_kind
from ivr.answers.letters import alphabet_words, say_letter
from ivr.answers.numbers import SMALL
from ivr.audio import SAMPLE_RATE, Pcm, write_wav
from ivr.resources import cache_folder
from ivr.speech import channel
from ivr.speech.verdict import Level
from ivr.speech.voice import render_prompt
from ivr.training.claims import wrong_claims
from ivr.training.evaluation.layout import Section, markdown
from ivr.training.evaluation.results import TRUE, read_rows, save_results, split
from ivr.training.evaluation.scoring import Scorer
from ivr.training.evaluation.summary import breakdown, by_line

VOICES = {"en-US": "en_US-john-medium", "en-GB": "en_GB-cori-high"}
OPTIONS = "checking;savings;savings plus;credit card;debit card;mortgage"
# A value, and a near miss for it.
PAIRS = {
    "name": {
        "Okonkwo": "Okoro",
        "Siobhan": "Sinead",
        "Szczepanski": "Szymanski",
        "Nguyen": "Newton",
        "Muñoz": "Munro",
        "O'Driscoll": "O'Donnell",
        "Venkataraman": "Venkatesan",
        "Lloyd-Baxter": "Lloyd-Barker",
    },
    "phrase": {
        "blue heron": "blue herald",
        "salt lake city": "salt lake",
        "maple street": "maple drive",
        "new haven": "new hampton",
        "42nd street": "43rd street",
        "the quiet river": "the quiet reader",
        "milton keynes": "milton green",
        "winter garden": "window garden",
    },
    "choice": {
        "savings": "savings plus",
        "credit card": "debit card",
        "savings plus": "savings",
        "debit card": "credit card",
    },
}


def claims(kind: Kind, number: int, random: Random) -> tuple[str, list[tuple[str, str]]]:
    """A value, and false claims about it with their groups."""
    near = []
    value = kind.invent(random)
    if pairs := list(PAIRS.get(kind.name, {}).items()):
        value, miss = map(kind.parse, pairs[number % len(pairs)])
        near = [miss]
    elif kind.name == "amount":
        near = [f"{float(value) + step:.2f}" for step in (0.01, 0.1, 1, 10, 100)]
    elif kind.name == "code" and kind.locale == "en-GB" and number % 2:
        value = Code(postcode=True).invent(random)
    wrong = [claim for claim in wrong_claims(kind, value, random) if claim[1] not in near]
    return value, [("near", miss) for miss in near] + wrong


def wording(kind: Kind, value: str, number: int, random: Random) -> str:
    """In turn: the usual wording, one with a carrier phrase, and any that the grammar has."""
    style = number % 3
    if style == 0:
        return kind.say(value)
    if style == 1:
        said = kind.say(value)
        if kind.name in ("code", "name") and value.isascii() and value.isalnum():
            said = ", ".join(
                SMALL[int(sign)] if sign.isdecimal() else alphabet_words(sign)[0]
                for sign in value.upper()
            )
        return f"{' '.join(sample_words(carriers.before(kind), random))}, {said}"
    words = sample_words(kind.spoken(value), random)
    return " ".join(
        say_letter(word, kind.locale) if len(word) == 1 and word.isupper() else word
        for word in words
        if word != ANY_WORD
    )


def on_lines(speech: Pcm, seed: int) -> dict[str, Pcm]:
    random = np.random.default_rng(seed)
    audio = channel.band_limit(np.pad(speech, SAMPLE_RATE // 3))
    noise = channel.coloured_noise(len(audio), 1, random)
    noisy = channel.band_limit(channel.add_noise(audio, noise, 15, random))
    return {
        "landline": channel.through_codec(audio, "pcmu"),
        "mobile": channel.lose_frames(channel.through_codec(noisy, "amr"), 0.02, random),
    }


def trials(folder: Path, answers: int) -> Iterator[list[str]]:
    yield ["audio", "kind", "expected", "group", "line", "locale", "options", "speaker", "said"]
    for name, locale in tqdm([(name, locale) for name in KINDS for locale in VOICES], "Speaking"):
        options = OPTIONS if name == "choice" else ""
        kind = written_kind(name, locale, {"options": options})
        for number in range(answers):
            stem = f"{name}-{locale}-{number}"
            random = Random(stem)
            value, wrong = claims(kind, number, random)
            said = wording(kind, value, number, random)
            speech = render_prompt(f"{said}.", VOICES[locale])
            for line, audio in on_lines(speech, zlib.crc32(stem.encode())).items():
                file = f"{stem}-{line}.wav"
                write_wav(folder / file, audio)
                for group, claim in [(TRUE, value), *wrong]:
                    yield [file, name, claim, group, line, locale, options, VOICES[locale], said]


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("--answers", type=int, default=6, help="for each kind and locale")
    parser.add_argument("--folder", type=Path, default=cache_folder() / "synthetic-kinds")
    options = parser.parse_args()
    options.folder.mkdir(parents=True, exist_ok=True)
    table = options.folder / "trials.csv"
    with table.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows(trials(options.folder, options.answers))

    scorer = Scorer("en-US", Level.STANDARD, folds=None)
    results = scorer.answers(read_rows(table), street=False)
    if scorer.errors:
        raise SystemExit(str(scorer.errors[0]))
    save_results(results, options.folder / "scored.csv")
    locales = {
        locale: [result for result in results if result.row.columns["locale"] == locale]
        for locale in VOICES
    }
    note = (
        "Synthetic: one voice for each locale, so there are no intervals. The mobile line has pink "
        "noise at 15 dB SNR, AMR-NB at 7.4 kbit/s and 2% of frames lost."
    )
    wrong = [
        [
            *(result.row.columns[name] for name in ("audio", "said", "expected", "group")),
            result.decision,
        ]
        for result in results
        if result.accepted != (result.row.group == TRUE)
    ]
    sections = [
        breakdown("Synthetic voices, by kind", "Kind, line", by_line(split(results, "kind"))),
        breakdown("Synthetic voices, by locale", "Locale, line", by_line(locales), note=note),
        Section("Errors", ["Recording", "Said", "Claim", "Group", "Decision"], wrong),
    ]
    print(markdown(sections))


if __name__ == "__main__":
    main()
