"""What every model family must do, on a table and on images. It needs nothing but PyTorch and the model's libraries."""

import functools
import itertools
import math
from dataclasses import replace

import numpy as np
import pytest
import safetensors.numpy
import torch

from analysis.explanations import profiles
from tests.helpers.problems import blobs, fit, pictures, settled, wine
from trainables.core.images import Pixels
from trainables.registry import FAMILIES

SMALL = {"prototypes_per_class": 2, "epochs": 15, "batch_size": 32, "latent_size": 8}
BRIEF = {**SMALL, "epochs": 2, "max_steps": 20}
PROBLEMS = {"table": wine(), "images": pictures()}
PAIRS = [pair for pair in itertools.product(FAMILIES, PROBLEMS) if pair != ("protopnet", "table")]
every_pair = pytest.mark.parametrize(("family", "kind"), PAIRS)


@functools.cache
def trained(family, kind):
    def watch(model):
        return {"seen": np.mean(model.classify(model.embed(problem.rows[:])) == problem.labels)}

    problem = PROBLEMS[kind]
    return fit(replace(problem, watch=watch), family, **SMALL)


@every_pair
def test_it_learns_and_its_parts_agree(family, kind):
    fitted, rows, labels = trained(family, kind), PROBLEMS[kind].rows[:], PROBLEMS[kind].labels
    model, count = fitted.model, 0 if "prototypes" in FAMILIES[family].missing else 2 * len(set(labels))
    assert np.mean(model.predict(rows) == labels) == fitted.history[-1]["seen"] > 0.95
    assert fitted.history[-1]["loss"] == fitted.loss
    assert np.all(np.diff([entry["epoch"] for entry in fitted.history]) > 0)
    np.testing.assert_array_equal(model.predict(rows), model.classify(model.embed(rows)))
    points, distances = model.points(model.embed(rows)), model.distances(model.embed(rows))
    assert (model.prototypes.shape, distances.shape) == ((count, points.shape[1]), (len(rows), count))
    if count:
        apart = np.square(points[:, None] - model.prototypes).sum(axis=2)
        np.testing.assert_allclose(distances.min(axis=1), apart.min(axis=1), atol=1e-6)
        assert (distances <= apart + 1e-6).all()
        assert set(model.prototype_labels[model.kept]) == set(labels)
    assert model.decoded.shape == (count, rows.shape[1])
    assert model.cost(rows, labels).mean() < model.cost(rows, np.roll(labels, 59)).mean()
    assert len(model.predict(rows[:0])) == 0
    has_ccm = "cip" in FAMILIES[family].on(kind == "images").profiles
    assert ("omega" in model.arrays()) == has_ccm
    assert not has_ccm or np.square(model.omega).sum() == pytest.approx(1)


@every_pair
def test_a_stored_model_is_the_same_model(family, kind):
    problem, model = PROBLEMS[kind], trained(family, kind).model
    stored = safetensors.numpy.save({name: array.copy(order="C") for name, array in model.arrays().items()})
    restored = FAMILIES[family].restore(safetensors.numpy.load(stored), settled(problem, family, **SMALL))
    np.testing.assert_array_equal(*(m.cost(problem.rows[:], problem.labels) for m in (model, restored)))
    np.testing.assert_array_equal(model.kept, restored.kept)


@every_pair
def test_a_fit_depends_on_its_seed_and_on_nothing_around_it(family, kind):
    problem, state = PROBLEMS[kind], torch.random.get_rng_state()
    watched = replace(problem, watch=lambda model: {"first": model.embed(problem.rows[:5])[0, 0]})
    other, second = FAMILIES[family].train(
        [replace(problem, seed=1), watched], settled(problem, family, **BRIEF), "cpu"
    )
    with torch.no_grad():
        alone = fit(problem, family, **BRIEF).model
    costs = [model.cost(problem.rows[:], problem.labels) for model in (alone, second.model, other.model)]
    np.testing.assert_allclose(second.model.prototypes, alone.prototypes, atol=1e-9)
    np.testing.assert_allclose(costs[0], costs[1], atol=1e-9)
    assert not np.allclose(costs[0], costs[2], atol=1e-4)
    assert torch.equal(state, torch.random.get_rng_state())


@every_pair
def test_a_diverged_fit_has_no_model(family, kind):
    huge = dict.fromkeys(("volume_scale", "orthonormality_scale", "weight_decay"), 1e308)
    fitted = fit(PROBLEMS[kind], family, **BRIEF, **huge)
    assert (fitted.model, fitted.converged) == (None, False)


@every_pair
def test_a_class_that_training_lacked_is_never_predicted_and_has_a_finite_cost(family, kind):
    problem = blobs(20, 3) if kind == "table" else pictures(20)
    model = fit(replace(problem, labels=2 * problem.labels), family, **BRIEF).model
    assert set(model.predict(problem.rows[:])) <= {0, 2}
    assert np.isfinite(model.cost(problem.rows[:], np.ones(20, int))).all()


@pytest.mark.parametrize("family", [name for name, record in FAMILIES.items() if "cip" in record.profiles])
def test_constant_columns_get_no_cip_and_copies_get_the_same(family):
    problem = wine(5)
    rows = np.column_stack([problem.rows, np.full(178, 0.1), problem.rows[:, 0]])
    cip = profiles.cip(fit(replace(problem, rows=rows), family, **BRIEF).model.omega, np.arange(7))
    assert cip[5] == 0
    assert cip[0] == pytest.approx(cip[6], rel=1e-10)


@every_pair
def test_the_rises_of_pfi_equal_those_of_changed_rows(family, kind):
    problem, model = PROBLEMS[kind], trained(family, kind).model
    rows, labels, drawn = problem.rows[:20], problem.labels[:20], problem.rows[:][-20:][::-1]
    feature_of, sets = np.arange(rows.shape[1]) % 4, [np.array(own) for own in ([0], [3], [1, 2], [0, 1, 2, 3])]
    losses = {"cost": lambda own: model.cost(own, labels), "accuracy": lambda own: 1.0 * (model.predict(own) != labels)}
    for score, loss in losses.items():
        expected = [loss(np.where(np.isin(feature_of, own), drawn, rows)) - loss(rows) for own in sets]
        np.testing.assert_allclose(
            model.loss_increase(score, rows, labels, feature_of, sets)(drawn), expected, atol=1e-9
        )
        assert np.any(expected)


def slow_shapley(model, row, label, background, feature_of):
    count, kept = feature_of.max() + 1, model.predict(row[None])[0]

    def value(members):
        mixed = np.where(np.isin(feature_of, members), row, background)
        return np.array([model.cost(mixed, np.full(len(mixed), label)).mean(), np.mean(model.predict(mixed) == kept)])

    values = np.zeros((2, count))
    for order in itertools.permutations(range(count)):
        for place, feature in enumerate(order):
            values[:, feature] += value(order[: place + 1]) - value(order[:place])
    return values / math.factorial(count)


@every_pair
def test_shapley_values_equal_their_definition(family, kind):
    problem, model = PROBLEMS[kind], trained(family, kind).model
    rows, labels, background = problem.rows[[0, -1]], problem.labels[[0, -1]], problem.rows[5:50:3]
    feature_of = np.arange(rows.shape[1]) % 4  # a feature's inputs lie apart, as a patch's pixels do
    slow = np.stack([slow_shapley(model, *pair, background, feature_of) for pair in zip(rows, labels, strict=True)], 1)
    exact = model.shapley(rows, labels, background, feature_of, None, np.random.default_rng(0))
    np.testing.assert_allclose([exact.cost, exact.out], slow, atol=1e-5)
    sampled = model.shapley(rows, labels, background, feature_of, 40, np.random.default_rng(0))
    errors = np.array([sampled.cost_error, sampled.out_error])
    assert (np.abs([sampled.cost, sampled.out] - slow) < 4 * errors + 1e-5).all()
    assert errors.max() < 0.1 * np.abs(slow).max()
    np.testing.assert_allclose(sampled.cost.sum(axis=1), slow[0].sum(axis=1), atol=1e-5)


@every_pair
def test_its_pace_is_a_time(family, kind):
    pace = FAMILIES[family].pace(PROBLEMS[kind], settled(PROBLEMS[kind], family), "cpu")
    assert math.inf > pace.fit > pace.row > 0


def test_reduced_images_are_block_means():
    store = np.arange(2 * 5 * 4, dtype=np.uint8).reshape(2, 5, 4, 1)
    expected = np.array([2.5, 4.5, 10.5, 12.5, 16.5, 18.5]) + 20
    np.testing.assert_allclose(Pixels(store, np.array([1])).within(3)[:], [expected / 127.5 - 1])


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")
@every_pair
def test_it_learns_on_a_gpu_and_then_answers_alike_on_the_cpu(family, kind):
    problem = PROBLEMS[kind]
    fitted = fit(problem, family, "auto", **SMALL)
    assert fitted.device == "cuda"
    assert np.mean(fitted.model.predict(problem.rows[:]) == problem.labels) > 0.95
    here = FAMILIES[family].restore(fitted.model.arrays(), settled(problem, family, **SMALL), "cpu")
    np.testing.assert_allclose(*(m.cost(problem.rows[:], problem.labels) for m in (here, fitted.model)), atol=0.02)
