import numpy as np
import pytest
from scipy import stats

from analysis.performance.diversity_cost import VARIANCE_FACTOR, Cost, CostVerdict, paired_cost
from analysis.performance.score_intervals import ScoredRows

LABELS = np.arange(2000) % 2
CORRECT = (np.random.default_rng(0).random(2000) < 0.8).astype(float)
WORSE = CORRECT * (np.random.default_rng(1).random(2000) < 0.9)


def cost_among(people):
    return paired_cost(ScoredRows(LABELS, people, balanced=False), CORRECT, WORSE)


def test_the_interval_is_a_widened_paired_t_interval():
    found = cost_among(np.arange(2000))
    low, high = stats.ttest_rel(CORRECT, WORSE).confidence_interval()
    assert found.cost == pytest.approx((low + high) / 2)
    assert found.high - found.low == pytest.approx(np.sqrt(VARIANCE_FACTOR) * (high - low), rel=0.01)


def test_copies_of_a_persons_row_narrow_nothing():
    copies = ScoredRows(LABELS.repeat(3), np.arange(2000).repeat(3), balanced=False)
    assert paired_cost(copies, CORRECT.repeat(3), WORSE.repeat(3)).high == pytest.approx(
        cost_among(np.arange(2000)).high
    )


def test_agreement_on_a_few_people_of_a_rare_class_shows_nothing_about_balanced_accuracy():
    rows = ScoredRows((np.arange(2000) < 10).astype(int), np.arange(2000), balanced=True)
    assert paired_cost(rows, CORRECT, CORRECT).verdict is CostVerdict.UNKNOWN


@pytest.mark.parametrize(
    ("low", "high", "verdict"),
    [(-0.05, 0.015, "nearly free"), (0.005, 0.015, "nearly free"), (0.005, 0.03, "costs"), (-0.01, 0.03, "unknown")],
)
def test_the_verdict_follows_from_the_ends_of_the_interval(low, high, verdict):
    assert Cost((low + high) / 2, low, high).verdict == verdict
