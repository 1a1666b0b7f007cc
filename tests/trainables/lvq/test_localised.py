"""LGMLVQ against its definition, and on planted features."""

from dataclasses import replace

import numpy as np
import pytest
import torch

from benchmarks.lgmlvq import class_relevances, planted
from tests.helpers.problems import fit, wine
from trainables import GMLVQ, LGMLVQ
from trainables.lvq import losses
from trainables.lvq.anchors import anchors_for
from trainables.lvq.initialisation import draw_initial_state
from trainables.lvq.localised import stepper
from trainables.lvq.settings import LvqSettings


def objective_by_definition(start, settings, omega, prototypes):
    """For autograd, with every difference between a row and a prototype spelled out."""
    rows, labels, weights = map(torch.tensor, (start.rows, start.labels, start.weights))
    omega = omega / omega.square().sum((1, 2), keepdim=True).sqrt()
    gaps = rows[:, None, None] - prototypes
    to_class = torch.einsum("cir,nckr->ncki", omega, gaps).square().sum(-1).amin(-1)
    is_label = labels[:, None] == torch.arange(len(omega))
    d_plus = to_class[is_label]
    d_minus = to_class.masked_fill(is_label, torch.inf).amin(1)
    cost = weights @ losses.activate((d_plus - d_minus) / (d_plus + d_minus), settings.slope)

    rank = omega.shape[1]
    penalty = -torch.logdet(omega @ omega.mT).mean() / rank - np.log(rank)
    pull, axes, centres, radii, fence_weights = (torch.tensor(part)[None] for part in anchors_for(start, settings))
    volume = (
        losses.attraction(rows[None], labels[None], weights[None], prototypes[None], pull)
        + losses.crowding(prototypes[None], axes, torch.ones(1, len(omega)))
        + losses.fence(prototypes[None], centres, radii, fence_weights)
    )
    return cost + settings.logdet_weight * penalty + settings.volume_scale * volume[0] / len(omega)


@pytest.mark.parametrize(
    "params",
    [
        {},
        {"activation": "identity", "rank": 2, "logdet_weight": 0},
        {"prototypes_per_class": 3, "volume_scale": 0.5, "class_weight": "balanced"},
    ],
)
def test_the_objective_and_its_gradients_are_those_of_autograd(params, monkeypatch):
    monkeypatch.setattr(stepper, "BLOCK_CELLS", 1000)  # so that the rows come in several blocks
    settings = LvqSettings(**params, localised=True)
    start = draw_initial_state(wine(5), settings, adaptive=True)
    unlike = start.omega + 0.1 * np.random.default_rng(0).normal(size=start.omega.shape)
    start = replace(start, omega=unlike / np.linalg.norm(unlike, axis=(1, 2), keepdims=True))

    found = stepper.LocalisedStepper(start, settings).gradients(start.rows, start.labels, start.weights)

    omega = torch.tensor(start.omega, requires_grad=True)
    prototypes = torch.tensor(start.prototypes, requires_grad=True)
    expected = objective_by_definition(start, settings, omega, prototypes)
    expected.backward()
    loss = sum(weight * found.terms[name] for name, weight in settings.term_weights(adaptive=True).items())
    assert loss == pytest.approx(expected.item())
    np.testing.assert_allclose(found.omega, omega.grad, atol=1e-8)
    np.testing.assert_allclose(found.prototypes, prototypes.grad, atol=1e-8)


def test_a_distance_is_taken_under_the_matrix_of_the_prototypes_class():
    rows = wine().rows
    model = LGMLVQ(2, rank=3, random_state=0).fit(rows, wine().labels)
    gaps = rows[:, None] - model.prototypes_
    expected = np.einsum("nki,kij,nkj->nk", gaps, model.class_lambdas_[model.prototype_labels_], gaps)
    np.testing.assert_allclose(model._model.distances(model.transform(rows)), expected)
    np.testing.assert_array_equal(model.predict(rows), model.prototype_labels_[expected.argmin(axis=1)])


def test_the_loss_of_training_is_the_cost_of_the_fitted_model():
    fitted = fit(wine(4), "lgmlvq", logdet_weight=0, prototypes_per_class=2, max_steps=40)
    assert fitted.model.cost(wine(4).rows, wine(4).labels).mean() == pytest.approx(fitted.loss)


@pytest.mark.parametrize("kind", ["shifted", "narrow"])
def test_each_class_leads_with_its_planted_feature(kind):
    assert class_relevances(*planted(kind, 1000, seed=100)).argmax(axis=1).tolist() == [0, 1, 2, 3]


def test_a_feature_in_which_a_class_scatters_comes_last_in_its_profile():
    assert class_relevances(*planted("wide", 400, seed=100)).argmin(axis=1).tolist() == [0, 1, 2, 3]


def test_it_tells_apart_classes_of_equal_means_where_gmlvq_cannot():
    training = planted("wide", 400, seed=100)
    new = planted("wide", 2000, seed=101)
    assert LGMLVQ(random_state=0).fit(*training).score(*new) > 0.45
    assert GMLVQ(random_state=0).fit(*training).score(*new) < 0.35
