import numpy as np

from ivr.speech.confidence import as_arrays, combine
from ivr.speech.evidence import AlignedPhone, Evidence
from ivr.training.balance import balance
from ivr.training.gpd import starting_weights


def claims(count, longer, words):
    phones = [AlignedPhone("six", 0, 0, 1, 3.0)] * 8
    ratios = np.random.default_rng(0).normal(longer, 1, count)
    return [
        Evidence(against_longer=ratio, phones=phones, nearest_clauses=(words, 0), ruled_out=False)
        for ratio in ratios
    ]


def test_wrong_claims_amid_talk_do_not_cost_plain_answers():
    plain, true, parts = claims(200, 4, 0), claims(200, 9, 5), claims(1000, 2, 5)
    arrays, sets = as_arrays(plain + true + parts), np.repeat([0, 1, 2], [200, 200, 1000])
    weights = balance(starting_weights(), arrays, [(sets < 2, 1.0)], [(sets == 2, 0.002)])
    accepted = combine(np, weights, arrays) >= 0
    assert accepted[sets == 2].mean() <= 0.003
    assert accepted[sets < 2].mean() > 0.97
