"""The rule by which a trial is stopped, on figures small enough to check by hand."""

import numpy as np
import pytest

from analysis.performance.stopping import Bar, stopping_points


def bar_of(*gains, is_as_simple=None):
    """Rivals with errors of 0.02 in the score and 0.1 in a second objective, on splits that are all as easy."""
    is_as_simple = np.array(is_as_simple or [True] * len(gains))
    return Bar(np.array(gains), np.tile([0.02, 0.1], (len(gains), 1)), np.zeros((15, 2)), is_as_simple)


@pytest.mark.parametrize(("n_splits", "points"), [(2, []), (3, []), (4, [2]), (6, [2, 3, 4]), (15, [*range(2, 11)])])
def test_a_stop_rests_on_two_splits_and_saves_a_third_and_at_least_two(n_splits, points):
    assert list(stopping_points(n_splits)) == points


@pytest.mark.parametrize(
    ("estimate", "rival"),
    [
        ([0.70, 0.1], 0),  # beaten by both, of which the first scores higher
        ([0.70, 0.6], 1),
        ([0.809, 0.649], 1),  # ahead of the second, by under half its errors
        ([0.811, 0.6], None),  # between the two, on the front
        ([0.50, 0.651], None),  # at the far end of the front
        ([0.901, 0.0], None),  # the best, however narrowly
        ([0.90, 0.2], 0),
    ],
)
def test_a_trial_goes_on_if_it_promises_to_be_the_best_or_to_move_the_front(estimate, rival):
    assert bar_of([0.9, 0.2], [0.8, 0.6]).stopped_by(np.array(estimate)) == rival


@pytest.mark.parametrize(("score", "rival"), [(0.881, None), (0.879, 0)])
def test_a_less_simple_rival_stops_only_a_trial_that_is_not_close(score, rival):
    assert bar_of([0.9, 0.5], is_as_simple=[False]).stopped_by(np.array([score, 0.1])) == rival


def test_an_objective_that_the_trial_lacks_does_not_keep_it_going():
    assert bar_of([0.9, np.nan]).stopped_by(np.array([0.8, np.nan])) == 0


def test_an_objective_that_only_the_rival_lacks_keeps_it_going():
    assert bar_of([0.9, np.nan]).stopped_by(np.array([0.8, 0.1])) is None


def test_a_trial_without_a_score_is_not_stopped():
    assert bar_of([0.9, 0.5]).stopped_by(np.array([np.nan, 0.1])) is None


def set_by(by_split):
    return Bar.set_by(by_split.mean(axis=1), by_split, np.ones(len(by_split), bool), folds=5, n_rows=100)


def test_the_estimate_is_exact_where_splits_are_as_hard_for_every_trial():
    ease = np.array([-0.1, -0.06, 0.0, 0.06, 0.1])[:, None]
    bar = set_by(np.stack([0.8 + ease, 0.6 + ease]))
    assert bar.estimate((0.75 + ease)[:2]) == pytest.approx([0.75])


def test_the_errors_are_corrected_ones_and_the_scores_is_at_least_a_row():
    by_split = np.column_stack([np.ones(5), [0.8, 0.9, 1.0, 0.9, 0.9]])[None]
    assert set_by(by_split).errors[0] == pytest.approx([0.01, np.sqrt((1 / 5 + 1 / 4) * 0.005)])


def test_an_objective_that_no_fit_has_stays_undefined():
    by_split = np.column_stack([np.full(5, 0.9), np.full(5, np.nan)])[None]
    np.testing.assert_allclose(set_by(by_split).estimate(by_split[0, :2]), [0.9, np.nan])
