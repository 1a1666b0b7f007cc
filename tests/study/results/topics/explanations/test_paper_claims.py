import numpy as np
import pytest
from scipy.stats import spearmanr

from study.results.topics.base import Reason
from tests.helpers.studies import FIXED, planted, run_here


def test_two_models_that_use_different_columns_have_different_strategies(two_strategies):
    finding = two_strategies.findings["strategies"]
    assert finding.differ
    favoured = dict(zip(finding.trials, [finding.first_features, finding.second_features], strict=True))
    assert favoured[0] == ("x0",)
    assert set(favoured[1]) == {"x1", "x2"}


def test_the_moved_importance_is_half_the_distance_between_the_two_profiles(two_strategies):
    shares = two_strategies.strategies.query("profile == 'shap_cost'")
    distance = (shares["first"] - shares["second"]).abs().sum()
    assert two_strategies.findings["strategies"].moved_between_fits == pytest.approx(distance / 2)


def test_the_importance_between_trials_is_that_of_their_mean_shares(two_strategies):
    costs = two_strategies.profiles.query("purpose == 'search' and profile == 'shap_cost'")
    share = costs["value"] / costs.groupby(["trial", "fold"])["value"].transform("sum")
    by_trial = share.groupby([costs["trial"], costs["feature"]]).mean()
    distance = (by_trial[0] - by_trial[1]).abs().sum()
    assert two_strategies.findings["strategies"].moved_between_trials == pytest.approx(distance / 2)


def test_one_trial_alone_gives_no_answer(two_strategies):
    claim = two_strategies.at(0).summary["claims"]["different_strategies"]
    assert (claim["answer"], claim["reason"]) == (None, Reason.ONE_GMLVQ_TRIAL)


def test_a_study_without_gmlvq_answers_neither_claim(tmp_path):
    space = {"prototypes_per_class": [1, 2], "volume_scale": 0}
    results = run_here(tmp_path, data=planted(3, 1.5, 90), target="y", model="glvq", space=space, epsilon=0.5)
    assert [claim["reason"] for claim in results.summary["claims"].values()] == [Reason.NO_GMLVQ] * 3


def test_trials_that_use_the_same_markers_have_one_strategy(tmp_path):
    space = {**FIXED, "logdet_weight": [0.1, 0.3]}
    table = planted(3, 1.5)[["x0", "x1", "x2", "x3", "y"]]
    results = run_here(tmp_path, data=table, target="y", search="grid", space=space, epsilon=0.1)
    assert results.summary["claims"]["different_strategies"]["answer"] == "no"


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
