import numpy as np
import pytest
from scipy.stats import spearmanr


def test_two_models_that_use_different_columns_have_different_strategies(two_strategies):
    finding = two_strategies.findings["strategies"]
    assert finding.differ
    assert {finding.first_features[0], finding.second_features[0]} in ({"x0", "x1"}, {"x0", "x2"})


def test_the_moved_importance_is_half_the_distance_between_the_two_profiles(two_strategies):
    shares = two_strategies.strategies.query("profile == 'shap_cost'")
    distance = (shares["first"] - shares["second"]).abs().sum()
    assert two_strategies.findings["strategies"].moved == pytest.approx(distance / 2)


def test_the_fits_of_one_trial_have_one_strategy(two_strategies):
    assert not two_strategies.at(0).findings["strategies"].differ


def test_trials_that_use_the_same_markers_have_one_strategy(three_markers):
    assert three_markers.summary["claims"]["different_strategies"]["answer"] == "no"


def test_no_claim_is_answered_on_noise(noise):
    assert [claim["answer"] for claim in noise.summary["claims"].values()] == [None] * 3
    assert not {"strategies", "stand_in"} & noise.findings.keys()


@pytest.mark.parametrize("kind", ["cip", "relevance"])
def test_standing_in_is_the_mean_spearman_within_the_confirmed_fits(three_markers, kind):
    confirmed = three_markers.profiles.query("purpose == 'confirm'")
    by_kind = confirmed.pivot(index=["fold", "feature"], columns="profile", values="value")
    by_fit = [spearmanr(fit[kind], fit["shap_cost"]).statistic for _, fit in by_kind.groupby("fold")]

    claim = three_markers.summary["claims"][f"{kind}_stands_in"]
    assert claim["shap_cost"]["spearman"] == pytest.approx(np.mean(by_fit))
