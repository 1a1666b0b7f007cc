import pickle

import numpy as np
import pytest
import torch
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils.estimator_checks import parametrize_with_checks
from torch._subclasses.fake_tensor import FakeTensorMode

from analysis.explanations import profiles
from tests.helpers.devices import OneDevice
from tests.helpers.problems import blobs, fit, wine
from trainables import GLVQ, GMLVQ
from trainables.core.protocols import TrainingData
from trainables.lvq.descent import descend
from trainables.lvq.initialisation import start
from trainables.lvq.losses import contrasts, volume_loss
from trainables.lvq.numba_backend import CompiledStepper
from trainables.lvq.settings import Settings
from trainables.lvq.torch_backend import Batch, BatchStepper, Descent, _draws
from trainables.registry import FAMILIES

CPU = torch.device("cpu")
EVERYTHING = {"prototypes_per_class": 3, "volume_scale": 0.02, "class_weight": "balanced"}


def slow_objective(begun, settings):
    omega = begun.omega
    z, prototypes = begun.rows @ omega.T, begun.prototypes @ omega.T
    costs = []
    for point, label in zip(z, begun.labels, strict=True):
        distances = ((prototypes - point) ** 2).sum(-1)
        plus, minus = distances[label].min(), np.delete(distances, label, axis=0).min()
        mu = (plus - minus) / (plus + minus)
        costs.append(1 / (1 + np.exp(-settings.steepness * mu)) if settings.activation == "sigmoid" else mu)
    cost = np.mean([np.mean(np.array(costs)[begun.labels == label]) for label in set(begun.labels)])
    rank = len(omega)
    logdet = -np.log(np.linalg.det(rank * omega @ omega.T)) / rank
    volumes = []
    for own in prototypes:
        edges = np.linalg.svd(own - own.mean(0), compute_uv=False)[: min(len(own) - 1, rank)]
        volumes.append(np.prod(edges**2 / (z**2).sum(1).mean() + 1e-6) ** (-1 / (2 * len(edges))))
    return cost + settings.logdet_weight * logdet + settings.volume_scale * np.mean(volumes)


@pytest.mark.parametrize("params", [{}, {"activation": "identity", "rank": 4}, {"rank": 1}])
def test_objective_equals_its_equation_whatever_the_padding(params):
    settings = Settings(**EVERYTHING, **params)
    starts = [start(problem, settings, True) for problem in (wine(), blobs(31, 5), blobs(9, 20, 4))]
    batch = Batch.of(starts, CPU)
    descent = Descent(settings, True, CPU)
    loss = descent.objective(descent.terms(batch, batch.omega, batch.prototypes))
    np.testing.assert_allclose(loss, [slow_objective(begun, settings) for begun in starts], rtol=1e-7)


def descended(stepper, problems, adaptive, params, *device):
    settings = Settings(**params)
    starts = [start(problem, settings, adaptive) for problem in problems]
    return descend(stepper(starts, settings, adaptive, *device), len(starts), settings, adaptive, lambda *_: None)


@pytest.mark.parametrize("adaptive", [True, False])
@pytest.mark.parametrize(
    "params",
    [
        {"tolerance": 1e-6},
        EVERYTHING,
        # On a line, prototypes span no volume, and rounding grows from step to step.
        {**EVERYTHING, "activation": "identity", "rank": 1, "logdet_weight": 0, "max_steps": 5},
    ],
)
def test_compiled_steps_of_single_fits_equal_autograd_on_a_padded_batch(adaptive, params):
    # They differ in rows, width, rank and classes, and the last is large enough to train on draws.
    problems = [wine(), blobs(40, 4), blobs(12, 16, 4), blobs(1100, 3)]
    together = descended(BatchStepper, problems, adaptive, params, CPU)
    assert len({end.steps for end in together}) > 1 or "max_steps" in params
    for problem, end in zip(problems, together, strict=True):
        (alone,) = descended(CompiledStepper, [problem], adaptive, params)
        assert (alone.steps, alone.converged) == (end.steps, "max_steps" not in params)
        assert alone.state.terms == pytest.approx(end.state.terms, abs=1e-7)
        np.testing.assert_allclose(alone.state.omega, end.state.omega, atol=1e-7)
        np.testing.assert_allclose(alone.state.prototypes, end.state.prototypes, atol=1e-7)


@pytest.mark.parametrize("stepper", [(CompiledStepper,), (BatchStepper, CPU)])
@pytest.mark.parametrize("params", [{"logdet_weight": 1e308}, {**EVERYTHING, "volume_scale": 1e308}])
def test_a_diverged_fit_stops_without_an_error(stepper, params):
    (end,) = descended(stepper[0], [wine()], True, params, *stepper[1:])
    assert not np.isfinite(end.loss)
    assert (end.steps, end.converged) == (20, False)


def test_gradient_equals_finite_differences():
    settings = Settings(**EVERYTHING)
    batch = Batch.of([start(blobs(20, 3), settings, True)], CPU)
    descent = Descent(settings, True, CPU)
    point = (batch.omega.clone().requires_grad_(), batch.prototypes.clone().requires_grad_())
    assert torch.autograd.gradcheck(lambda *at: descent.objective(descent.terms(batch, *at)), point)


def test_volume_loss_of_two_prototypes_is_their_inverse_spread():
    prototypes = torch.tensor([[[[0.0, 0.0], [3.0, 4.0]]]], dtype=torch.float64)
    one = torch.ones(1, dtype=torch.float64)
    loss = volume_loss(contrasts(2) @ prototypes, 4 * one, 2 * one, torch.ones(1, 1, dtype=torch.bool))
    assert float(loss) == pytest.approx(2 * np.sqrt(2) / 5, rel=1e-6)


@pytest.mark.parametrize("family", ["gmlvq", "glvq"])
def test_a_fit_in_a_batch_equals_the_same_fit_alone(family):
    problems = [wine(), blobs(40, 4), blobs(12, 16, 4), blobs(1100, 3)]
    together = FAMILIES[family].train(problems, EVERYTHING, "cpu")
    assert len({fitted.steps for fitted in together}) > 1
    for problem, fitted in zip(problems, together, strict=True):
        alone = fit(problem, family, **EVERYTHING)
        assert (alone.steps, alone.converged) == (fitted.steps, True)
        for name, array in alone.model.arrays().items():
            np.testing.assert_array_equal(fitted.model.arrays()[name], array)


def test_the_scored_model_is_the_trained_one():
    problem = wine()
    fitted = fit(TrainingData(5 + 3 * problem.rows, problem.labels, 0), logdet_weight=0)
    assert fitted.model.cost(5 + 3 * problem.rows, problem.labels).mean() == pytest.approx(fitted.loss)


def test_constant_columns_get_nothing_and_copies_get_the_same():
    problem = wine(5)
    rows = np.column_stack([problem.rows, np.full(178, 0.1), problem.rows[:, 0]])
    omega = fit(TrainingData(rows, problem.labels, 0)).model.omega
    assert omega.shape == (5, 7)
    assert not omega[:, 5].any()
    np.testing.assert_allclose(omega[:, 0], omega[:, 6], atol=1e-12)
    assert np.square(omega).sum() == pytest.approx(1)


def test_wide_tables_train_inside_their_row_space():
    problem = blobs(10, 40)
    omega = fit(problem).model.omega
    unseen = np.linalg.svd(problem.rows - problem.rows.mean(0))[2][9:]
    np.testing.assert_allclose(omega @ unseen.T, 0, atol=1e-12)


@pytest.mark.parametrize("family", ["gmlvq", "glvq"])
@pytest.mark.parametrize(
    "rows",
    [np.ones((4, 3)), np.array([[0.0, 1], [0, 1], [2, 2], [2, 2]]), np.outer(np.arange(4.0), [1, 2, 3])],
)
def test_one_row_in_two_classes_and_deficient_rank_stay_finite(family, rows):
    labels = np.array([0, 1, 0, 1])
    fitted = fit(TrainingData(rows, labels, 0), family, max_steps=200, **EVERYTHING)
    assert np.isfinite(fitted.loss)
    assert np.isfinite(fitted.model.cost(rows, labels)).all()
    assert np.isfinite(profiles.cip(fitted.model.omega, np.arange(rows.shape[1]))).all()


def test_logdet_weight_raises_the_effective_rank():
    ranks = [profiles.effective_rank(fit(wine(), logdet_weight=weight).model.omega) for weight in (0, 0.03, 10)]
    assert ranks[0] < 2.5 < ranks[1] < 12.5 < ranks[2] <= 13


def test_volume_scale_spreads_the_prototypes():
    def spread(scale):
        model = fit(wine(), prototypes_per_class=3, volume_scale=scale).model
        return model.prototypes.reshape(3, 3, -1).std(axis=1).sum() / model.embed(wine().rows).std(axis=0).sum()

    assert spread(0.05) > 1.5 * spread(0)


@pytest.mark.parametrize("count", [600, 3000])
def test_class_weights_recover_a_rare_class(count):
    labels = (np.arange(count) % 20 == 0).astype(int)
    rows = np.random.default_rng(0).normal(size=(count, 2)) + labels[:, None]
    plain, weighted = (
        fit(TrainingData(rows, labels, 0), class_weight=weight).model.predict(rows[labels == 1]).mean()
        for weight in (None, "balanced")
    )
    assert plain < 0.3 < 0.6 < weighted


def test_the_seed_changes_omega_and_the_prototypes():
    first, second = (start(wine(seed=seed), Settings(), True) for seed in (0, 1))
    assert np.linalg.norm(first.omega - second.omega) > 0.3
    assert not np.allclose(first.prototypes, second.prototypes, atol=0.01)


def test_estimator_attributes_and_convergence_flag():
    problem = wine()
    model = GMLVQ(rank=2, random_state=0).fit(problem.rows, np.array(list("abc"))[problem.labels])
    assert model.omega_.shape == (2, 13)
    assert np.trace(model.lambda_) == pytest.approx(1)
    assert model.converged_
    assert list(pickle.loads(pickle.dumps(model)).predict(model.prototypes_)) == list("abc")
    with pytest.warns(ConvergenceWarning):
        plain = GLVQ(max_steps=5).fit(problem.rows, problem.labels)
    assert (plain.converged_, plain.n_iter_) == (False, 5)
    np.testing.assert_allclose(plain.lambda_, np.eye(13) / 13)
    with pytest.raises(ValueError, match="rank must be a whole number of at least 1 or null; got 0"):
        GMLVQ(rank=0).fit(problem.rows, problem.labels)


@parametrize_with_checks([GMLVQ(), GLVQ()])
def test_scikit_learn_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize("problem", [wine(), blobs(1100, 3)])
def test_a_step_keeps_to_its_device_and_never_reads_a_value(problem):
    settings, elsewhere = Settings(**EVERYTHING), torch.device("meta")
    starts = [start(problem, settings, True)]
    batch, (draw,) = Batch.of(starts, elsewhere), _draws(starts, 1, elsewhere)
    descent = Descent(settings, True, elsewhere)
    with FakeTensorMode(allow_non_fake_inputs=True), OneDevice():
        descent.step(batch, batch.rank / 100, 1, draw)
        assert descent.objective(descent.terms(batch, batch.omega, batch.prototypes)).device == elsewhere


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")
@pytest.mark.parametrize("family", ["gmlvq", "glvq"])
@pytest.mark.parametrize("problem", [wine(), blobs(1100, 3)])
def test_cuda_agrees_with_the_cpu(family, problem):
    cpu, cuda = (fit(problem, family, device, **EVERYTHING) for device in ("cpu", "auto"))
    assert cuda.device == "cuda"
    np.testing.assert_allclose(cuda.model.prototypes, cpu.model.prototypes, atol=1e-5)
