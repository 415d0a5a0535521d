"""Sets general speech aside, so that phrases and voices can be measured on strangers."""

from collections import Counter, defaultdict
from collections.abc import Sequence

import numpy as np

from ivr.speaker.model import unit
from ivr.training.corpus import Clip, Utterance

PHRASE_WORDS = range(3, 8)
_VOICE_CLIPS = range(5, 51)  # Enough to enrol and to test, and no great loss to training.
_SAME_VOICE = 0.5  # A cosine that strangers seldom reach.


def phrase_clips(clips: Sequence[Clip]) -> list[Clip]:
    """Short sentences that stand in for pass phrases."""
    return [clip for clip in clips if is_phrase_speaker(clip) and len(clip.words) in PHRASE_WORDS]


def voice_clips(clips: Sequence[Clip]) -> list[Clip]:
    """The sentences of every other speaker who has a few in a table with accents."""
    sentences = [c for c in clips if c.accent is not None and c.speaker and len(c.words) > 1]
    counts = Counter(clip.speaker for clip in sentences)
    speakers = sorted(speaker for speaker, count in counts.items() if count in _VOICE_CLIPS)[::2]
    return [clip for clip in sentences if clip.speaker in speakers]


def training_clips(clips: Sequence[Clip]) -> list[Clip]:
    """Without the held-out speakers, and without other people's readings of the test phrases."""
    phrases = {clip.words for clip in phrase_clips(clips)}
    speakers = {clip.speaker for clip in voice_clips(clips)}
    return [
        clip
        for clip in clips
        if not (is_phrase_speaker(clip) or clip.speaker in speakers or clip.words in phrases)
    ]


def unlike(speech: Sequence[Utterance], held_out: Sequence[Utterance]) -> list[Utterance]:
    """Leaves out what sounds like a held-out speaker, who may recur without a label."""
    voices = defaultdict(list)
    for each in held_out:
        if each.voice is not None:
            voices[each.speaker].append(each.voice)
    known = [unit(np.mean(own, axis=0)) for own in voices.values()]

    def likeness(each: Utterance) -> float:
        return 0 if each.voice is None or not known else np.max(known @ unit(each.voice))

    return [each for each in speech if likeness(each) < _SAME_VOICE]


def is_phrase_speaker(clip: Clip) -> bool:
    """Among speakers with no label, those who state an accent differ from those who do not."""
    return bool(clip.words and clip.accent and not clip.speaker)
