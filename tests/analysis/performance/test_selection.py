import numpy as np
import pandas as pd
import pytest

from analysis.performance.selection import Criterion, on_front, select

ACCURACY = Criterion("accuracy", "accuracy")
OBJECTIVES = [ACCURACY, Criterion("diversity", "diversity")]


def trials(**changes):
    columns = {
        "trial": range(5),
        "accuracy": [0.90, 0.95, 0.94, 0.94, 0.935],
        "diversity": [0.9, 0.1, 0.3, 0.2, 0.25],
        "score_error": 0.02,
        "cip_stability": [0.99, 0.7, 0.8, 0.98, 0.8],
        "rank_share": [0.1, 0.1, 0.1, 0.9, 0.1],
        "prototypes_per_class": [1, 1, 3, 1, 2],
    }
    return pd.DataFrame(columns | changes)


def dominates(winner, loser):
    return winner != loser and all(first >= second for first, second in zip(winner, loser, strict=True))


@pytest.mark.parametrize("n_objectives", [1, 2, 3])
def test_front_equals_brute_force(n_objectives):
    for seed in range(30):
        points = np.random.default_rng(seed).integers(0, 5, (20, n_objectives)).tolist()  # many ties
        expected = [not any(dominates(rival, point) for rival in points) for point in points]
        assert on_front(np.array(points, float)).tolist() == expected


def test_a_point_with_an_undefined_objective_is_off_the_front():
    assert on_front(np.array([[np.nan, 9], [0, 0]])).tolist() == [False, True]


def test_the_close_set_and_the_front_are_ordered_by_score():
    chosen = select(trials(), OBJECTIVES, None, 100)
    assert chosen.best == 1
    assert chosen.close == (1, 2, 3, 4)
    assert chosen.front == (1, 2, 0)


def test_the_stablest_informative_close_trial_is_recommended():
    # 0 is not close, 3 is near the identity, and 2 has more prototypes.
    assert select(trials(), OBJECTIVES, None, 100).recommended == 4


@pytest.mark.parametrize("changes", [{"cip_stability": np.nan}, {"rank_share": 0.8}])
def test_without_an_informative_cip_the_most_diverse_close_trial_is_recommended(changes):
    assert select(trials(**changes), OBJECTIVES, None, 100).recommended == 2


def test_the_recommended_and_the_best_trial_are_explained_first():
    assert select(trials(), OBJECTIVES, None, 100).to_explain(4) == (4, 1, 2, 0)


def test_the_close_set_is_at_least_one_row_wide():
    assert select(trials(score_error=0.0), OBJECTIVES, None, 100).close == (1, 2, 3)


def test_a_given_epsilon_sets_the_width():
    assert select(trials(), OBJECTIVES, 0.05, 100).close == (1, 2, 3, 4, 0)


def test_a_criterion_can_prefer_lower_values():
    lower_is_better = Criterion("davies_bouldin", "Davies-Bouldin index", higher_is_better=False)
    chosen = select(trials(davies_bouldin=[1.0, 3, 4, 2, np.nan]), [ACCURACY, lower_is_better], None, 100)
    assert chosen.front == (1, 3, 0)
