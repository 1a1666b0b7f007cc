"""The built-in rivals against scikit-learn's own answers, and their fast Shapley values against brute force."""

from dataclasses import replace

import numpy as np
import pytest
from sklearn.cross_decomposition import PLSRegression
from sklearn.ensemble import HistGradientBoostingClassifier, RandomForestClassifier
from sklearn.linear_model import LogisticRegression

from tests.helpers.problems import blobs, fit, rare_class, wine
from tests.trainables.core.test_model import shapley_by_definition
from trainables.adapters.family import RIVALS

pytestmark = pytest.mark.slow

every_rival = pytest.mark.parametrize("family", [family.name for family in RIVALS])
two_and_three_classes = pytest.mark.parametrize("problem", [blobs(80, 4), wine(4)], ids=["two", "three"])
FEW_TREES = {"n_estimators": 10, "min_samples_leaf": 3}


@two_and_three_classes
@pytest.mark.parametrize("class_weight", [None, "balanced"])
@pytest.mark.parametrize(
    ("family", "params", "reference"),
    [
        ("logistic", {"C": 0.3}, LogisticRegression(C=0.3)),
        ("logistic", {"l1_ratio": 0.5}, LogisticRegression(l1_ratio=0.5, solver="saga", tol=1e-3, max_iter=2000)),
        ("forest", FEW_TREES, RandomForestClassifier(**FEW_TREES)),
        ("boosting", FEW_TREES, HistGradientBoostingClassifier(max_iter=10, min_samples_leaf=3)),
    ],
)
def test_its_probabilities_are_those_of_scikit_learn(problem, class_weight, family, params, reference):
    model = fit(problem, family, class_weight=class_weight, **params).model
    reference.set_params(class_weight=class_weight, random_state=problem.seed).fit(problem.rows, problem.labels)
    rows = np.vstack([problem.rows, np.random.default_rng(0).normal(size=(200, 4))])
    np.testing.assert_allclose(model.probabilities(rows), reference.predict_proba(rows), atol=1e-6)


@two_and_three_classes
def test_plsda_scores_are_the_regression_on_indicators(problem):
    indicators = np.eye(problem.labels.max() + 1)[problem.labels]
    expected = PLSRegression(2, scale=False).fit(problem.rows, indicators).predict(problem.rows)
    scores = fit(problem, "plsda", n_components=2).model.scores(problem.rows)
    np.testing.assert_allclose(scores / indicators.shape[1], expected, atol=1e-6)


def test_a_weight_in_plsda_counts_as_copies_of_a_row():
    problem = wine(5)
    copies = 1 + np.arange(len(problem.labels)) % 3
    weighted = fit(replace(problem, weights=copies.astype(float)), "plsda").model
    copied = fit(replace(problem, rows=problem.rows.repeat(copies, 0), labels=problem.labels.repeat(copies)), "plsda")
    np.testing.assert_allclose(weighted.scores(problem.rows), copied.model.scores(problem.rows), atol=1e-6)


def test_plsda_takes_no_more_components_than_the_rows_have_directions():
    problem = blobs(40, 2)
    twice = replace(problem, rows=np.hstack([problem.rows, problem.rows]))
    many, two = (fit(twice, "plsda", n_components=count).model.scores(twice.rows) for count in (8, 2))
    np.testing.assert_allclose(many, two)


@every_rival
def test_balanced_weights_find_more_of_a_rare_class(family):
    problem = rare_class(400)
    rare_rows = problem.rows[problem.labels == 1]
    settings = {"n_estimators": 10, "min_samples_leaf": 30}
    plain, balanced = (fit(problem, family, class_weight=weight, **settings).model for weight in (None, "balanced"))
    assert balanced.predict(rare_rows).mean() > plain.predict(rare_rows).mean() + 0.3


@every_rival
@two_and_three_classes
def test_shaps_explainer_gives_the_game_of_costs_exactly_where_the_other_is_sampled(family, problem):
    model = fit(problem, family, **FEW_TREES).model
    rows, labels, background = problem.rows[[0, 79]], problem.labels[[0, 79]], problem.rows[1::7]
    feature_of = np.array([2, 0, 3, 1])
    values = model.shapley(rows, labels, background, feature_of, 20, np.random.default_rng(0))
    expected = [shapley_by_definition(model, *row, background, feature_of) for row in zip(rows, labels, strict=True)]
    cost, out = np.stack(expected, axis=1)
    np.testing.assert_allclose(values.cost, cost, atol=1e-6)
    assert not values.cost_error.any()
    assert (np.abs(values.out - out) < 4 * values.out_error).all()


def test_trees_over_a_feature_of_several_inputs_are_not_left_to_shap():
    problem = wine(4)
    model = fit(problem, "forest", **FEW_TREES).model
    assert model.shapley_of_scores(problem.rows[:2], problem.rows[::9], np.array([0, 0, 1, 2])) is None


def test_a_fit_that_runs_out_of_steps_has_not_converged():
    assert [fit(wine(), "logistic", max_steps=steps).converged for steps in (1, 2000)] == [False, True]
