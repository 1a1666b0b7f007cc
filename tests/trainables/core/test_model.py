"""What every `FittedModel` must do."""

import itertools
import math
from dataclasses import replace

import numpy as np
import pytest
import safetensors.numpy

from analysis.explanations import profiles
from tests.helpers.devices import needs_gpu
from tests.helpers.problems import blobs, pictures, wine
from tests.trainables.families import (
    BRIEF,
    PROBLEMS,
    PROTOTYPE_CASES,
    RECORDS,
    SMALL,
    LinearModel,
    every_built_in_case,
    every_case,
    every_prototype_case,
    every_stored_case,
    params_for,
    train,
    trained,
)
from trainables.core.model import LOSSES, UNSEEN_COST, FittedModel, PrototypeModel


@pytest.fixture
def model(family, kind):
    return trained(family, kind).model


@pytest.fixture
def rows(kind):
    return PROBLEMS[kind].rows[:]


@pytest.fixture
def labels(kind):
    return PROBLEMS[kind].labels


def test_only_three_members_are_required():
    assert FittedModel.__abstractmethods__ == {"classes", "probabilities", "arrays"}


def test_the_default_margin_is_the_log_odds_and_0_for_an_unseen_class():
    model = LinearModel(np.array([[0.0, math.log(3)]]), classes=np.array([0, 2]))
    assert model.margin(np.ones((3, 1)), np.array([0, 1, 2])) == pytest.approx([-math.log(3), 0, math.log(3)])


def test_the_default_cost_is_the_negative_log_probability_up_to_a_limit():
    model = LinearModel(np.array([[0.0, math.log(3)]]), classes=np.array([0, 2]))
    cost = model.cost(np.array([[1.0], [1.0], [1.0], [1e4]]), np.array([0, 2, 1, 0]))
    assert cost == pytest.approx([math.log(4), math.log(4 / 3), UNSEEN_COST, UNSEEN_COST])


@every_case
def test_it_predicts_its_training_rows(model, rows, labels):
    assert np.mean(model.predict(rows) == labels) > 0.95


@every_case
def test_probabilities_sum_to_one_and_peak_at_the_prediction(model, rows, labels):
    probabilities = model.probabilities(rows)
    assert model.classes.tolist() == sorted(set(labels))
    assert probabilities.shape == (len(rows), len(model.classes))
    assert probabilities.min() >= 0
    np.testing.assert_allclose(probabilities.sum(axis=1), 1)
    np.testing.assert_array_equal(model.classes[probabilities.argmax(axis=1)], model.predict(rows))


@every_case
def test_class_scores_are_finite_and_peak_at_the_prediction(model, rows):
    scores = model.class_scores(rows)
    assert np.isfinite(scores).all()
    np.testing.assert_array_equal(model.classes[scores.argmax(axis=1)], model.predict(rows))


@every_case
def test_no_rows_get_no_answers(model, rows):
    assert model.predict(rows[:0]).shape == (0,)
    assert model.probabilities(rows[:0]).shape == (0, len(model.classes))


@every_case
def test_true_labels_cost_less_than_wrong_ones(model, rows, labels):
    assert model.cost(rows, labels).mean() < model.cost(rows, np.roll(labels, 59)).mean()


@every_case
def test_it_has_prototypes_if_its_family_says_so(family, model):
    assert (model.as_prototypes() is None) == ("prototypes" in RECORDS[family].missing)


@every_case
def test_it_has_a_stored_relevance_matrix_of_trace_one_if_its_family_says_so(family, kind, model):
    factor = model.relevance_factor()
    if "cip" in RECORDS[family].on(images=kind == "images").profiles:
        assert np.square(factor).sum() == pytest.approx(1)
        np.testing.assert_array_equal(model.arrays()["omega"], factor)
    else:
        assert factor is None
        assert "omega" not in model.arrays()


@every_prototype_case
def test_its_prototypes_cover_every_class_and_classify_as_it_predicts(model, rows, labels):
    part = model.as_prototypes()
    assert part.decoded.shape == (2 * len(model.classes), rows.shape[1])
    assert set(part.prototype_labels[part.kept]) == set(labels)
    np.testing.assert_array_equal(part.classify(part.embed(rows)), model.predict(rows))


@every_case
def test_it_has_a_matrix_for_each_class_if_its_family_says_so(family, model):
    factors = model.class_factors()
    assert (factors is not None) == RECORDS[family].class_matrices
    if factors is not None:
        shared = model.relevance_factor()
        np.testing.assert_allclose(np.square(factors).sum(axis=(1, 2)), np.ones(len(model.classes)))
        np.testing.assert_allclose((factors.mT @ factors).mean(axis=0), shared.T @ shared, atol=1e-12)


@pytest.mark.parametrize(("family", "kind"), [case for case in PROTOTYPE_CASES if not RECORDS[case[0]].class_matrices])
def test_the_prototype_nearest_to_a_rows_point_is_at_the_rows_least_distance(model, rows):
    part = model.as_prototypes()
    embedded = part.embed(rows)
    distances = part.distances(embedded)
    from_points = np.square(part.points(embedded)[:, None] - part.prototypes).sum(axis=2)
    assert distances.shape == from_points.shape == (len(rows), len(part.decoded))
    np.testing.assert_allclose(distances.min(axis=1), from_points.min(axis=1), atol=1e-6)
    assert (distances <= from_points + 1e-6).all()


@every_stored_case
def test_a_stored_model_is_the_same_model(family, kind, model, rows, labels):
    stored = safetensors.numpy.save({name: array.copy(order="C") for name, array in model.arrays().items()})
    restored = RECORDS[family].restore(safetensors.numpy.load(stored), params_for(family, PROBLEMS[kind], SMALL))
    np.testing.assert_array_equal(restored.cost(rows, labels), model.cost(rows, labels))
    np.testing.assert_array_equal(restored.probabilities(rows), model.probabilities(rows))
    if model.as_prototypes() is not None:
        np.testing.assert_array_equal(restored.as_prototypes().kept, model.as_prototypes().kept)


@every_case
def test_a_class_that_training_lacked_is_never_predicted_and_has_a_finite_cost(family, kind):
    problem = blobs(20, 3) if kind == "table" else pictures(20)
    model = train(family, replace(problem, labels=2 * problem.labels), BRIEF).model
    assert model.classes.tolist() == [0, 2]
    assert set(model.predict(problem.rows[:])) <= {0, 2}
    assert np.isfinite(model.cost(problem.rows[:], np.ones(20, int))).all()


@pytest.mark.parametrize("family", [name for name, record in RECORDS.items() if "cip" in record.profiles])
def test_constant_columns_get_no_cip_and_copies_get_the_same(family):
    problem = wine(5)
    rows = np.column_stack([problem.rows, np.full(178, 0.1), problem.rows[:, 0]])
    model = train(family, replace(problem, rows=rows), BRIEF).model
    cip = profiles.cip(model.relevance_factor(), np.arange(7))
    assert cip[5] == 0
    assert cip[0] == pytest.approx(cip[6], rel=1e-10)


@every_case
@pytest.mark.parametrize("score", LOSSES)
def test_the_loss_increase_is_that_of_changed_rows(model, rows, labels, score):
    donors = rows[-20:][::-1]
    feature_of = np.arange(rows.shape[1]) % 4
    sets = [np.array([0]), np.array([3]), np.array([1, 2]), np.array([0, 1, 2, 3])]

    def loss(changed_rows):
        if score == "cost":
            return model.cost(changed_rows, labels[:20])
        if score == "margin":
            return -model.margin(changed_rows, labels[:20])
        return (model.predict(changed_rows) != labels[:20]).astype(float)

    expected = [loss(np.where(np.isin(feature_of, features), donors, rows[:20])) - loss(rows[:20]) for features in sets]
    increase = model.loss_increase(rows[:20], labels[:20], feature_of, sets)
    np.testing.assert_allclose(increase(donors)[LOSSES.index(score)], expected, atol=1e-9)
    assert np.any(expected)


def shapley_by_definition(model, row, label, background, feature_of):
    """(games, features): each feature's mean gain over every order of the features."""
    feature_count = feature_of.max() + 1
    predicted = model.predict(row[None])[0]
    payoffs = {}
    for size in range(feature_count + 1):
        for members in itertools.combinations(range(feature_count), size):
            mixed = np.where(np.isin(feature_of, members), row, background)
            cost = model.cost(mixed, np.full(len(mixed), label)).mean()
            payoffs[frozenset(members)] = np.array([cost, np.mean(model.predict(mixed) == predicted)])

    gains = np.zeros((2, feature_count))
    for order in itertools.permutations(range(feature_count)):
        for place, feature in enumerate(order):
            gains[:, feature] += payoffs[frozenset(order[: place + 1])] - payoffs[frozenset(order[:place])]
    return gains / math.factorial(feature_count)


def explain_two_rows(model, rows, labels, pairs):
    """The model's Shapley values, and those by definition as (games, rows, features)."""
    background = rows[5:50:3]
    feature_of = np.arange(rows.shape[1]) % 4  # a feature's inputs lie apart, as a patch's pixels do
    picks = [0, -1]
    expected = [shapley_by_definition(model, rows[pick], labels[pick], background, feature_of) for pick in picks]
    values = model.shapley(rows[picks], labels[picks], background, feature_of, pairs, np.random.default_rng(0))
    return values, np.stack(expected, axis=1)


@every_case
@pytest.mark.slow
def test_exact_shapley_values_equal_their_definition(model, rows, labels):
    values, expected = explain_two_rows(model, rows, labels, pairs=None)
    np.testing.assert_allclose([values.cost, values.out], expected, atol=1e-5)


@every_case
@pytest.mark.slow
def test_sampled_shapley_values_lie_within_their_small_errors(model, rows, labels):
    values, expected = explain_two_rows(model, rows, labels, pairs=40)
    errors = np.array([values.cost_error, values.out_error])
    assert (np.abs([values.cost, values.out] - expected) < 4 * errors + 1e-5).all()
    assert errors.max() < 0.1 * np.abs(expected).max()
    np.testing.assert_allclose(values.cost.sum(axis=1), expected[0].sum(axis=1), atol=1e-5)


@pytest.mark.parametrize("kind", PROBLEMS)
def test_the_black_box_pretends_to_no_prototypes(kind):
    model = trained("blackbox", kind).model
    members = [name for name in vars(PrototypeModel) if not name.startswith("_")]
    assert [name for name in members if hasattr(model, name)] == ["embed", "classify"]


@needs_gpu
@every_built_in_case
def test_it_learns_on_a_gpu_and_then_answers_alike_on_the_cpu(family, kind, rows, labels):
    fitted = train(family, PROBLEMS[kind], SMALL, "auto")
    assert fitted.device == ("cpu" if family == "lgmlvq" else "cuda")
    assert np.mean(fitted.model.predict(rows) == labels) > 0.95
    on_cpu = RECORDS[family].restore(fitted.model.arrays(), params_for(family, PROBLEMS[kind], SMALL), "cpu")
    np.testing.assert_allclose(on_cpu.cost(rows, labels), fitted.model.cost(rows, labels), atol=0.02)


@every_built_in_case
def test_a_models_own_slopes_are_those_that_differences_give(model, rows, labels):
    contrast = model.margin_contrast(rows[:3], labels[:3])
    steps = np.full(rows.shape[1], 1e-3)
    expected = FittedModel.slopes(model, rows[:3], contrast, steps)
    np.testing.assert_allclose(model.slopes(rows[:3], contrast, steps), expected, atol=0.1 * np.abs(expected).max())
