"""A small version of the error rates of the clinical measures."""

import numpy as np
import pytest

from benchmarks.error_rates.clinical import CASES, case_lines

pytestmark = pytest.mark.slow


def test_the_known_answer_is_met():
    lines = {line.claim: line for line in case_lines(CASES[0], range(25))}
    assert abs(lines["AUC less its truth"].mean) < 0.015
    assert lines["true calibration slope"].meets_target
    assert lines["true Brier score"].mean < 0.11
    assert lines["true net benefit"].meets_target
    assert 0.92 <= np.mean([line.mean for name, line in lines.items() if name.startswith("interval")]) <= 0.99
