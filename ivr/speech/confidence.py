"""The formula that makes one confidence of a claim's evidence.

It is written once for both libraries: numpy runs it, and PyTorch trains its weights.
"""

from collections.abc import Mapping, Sequence
from math import log, sqrt
from types import ModuleType
from typing import Any

import numpy as np

from ivr.answers.grammar import ANY_WORD
from ivr.speech.evidence import Evidence

Arrays = Mapping[str, Any]

# A claim must pass each test that applies to it. A test is a weighted sum of these terms.
TERMS = {
    "value": ("rivals", "best", "subwords", "filler", "phones", "letters", "talk", "one"),
    "names": ("worst_name", "all_names", "best", "subwords", "filler", "phones", "names", "one"),
    "whole": ("longer", "talk", "open", "open_talk", "stray", "one"),
    "sounds": ("filler", "subwords", "open", "one"),
}
# Whether the likeliest value was plainly said is a weighted sum of these.
CLARITY_TERMS = (
    "rivals",
    "subwords",
    "filler",
    "longer",
    "phones",
    "letters",
    "any_word",
    "noise",
    "one",
)
_ETA = -0.5  # Negative, so that the worst phone counts most.
_LOWEST, _HIGHEST = -40.0, 10.0  # Ratios beyond these say no more.
_DECISIVE = 100.0  # Added to a test that does not apply, and taken from a claim that is ruled out.


def as_arrays(evidence: Sequence[Evidence]) -> dict[str, Any]:
    """A row for each claim, with its phones padded to one length."""
    shape = len(evidence), max(1, *(len(each.phones) for each in evidence))
    phones, scores, shares = np.zeros(shape, np.int64), np.full(shape, _LOWEST), np.zeros(shape)
    for row, each in enumerate(evidence):
        count = len(each.phones)
        phones[row, :count] = [phone.phone for phone in each.phones]
        scores[row, :count] = [phone.score for phone in each.phones]
        shares[row, : count or 1] = 1 / (count or 1)
    terms = [_terms(each) for each in evidence]
    columns = np.array([list(row.values()) for row in terms]).clip(_LOWEST, _HIGHEST).T
    return dict(
        zip(terms[0], columns, strict=True),
        phone_indices=phones,
        phone_scores=scores,
        phone_shares=shares,
    )


def _terms(evidence: Evidence) -> dict[str, float]:
    phones, names = len(evidence.phones) or 1, evidence.against_dictionary
    amid_talk = max(evidence.nearest_clauses) > 1 and 1 not in evidence.nearest_clauses
    return {
        "rivals": evidence.against_rivals,
        "best": min(evidence.against_best, 0),
        "longer": evidence.against_longer,
        "filler": evidence.against_filler / sqrt(phones),
        "worst_name": min(names, default=0),
        "all_names": sum(names) / sqrt(len(names) or 1),
        "names": log(len(names) or 1),
        # An impostor is less likely to hit on the blurred one of many phones, or of 26 letters.
        "phones": log(phones / 8),
        "letters": any(len(phone.word) == 1 and phone.word.isupper() for phone in evidence.phones),
        "any_word": any(phone.word == ANY_WORD for phone in evidence.phones),
        "talk": amid_talk,
        "stray": 1
        in evidence.nearest_clauses,  # One word alone is often a misheard part of the value.
        "open": bool(names),
        "open_talk": bool(names) and amid_talk,
        "only_names": not evidence.has_symbols,
        "ruled_out": evidence.ruled_out,
        "one": 1.0,
    }


def combine(xp: ModuleType, weights: Arrays, arrays: Arrays) -> Any:
    """The confidence before calibration. `xp` is numpy or torch."""
    return soft_minimum(xp, weights, with_subwords(xp, weights, arrays))


def soft_minimum(xp: ModuleType, weights: Arrays, terms: Arrays) -> Any:
    """A soft minimum of the test scores (Lee, equation 11)."""
    waived = {"value": terms["only_names"], "names": 1 - terms["open"]}
    first, *others = (
        -(weights[test] @ xp.stack([terms[name] for name in names]))
        - _DECISIVE * waived.get(test, 0)
        for test, names in TERMS.items()
    )
    for other in others:
        first = xp.logaddexp(first, other)
    return -first - _DECISIVE * terms["ruled_out"]


def squash(combined: Any) -> Any:
    """Far from the threshold, further evidence tells less than it claims."""
    return np.arcsinh(combined / 10)


def clarity_terms(weights: Arrays, arrays: Arrays, headroom_db: Sequence[float]) -> Any:
    """[claim, term]"""
    terms = {
        **with_subwords(np, weights, arrays),
        "noise": (36 - np.array(headroom_db)).clip(0, 12) / 6,
    }
    return np.array([terms[name] for name in CLARITY_TERMS]).T


def with_subwords(xp: ModuleType, weights: Arrays, arrays: Arrays) -> Arrays:
    """Adds Lee's equation 9, with a trained log-weight for each phone."""
    weighted = xp.exp(weights["phones"][arrays["phone_indices"]] + _ETA * arrays["phone_scores"])
    return {**arrays, "subwords": xp.log((weighted * arrays["phone_shares"]).sum(1)) / _ETA}
