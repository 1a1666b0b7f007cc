"""A small version of the error rates of the clinical measures."""

import numpy as np
import pytest

from benchmarks.error_rates import probability_scores
from benchmarks.error_rates.clinical import CASES, case_lines

pytestmark = pytest.mark.slow


def test_the_known_answer_is_met():
    lines = {line.claim: line for line in case_lines(CASES[0], range(25))}
    assert abs(lines["AUC less its truth"].mean) < 0.015
    assert lines["true calibration slope"].meets_target
    assert lines["true Brier score"].mean < 0.11
    assert lines["true net benefit"].meets_target
    assert 0.92 <= np.mean([line.mean for name, line in lines.items() if name.startswith("interval")]) <= 0.99


def test_the_intervals_of_a_search_for_auc_or_likelihood_hold():
    lines = list(probability_scores.setting_lines(probability_scores.SETTINGS[0], range(15)))
    assert len(lines) == 6
    assert np.mean([line.mean for line in lines]) >= 0.9
