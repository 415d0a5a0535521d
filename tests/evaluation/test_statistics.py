import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import binomtest

from ivr.dialogue.definition import Policy
from ivr.dialogue.policies import PASSED, WRONG, Mark, TryResult, decide
from ivr.training.evaluation.layout import percent
from ivr.training.evaluation.statistics import Curve, rate
from ivr.training.evaluation.whole_calls import Chances, call_chances

SCORES = st.lists(st.integers(-5, 5).map(float), min_size=1, max_size=30)


@pytest.mark.parametrize("count", [0, 7, 200])
def test_independent_trials_get_the_exact_binomial_interval(count):
    found = rate([n < count for n in range(200)], [str(n) for n in range(200)])
    exact = binomtest(count, 200).proportion_ci()
    assert (found.low, found.high) == pytest.approx((exact.low, exact.high), abs=5e-4)


def test_repeating_each_trial_does_not_narrow_the_interval():
    events, speakers = [n < 5 for n in range(50)], [str(n) for n in range(50)]
    once, tenfold = rate(events, speakers), rate(events * 10, speakers * 10)
    assert (tenfold.count, tenfold.total) == (50, 500)
    assert (tenfold.low, tenfold.high) == pytest.approx((once.low, once.high), abs=0.01)


def test_intervals_cover_the_truth_when_a_few_speakers_make_most_errors():
    random = np.random.default_rng(0)
    speakers = [str(n) for n in range(60) for _ in range(20)]
    covered = naive = 0
    for _ in range(200):
        events = (random.random(1200) < random.beta(0.5, 4.5, 60).repeat(20)).tolist()
        found, exact = rate(events, speakers), rate(events, list(map(str, range(1200))))
        covered += found.low <= 0.1 <= found.high
        naive += exact.low <= 0.1 <= exact.high
    assert covered >= 184
    assert naive < 160


@given(st.lists(st.tuples(st.booleans(), st.sampled_from("abc")), min_size=1, max_size=40))
def test_an_interval_holds_its_rate(trials):
    found = rate(*zip(*trials, strict=True))
    assert 0 <= found.low <= found.value <= found.high <= 1


def test_equal_error_rate():
    random = np.random.default_rng(0)
    curve = Curve.of(random.normal(2, 1, 20_000), random.normal(0, 1, 20_000))
    assert curve.equal_error_rate == pytest.approx(0.1587, abs=0.005)
    assert Curve.of([2, 3], [0, 1]).equal_error_rate == 0
    assert Curve.of([1, 1], [1, 1, 1]).equal_error_rate == 0.5
    assert Curve.of([-np.inf, 5], [0, 0]).equal_error_rate == 0.5


@given(SCORES, SCORES, st.floats(0, 1))
def test_the_threshold_is_the_lowest_that_keeps_to_a_false_accept_rate(true, false, allowed):
    threshold = Curve.of(true, false).threshold_for(allowed)
    for candidate in {*true, *false, threshold}:
        keeps = sum(score >= candidate for score in false) / len(false) <= allowed
        assert keeps == (candidate >= threshold)


def test_whole_calls_agree_with_calls_played_under_the_default_policy():
    random = np.random.default_rng(0)
    answers = [Chances(0.6, 0.05), Chances(0.7, 0.1), Chances(0.3, 0.2)]
    endings = []
    for _ in range(10_000):
        marks = []
        while (ending := decide(Policy(), [None] * 3, marks)) is None:
            answer = answers[len(marks)]
            clear = [draw for draw in random.random(3) if draw < answer.accept + answer.reject]
            marks += [
                Mark(TryResult.CLEAR, clear[0] < answer.accept)
                if clear
                else Mark(TryResult.UNCLEAR)
            ]
        endings.append(ending)
    call = call_chances(answers)
    assert call.accept == pytest.approx(endings.count(PASSED) / 10_000, abs=0.015)
    assert call.reject == pytest.approx(endings.count(WRONG) / 10_000, abs=0.015)


def test_rounding_hides_no_rare_event():
    shown = [percent(share) for share in (0, 3e-8, 0.00049, 0.0351, 0.99999, 1)]
    assert shown == ["0%", "3e-06%", "0.049%", "3.5%", "over 99.9%", "100%"]
