"""The compiled Shapley values of GMLVQ and GLVQ, against shap and against their own errors."""

from dataclasses import replace

import numpy as np
import pytest
import shap

from study.config.spec import Explain
from tests.helpers.problems import fit, wine
from trainables.lvq.model import Lvq

pytestmark = pytest.mark.slow


def games(model, row, label):
    """The payoffs of both games for one explained row, as functions of masked rows."""
    kept = model.predict(row[None])[0]
    return (
        lambda rows: model.cost(rows, np.full(len(rows), label)),
        lambda rows: (model.predict(rows) == kept).astype(float),
    )


def explain(model, problem, picks, pairs, feature_of=None, seed=0):
    feature_of = np.arange(problem.rows.shape[1]) if feature_of is None else feature_of
    rng = np.random.default_rng(seed)
    return model.shapley(problem.rows[picks], problem.labels[picks], problem.rows[::9], feature_of, pairs, rng)


@pytest.mark.parametrize(
    ("family", "params"),
    [
        ("gmlvq", {"prototypes_per_class": 2}),
        ("gmlvq", {"activation": "identity", "rank": 2}),
        ("glvq", {"prototypes_per_class": 3}),
    ],
)
def test_exact_values_equal_shap(family, params):
    problem = wine(7)
    model = fit(problem, family, **params).model
    picks = [1, 70, 150, np.flatnonzero(model.predict(problem.rows) != problem.labels)[0]]
    ours = explain(model, problem, picks, None)
    for place, pick in enumerate(picks):
        row = problem.rows[pick]
        for game, values in zip(games(model, row, problem.labels[pick]), (ours.cost, ours.out), strict=True):
            reference = shap.ExactExplainer(game, problem.rows[::9])(row[None], silent=True).values[0]
            np.testing.assert_allclose(values[place], reference, atol=1e-5, rtol=0)


@pytest.mark.parametrize("label", range(3))
def test_exact_values_hold_over_several_blocks_at_the_steepest_sigmoid_and_any_label(label):
    problem = wine(10)
    model = replace(fit(problem, prototypes_per_class=2).model, slope=100.0)
    row = problem.rows[70]
    ours = model.shapley(row[None], np.array([label]), problem.rows[::9], np.arange(10), None, None)
    for game, values in zip(games(model, row, label), (ours.cost, ours.out), strict=True):
        reference = shap.ExactExplainer(game, problem.rows[::9])(row[None], silent=True).values
        np.testing.assert_allclose(values, reference, atol=1e-10, rtol=0)


@pytest.mark.parametrize("pairs", [None, 2])
def test_values_sum_to_the_row_less_the_background(pairs):
    problem = wine(9)
    model = fit(problem, prototypes_per_class=2).model
    ours = explain(model, problem, slice(0, None, 20), pairs)
    for place, (row, label) in enumerate(zip(problem.rows[::20], problem.labels[::20], strict=True)):
        for game, values in zip(games(model, row, label), (ours.cost, ours.out), strict=True):
            total = game(row[None])[0] - game(problem.rows[::9]).mean()
            assert values[place].sum() == pytest.approx(total, abs=1e-10)


@pytest.mark.parametrize("family", ["gmlvq", "glvq"])
@pytest.mark.parametrize("pairs", [None, 3])
def test_a_constant_column_gets_exactly_nothing(family, pairs):
    problem = wine(10)
    problem = replace(problem, rows=np.where(np.isin(np.arange(10), [0, 4, 9]), 0.5, problem.rows))
    ours = explain(fit(problem, family, prototypes_per_class=2).model, problem, slice(0, None, 10), pairs)
    assert np.flatnonzero(~np.vstack([ours.cost, ours.out, ours.cost_error]).any(axis=0)).tolist() == [0, 4, 9]


def test_sampled_values_lie_within_their_stated_error():
    problem = wine(10)
    model = fit(problem, prototypes_per_class=2).model
    truth = explain(model, problem, slice(0, None, 2), None)
    # The share within two errors varies by 0.01 from seed to seed, so several are pooled.
    runs = [explain(model, problem, slice(0, None, 2), Explain().pairs, seed=seed) for seed in range(4)]
    of_cost = np.array([(ours.cost - truth.cost) / ours.cost_error for ours in runs])
    of_out = np.array([(ours.out - truth.out) / ours.out_error for ours in runs])
    for miss in (of_cost, of_out):
        assert np.mean(np.abs(miss) < 2) > 0.93
        assert np.sum(np.abs(miss) >= 5) < len(runs)  # under one of a run's 890 values; about one in 5,000 is
        assert 0.7 < miss.std() < 1.15  # nor is the stated error inflated


def test_the_inputs_of_one_column_are_one_player():
    problem = wine(6)
    feature_of = np.array([0, 1, 1, 1, 2, 3])
    model = fit(problem).model
    row = problem.rows[80]
    exact, sampled = (explain(model, problem, [80], pairs, feature_of) for pairs in (None, 200))
    for game, name in zip(games(model, row, problem.labels[80]), ("cost", "out"), strict=True):

        def masked(masks, game=game):
            return np.array([game(np.where(mask[feature_of] > 0, row, problem.rows[::9])).mean() for mask in masks])

        reference = shap.ExactExplainer(masked, np.zeros((1, 4)))(np.ones((1, 4)), silent=True).values
        np.testing.assert_allclose(getattr(exact, name), reference, atol=1e-5, rtol=0)
        np.testing.assert_allclose(getattr(sampled, name), reference, atol=0.01, rtol=0)


@pytest.mark.parametrize("pairs", [None, 2])
def test_coinciding_prototypes_and_an_unseen_class_stay_finite(pairs):
    model = Lvq(np.array([[1.0, 0.0]]), np.zeros((2, 2)), np.array([0, 1]), 0.0)
    rows = np.array([[0.0, 1.0], [2.0, 0.0]])
    labels = np.array([0, 2])
    np.testing.assert_array_equal(model.cost(rows, labels), [0, 1])
    values = model.shapley(rows, labels, np.zeros((3, 2)), np.arange(2), pairs, np.random.default_rng(0))
    np.testing.assert_array_equal([values.cost, values.out], 0)


def test_the_errors_of_two_rows_are_uncorrelated_as_a_profiles_error_assumes():
    rng = np.random.default_rng(0)
    rows = rng.normal(size=(40, 6))
    model = Lvq(rng.normal(size=(6, 6)), rng.normal(size=(2, 6)), np.arange(2), slope=8.0)
    same_row = rows[[0] * 30]
    labels = np.zeros(30, np.int64)
    runs = [model.shapley(same_row, labels, rows[1:5], np.arange(6), 2, rng).cost for _ in range(300)]
    variance_of_the_mean = np.mean(runs, axis=1).var(axis=0)
    np.testing.assert_allclose(variance_of_the_mean / (np.var(runs, axis=(0, 1)) / 30), 1, atol=0.3)
