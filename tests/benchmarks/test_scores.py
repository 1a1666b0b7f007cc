"""A small version of the error rates of scores."""

import numpy as np
import pytest

from benchmarks.error_rates import yardsticks
from benchmarks.error_rates.designs import THREE_REAL, Design, leading
from benchmarks.error_rates.scores import chance_line, coverage_lines, luck_lines
from benchmarks.error_rates.searches import FOUR_TRIALS, Setting, run_search

pytestmark = pytest.mark.slow


def searched(design, n_tables):
    setting = Setting(design, trials=FOUR_TRIALS[:2])
    return setting, [run_search(setting, seed) for seed in range(n_tables)]


def test_intervals_hold_the_true_score_where_people_have_several_rows():
    setting, searches = searched(Design("grouped", 60, THREE_REAL, max_rows=8), n_tables=60)
    printed = [line for line in coverage_lines(setting, searches) if line.low is not None]
    assert len(printed) == 4
    assert 0.92 <= np.mean([line.mean for line in printed]) <= 0.98
    assert chance_line(setting, searches).mean > 0.7


def test_noise_is_seldom_shown_to_beat_chance():
    assert chance_line(*searched(Design("noise", 60, leading()), n_tables=60)).meets_target


def test_the_correction_takes_the_luck_out_of_the_best_score_on_noise():
    setting = Setting(Design("noise", 60, leading()))
    raw, corrected = luck_lines(setting, [run_search(setting, seed) for seed in range(60)])
    assert raw.mean - corrected.mean > 0.02
    assert corrected.mean == pytest.approx(0.5, abs=3 * corrected.error)


def test_the_intervals_of_the_yardsticks_hold_their_true_scores():
    lines = list(yardsticks.design_lines(Design("small", 60, THREE_REAL), range(10)))
    assert len(lines) == 3
    assert np.mean([line.mean for line in lines]) >= 0.9
