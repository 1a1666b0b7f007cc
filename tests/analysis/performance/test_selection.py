import numpy as np
import pandas as pd
import pytest

from analysis.performance.selection import Criterion, on_front, rivals_by_maps, select

ACCURACY = Criterion("accuracy", "accuracy")
OBJECTIVES = [ACCURACY, Criterion("diversity", "diversity")]


def trials(**changes):
    columns = {
        "trial": range(5),
        "accuracy": [0.90, 0.95, 0.94, 0.94, 0.935],
        "diversity": [0.9, 0.1, 0.3, 0.2, 0.25],
        "error_over_splits": 0.02,
        "complexity": 40,
        "effective_rank": 3.0,
        "rank_share": 0.3,
        "prototypes_per_class": [1, 4, 3, 3, 2],
    }
    return pd.DataFrame(columns | changes)


def test_a_close_trial_whose_maps_recur_is_recommended_before_a_simpler_one():
    table = trials(map_halves=[0.9, 0.75, 0.5, 0.69, 0.5])
    assert select(table, OBJECTIVES, 0.02, 100).recommended == 1
    assert rivals_by_maps(table, "accuracy") == (1, 0)


def test_fewer_components_go_before_fewer_prototypes():
    assert select(trials(components=[16, 256, 64, 128, 128]), OBJECTIVES, 0.02, 100).recommended == 2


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


def recommended(objectives=OBJECTIVES, **changes):
    return select(trials(**changes), objectives, None, 100).recommended


def test_the_close_trial_with_the_fewest_prototypes_is_recommended_even_if_it_is_beaten():
    assert recommended() == 4  # 0 is not close, and 2 beats 4 in both objectives


def test_a_less_simple_trial_that_outdoes_the_recommended_one_is_named():
    assert select(trials(), OBJECTIVES, None, 100).outdone_by == 2
    assert select(trials(diversity=[0.9, 0.1, 0.3, 0.2, 0.4]), OBJECTIVES, None, 100).outdone_by is None


def test_the_family_counts_before_the_number_of_prototypes():
    assert recommended(complexity=[40, 40, 70, 70, 70]) == 1


def test_a_model_without_prototypes_is_ranked_by_its_family():
    without = {"prototypes_per_class": [1, 4, np.nan, 3, 2], "diversity": [0.9, 0.1, np.nan, 0.2, 0.25]}
    assert recommended(complexity=[40, 40, 10, 40, 40], **without) == 2
    assert recommended(complexity=[40, 40, 90, 40, 40], **without) == 4


def test_of_equally_simple_trials_the_best_is_recommended():
    assert recommended(prototypes_per_class=1) == 1


def test_equal_scores_go_to_the_further_objective():
    assert recommended(prototypes_per_class=[1, 2, 1, 1, 2], diversity=[0, 0, 0.2, 0.3, 0]) == 3


@pytest.mark.parametrize(
    "matrix", [{"effective_rank": [3, 1.0, 3, 3, 3]}, {"rank_share": [0.3, 0.9, 0.3, 0.3, 0.3]}], ids=str
)
class TestAMatrixThatRanksNoFeatures:
    def test_gives_way_to_a_trial_that_it_does_not_beat_in_everything(self, matrix):
        assert recommended(prototypes_per_class=1, **matrix) == 2

    def test_loses_a_tie(self, matrix):
        tied = {"accuracy": [0.9, 0.95, 0.95, 0.9, 0.9], "diversity": [0, 0.5, 0.1, 0, 0]}
        assert recommended(prototypes_per_class=1, **tied, **matrix) == 2

    def test_is_recommended_if_it_beats_the_others_in_everything(self, matrix):
        assert recommended(prototypes_per_class=1, diversity=[0, 0.5, 0.1, 0.1, 0.1], **matrix) == 1


def test_a_matrix_near_the_identity_comes_before_a_collapsed_one():
    matrices = {"effective_rank": [1.0, 1, 1, 1, 9], "rank_share": [0.1, 0.1, 0.1, 0.1, 0.9]}
    assert recommended(prototypes_per_class=1, diversity=[0, 0.1, 0.1, 0.1, 0.2], **matrices) == 4


def test_no_equally_simple_trial_beats_the_recommended_one_in_every_objective():
    for seed in range(40):
        rng = np.random.default_rng(seed)
        table = trials(
            accuracy=0.9 + rng.integers(0, 4, 5) / 100,
            diversity=rng.integers(0, 4, 5) / 10,
            effective_rank=rng.choice([1.0, 3.0], 5),
            prototypes_per_class=rng.integers(1, 3, 5),
        )
        chosen = table.iloc[select(table, OBJECTIVES, None, 100).recommended]
        peers = table[table["prototypes_per_class"] == chosen["prototypes_per_class"]]
        assert not ((peers["accuracy"] > chosen["accuracy"]) & (peers["diversity"] > chosen["diversity"])).any()


def test_the_order_in_which_trials_ended_does_not_matter():
    tied = trials(accuracy=0.9, diversity=0.1, prototypes_per_class=1)
    assert select(tied.iloc[::-1], OBJECTIVES, None, 100).recommended == 0


def test_the_most_diverse_trial_is_close_and_on_the_front():
    assert select(trials(), OBJECTIVES, None, 100).most_diverse == 2
    assert select(trials(), [ACCURACY], None, 100).most_diverse == 1


def test_without_prototypes_no_trial_is_the_most_diverse():
    assert select(trials(diversity=np.nan), [ACCURACY], None, 100).most_diverse is None


def test_the_recommended_and_the_best_trial_are_explained_first():
    assert select(trials(), OBJECTIVES, None, 100).to_explain(4) == (4, 1, 2, 0)


def test_the_close_set_is_at_least_one_row_wide():
    assert select(trials(error_over_splits=0.0), OBJECTIVES, None, 100).close == (1, 2, 3)


def test_a_given_epsilon_sets_the_width():
    assert select(trials(), OBJECTIVES, 0.05, 100).close == (1, 2, 3, 4, 0)


def test_a_criterion_can_prefer_lower_values():
    lower_is_better = Criterion("davies_bouldin", "Davies-Bouldin index", higher_is_better=False)
    chosen = select(trials(davies_bouldin=[1.0, 3, 4, 2, np.nan]), [ACCURACY, lower_is_better], None, 100)
    assert chosen.front == (1, 3, 0)
