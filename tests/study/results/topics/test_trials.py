import pytest

import study
from tests.helpers.studies import planted, run_here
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
