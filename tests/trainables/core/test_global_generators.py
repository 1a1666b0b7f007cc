"""Fitting, predicting and explaining leave the random numbers of the caller's program alone."""

# ruff: noqa: NPY002
import random

import numpy as np
import pytest
import torch

from tests.trainables.families import BRIEF, PROBLEMS, RECORDS, every_case, params_for, train, trained

pytestmark = pytest.mark.slow


def seed_all():
    random.seed(7)
    torch.manual_seed(7)
    np.random.seed(7)
    np.random.normal()  # leaves the second deviate of a pair in hand


def next_draws():
    return [random.random(), float(torch.rand(1)), np.random.normal(), np.random.random()]


def explain(model, problem, pairs):
    rows = problem.rows[:4]
    feature_of = np.arange(rows.shape[1]) % 4
    return model.shapley(rows[:2], problem.labels[:2], rows, feature_of, pairs, np.random.default_rng(0))


@every_case
def test_no_use_of_a_family_moves_a_global_generator(family, kind):
    problem = PROBLEMS[kind]
    params = params_for(family, problem, BRIEF)
    rows = problem.rows[:4]
    seed_all()
    expected = next_draws()

    seed_all()
    RECORDS[family].pace(problem, params, "cpu")
    model = train(family, problem, BRIEF).model
    if RECORDS[family].kept_fits != "none":
        model = RECORDS[family].restore(model.arrays(), params)
    model.predict(rows)
    model.probabilities(rows)
    model.loss_increase(rows, problem.labels[:4], np.arange(rows.shape[1]), [np.array([0])])(rows[::-1])
    explain(model, problem, pairs=None)
    explain(model, problem, pairs=2)
    assert next_draws() == expected


def test_explaining_a_studys_network_by_permutations_moves_no_global_generator(baselines):
    import study  # the other tests of the models run without its dependencies

    model = study.load(baselines).model()
    seed_all()
    expected = next_draws()

    seed_all()
    explanation = model.explain(profile="shap_cost")
    assert next_draws() == expected
    assert explanation.error_std.any(), "the values were exact, so shap drew no permutation"


@pytest.fixture
def other_bit_generator():
    usual = np.random.get_bit_generator()
    other = np.random.PCG64(1)
    yield other
    np.random.set_bit_generator(usual)


def test_a_global_generator_of_another_kind_stays_and_changes_no_shapley_value(other_bit_generator):
    model = trained("minimal", "table").model
    expected = explain(model, PROBLEMS["table"], pairs=2)
    np.random.set_bit_generator(other_bit_generator)
    state = other_bit_generator.state
    np.testing.assert_array_equal(explain(model, PROBLEMS["table"], pairs=2).cost, expected.cost)
    assert np.random.get_bit_generator() is other_bit_generator
    assert other_bit_generator.state == state
