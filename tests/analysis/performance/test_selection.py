import numpy as np
import pandas as pd
import pytest

from analysis.performance.selection import on_front, select


@pytest.mark.parametrize("objectives", [1, 2, 3])
def test_front_equals_brute_force(objectives):
    for seed in range(30):
        points = np.random.default_rng(seed).integers(0, 5, (20, objectives)).tolist()  # many ties
        brute = [not any(q != p and all(a >= b for a, b in zip(q, p, strict=True)) for q in points) for p in points]
        assert on_front(np.array(points, float)).tolist() == brute
    assert on_front(np.array([[np.nan, 9], [0, 0]])).tolist() == [False, True]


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


def test_selection_rules():
    objectives = ["accuracy", "diversity"]
    chosen = select(trials(), objectives, None, 100)
    assert (chosen.best, chosen.close, chosen.front) == (1, (1, 2, 3, 4), (1, 2, 0))
    assert chosen.recommended == 4  # 0 is not close, 3 is near the identity, and 2 has more prototypes
    assert chosen.to_explain(4) == (4, 1, 2, 0)
    assert select(trials(score_error=0.0), objectives, None, 100).close == (1, 2, 3)
    assert select(trials(), objectives, 0.05, 100).recommended == 0
    for hopeless in ({"cip_stability": np.nan}, {"rank_share": 0.8}):
        assert select(trials(**hopeless), objectives, None, 100).recommended == 2


def test_a_lower_davies_bouldin_index_is_the_better_one():
    chosen = select(trials(davies_bouldin=[1.0, 3, 4, 2, np.nan]), ["accuracy", "davies_bouldin"], None, 100)
    assert chosen.front == (1, 3, 0)
