import pytest

import study
from tests.helpers.studies import FIXED, planted, run_here
from tests.study.results.helpers import THREE_TRIALS

AXES = ["accuracy", "cip_stability"]


def undominated(trials):
    """The numbers of the trials that no other beats on `AXES`, by brute force."""
    points = trials[AXES]
    return {
        number
        for number, point in points.iterrows()
        if not ((points >= point).all(axis=1) & (points > point).any(axis=1)).any()
    }


def test_a_front_can_be_of_objectives_that_were_not_searched(three_markers):
    assert set(three_markers.front(*AXES)["trial"]) == undominated(three_markers.trials)


def test_a_search_for_stability_has_it_on_its_front(tmp_path):
    results = run_here(tmp_path, data=planted(3, 1.5), objectives=AXES, stop_after=3, **THREE_TRIALS)
    assert set(results.pareto["trial"]) == undominated(results.trials)


def test_the_stablest_trial_is_that_with_the_stablest_informative_cip(three_markers):
    trials = three_markers.trials
    stablest = three_markers.findings["costs"].stablest
    assert stablest.value == trials.query("rank_share <= 0.75")["cip_stability"].max()
    assert stablest.cost == pytest.approx(trials["accuracy"].max() - trials["accuracy"][stablest.trial])


def test_a_front_of_what_no_trial_has_is_refused(three_markers):
    with pytest.raises(study.StudyError, match="no trial of this study has fairness_gap"):
        three_markers.front("accuracy", "fairness_gap")


def test_a_front_of_an_unknown_axis_is_refused(three_markers):
    with pytest.raises(study.StudyError, match="Did you mean 'accuracy'"):
        three_markers.front("acuracy")


def test_the_simplest_close_trial_is_recommended_and_the_most_diverse_is_named_beside_it(two_strategies):
    trials = two_strategies.trials
    assert trials.query("recommended")["prototypes_per_class"].tolist() == [1]
    assert trials.query("most_diverse")["prototypes_per_class"].tolist() == [4]
    assert two_strategies.summary["most_diverse"]["trial"] == 1
    assert two_strategies.findings["search"].outdone_by.trial == 1


def test_the_most_diverse_trial_follows_epsilon(tmp_path):
    space = {**FIXED, "prototypes_per_class": [1, 5]}
    fields = {"data": planted(2, 1, 90), "target": "y", "search": "grid", "space": space, "epsilon": 0.5}
    results = run_here(tmp_path, stop_after=2, **fields)
    assert results.summary["best"]["trial"] == 0
    assert results.summary["most_diverse"]["trial"] == 1
    assert results.at(0).summary["most_diverse"]["trial"] == 0
