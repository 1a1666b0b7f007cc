"""The objective against its equation, and the CPU's steps against the GPU's."""

import numba
import numpy as np
import pytest
import torch
from scipy.spatial.distance import cdist
from sklearn.decomposition import PCA
from torch._subclasses.fake_tensor import FakeTensorMode

from tests.helpers.devices import OneDevice, needs_gpu
from tests.helpers.problems import blobs, fit, wine
from trainables.lvq.descent import Descent
from trainables.lvq.initialisation import draw_initial_state
from trainables.lvq.losses import contrasts, unanchored_loss
from trainables.lvq.numba_backend import CompiledStepper
from trainables.lvq.settings import LvqSettings
from trainables.lvq.torch_backend import BatchObjective, BatchStepper, PaddedFits, draw_round

pytestmark = pytest.mark.slow

CPU = torch.device("cpu")
EVERYTHING = {"prototypes_per_class": 3, "volume_scale": 0.02, "class_weight": "balanced"}
LOSSES = ["anchored", "unanchored"]


def anchored_by_definition(rows, prototypes):
    squared_radius = rows.var(axis=0).sum()
    attraction = cdist(rows, prototypes, "sqeuclidean").min(axis=1).mean() / squared_radius
    plane = PCA(2).fit(rows)
    variances = plane.transform(rows).var(axis=0)
    has_spread = variances > 1e-12
    q = plane.transform(prototypes)[:, has_spread] / np.sqrt(2 * variances[has_spread])
    kernel = np.exp(-cdist(q, q, "sqeuclidean") / 4)
    crowding = -0.3 * np.log(np.linalg.det(kernel + 1e-4 * np.eye(len(q)))) / len(q)
    radii = np.linalg.norm(rows - plane.mean_, axis=1)
    fence_radius = radii[radii**2 <= 4 * squared_radius].max()
    beyond = np.maximum(0, np.linalg.norm(prototypes - plane.mean_, axis=1) - fence_radius)
    return attraction + crowding + 10 * np.mean(beyond**2) / squared_radius


def unanchored_by_definition(z, projected):
    edges = np.linalg.svd(projected - projected.mean(0), compute_uv=False)[: min(len(projected) - 1, z.shape[1])]
    return np.prod(edges**2 / (z**2).sum(1).mean() + 1e-6) ** (-1 / (2 * len(edges)))


def objective_by_definition(start, settings):
    omega = start.omega
    z = start.rows @ omega.T
    prototypes = start.prototypes @ omega.T
    costs = []
    for point, label in zip(z, start.labels, strict=True):
        distances = ((prototypes - point) ** 2).sum(-1)
        plus = distances[label].min()
        minus = np.delete(distances, label, axis=0).min()
        mu = (plus - minus) / (plus + minus)
        costs.append(1 / (1 + np.exp(-settings.steepness * mu)) if settings.activation == "sigmoid" else mu)
    cost = np.mean([np.mean(np.array(costs)[start.labels == label]) for label in set(start.labels)])
    rank = len(omega)
    logdet = -np.log(np.linalg.det(rank * omega @ omega.T)) / rank
    volumes = []
    for label in range(len(prototypes)):
        if settings.volume_loss == "anchored":
            volumes.append(anchored_by_definition(start.rows[start.labels == label], start.prototypes[label]))
        else:
            volumes.append(unanchored_by_definition(z, prototypes[label]))
    return cost + settings.logdet_weight * logdet + settings.volume_scale * np.mean(volumes)


@pytest.mark.parametrize("params", [{}, {"activation": "identity", "rank": 4}, {"rank": 1}])
@pytest.mark.parametrize("loss", LOSSES)
def test_objective_equals_its_equation_whatever_the_padding(params, loss):
    settings = LvqSettings(**EVERYTHING, **params, volume_loss=loss)
    starts = [draw_initial_state(problem, settings, True) for problem in (wine(), blobs(31, 5), blobs(9, 20, 4))]
    starts[0].prototypes[1, 0] += 1  # beyond the fence
    fits = PaddedFits.from_starts(starts, settings, CPU)
    objective = BatchObjective(settings, True, CPU)
    loss = objective.loss(objective.terms(fits, fits.omega, fits.prototypes))
    np.testing.assert_allclose(loss, [objective_by_definition(start, settings) for start in starts], rtol=1e-7)


def descend(stepper, problems, adaptive, params, *device):
    settings = LvqSettings(**params)
    starts = [draw_initial_state(problem, settings, adaptive) for problem in problems]
    descent = Descent(stepper(starts, settings, adaptive, *device), len(starts), settings, adaptive)
    while not descent.done:
        descent.take_round()
    return descent.progress


@pytest.mark.parametrize("adaptive", [True, False])
@pytest.mark.parametrize(
    "params",
    [
        {"tolerance": 1e-6},
        EVERYTHING,
        {**EVERYTHING, "volume_scale": 3, "class_weight": None},
        {**EVERYTHING, "volume_loss": "unanchored"},
        # On a line, prototypes span no volume, and rounding grows from step to step.
        {
            **EVERYTHING,
            "volume_loss": "unanchored",
            "activation": "identity",
            "rank": 1,
            "logdet_weight": 0,
            "max_steps": 5,
        },
    ],
)
def test_compiled_steps_of_single_fits_equal_autograd_on_a_padded_batch(adaptive, params):
    # They differ in rows, width, rank and classes, and the last is large enough to train on draws.
    problems = [wine(), blobs(40, 4), blobs(12, 16, 4), blobs(1100, 3)]
    together = descend(BatchStepper, problems, adaptive, params, CPU)
    assert len({progress.steps for progress in together}) > 1 or "max_steps" in params
    for problem, progress in zip(problems, together, strict=True):
        (alone,) = descend(CompiledStepper, [problem], adaptive, params)
        assert (alone.steps, alone.converged) == (progress.steps, "max_steps" not in params)
        assert alone.snapshot.terms == pytest.approx(progress.snapshot.terms, abs=1e-7)
        np.testing.assert_allclose(alone.snapshot.omega, progress.snapshot.omega, atol=1e-7)
        np.testing.assert_allclose(alone.snapshot.prototypes, progress.snapshot.prototypes, atol=1e-7)


@pytest.mark.parametrize("stepper", [(CompiledStepper,), (BatchStepper, CPU)])
@pytest.mark.parametrize(
    "params",
    [{"logdet_weight": 1e308}, *({**EVERYTHING, "volume_scale": 1e308, "volume_loss": loss} for loss in LOSSES)],
)
def test_a_diverged_fit_stops_without_an_error(stepper, params):
    (progress,) = descend(stepper[0], [wine()], True, params, *stepper[1:])
    assert not np.isfinite(progress.loss)
    assert (progress.steps, progress.converged) == (20, False)


@pytest.mark.parametrize("loss", LOSSES)
def test_gradient_equals_finite_differences(loss):
    settings = LvqSettings(**EVERYTHING, volume_loss=loss)
    fits = PaddedFits.from_starts([draw_initial_state(blobs(20, 3), settings, True)], settings, CPU)
    objective = BatchObjective(settings, True, CPU)
    point = (fits.omega.clone().requires_grad_(), fits.prototypes.clone().requires_grad_())
    assert torch.autograd.gradcheck(lambda *at: objective.loss(objective.terms(fits, *at)), point)


def test_unanchored_loss_of_two_prototypes_is_their_inverse_spread():
    prototypes = torch.tensor([[[[0.0, 0.0], [3.0, 4.0]]]], dtype=torch.float64)
    one = torch.ones(1, dtype=torch.float64)
    loss = unanchored_loss(contrasts(2) @ prototypes, 4 * one, 2 * one, torch.ones(1, 1, dtype=torch.bool))
    assert float(loss) == pytest.approx(2 * np.sqrt(2) / 5, rel=1e-6)


@pytest.mark.parametrize("problem", [wine(), blobs(1100, 3)])
@pytest.mark.parametrize("loss", LOSSES)
def test_a_step_keeps_to_its_device_and_never_reads_a_value(problem, loss):
    settings = LvqSettings(**EVERYTHING, volume_loss=loss)
    elsewhere = torch.device("meta")
    starts = [draw_initial_state(problem, settings, True)]
    fits = PaddedFits.from_starts(starts, settings, elsewhere)
    (draw,) = draw_round(starts, 1, elsewhere)
    objective = BatchObjective(settings, True, elsewhere)
    with FakeTensorMode(allow_non_fake_inputs=True), OneDevice():
        objective.step(fits, fits.rank / 100, 1, draw)
        assert objective.loss(objective.terms(fits, fits.omega, fits.prototypes)).device == elsewhere


@needs_gpu
@pytest.mark.parametrize("family", ["gmlvq", "glvq"])
@pytest.mark.parametrize("problem", [wine(), blobs(1100, 3)])
def test_cuda_agrees_with_the_cpu(family, problem):
    cpu, cuda = (fit(problem, family, device, **EVERYTHING) for device in ("cpu", "auto"))
    assert cuda.device == "cuda"
    np.testing.assert_allclose(cuda.model.prototypes, cpu.model.prototypes, atol=1e-5)


@pytest.mark.parametrize("adaptive", [True, False])
def test_torch_goes_on_from_the_variables_of_the_compiled_stepper(adaptive):
    settings = LvqSettings(**EVERYTHING)
    starts = [draw_initial_state(wine(), settings, adaptive)]
    compiled = CompiledStepper(starts, settings, adaptive)
    compiled.advance({0: 0.1}, steps_taken=0, steps=5)
    batched = BatchStepper(starts, settings, adaptive, CPU)
    batched.set_variables(compiled.variables())
    for stepper in (compiled, batched):
        stepper.advance({0: 0.1}, steps_taken=5, steps=5)
    for name, expected in compiled.variables().items():
        np.testing.assert_allclose(batched.variables()[name], expected, atol=1e-9, err_msg=name)


@numba.njit
def allocate_as_a_kernel_does(length):
    return np.empty(length)


@pytest.mark.parametrize("n_rows", [8, 12, 16])
def test_a_small_fits_last_digits_do_not_depend_on_where_its_arrays_lie(n_rows):
    settings = LvqSettings.from_params(EVERYTHING)
    for seed in range(10):
        start = draw_initial_state(blobs(n_rows, 5, seed=seed), settings, True)
        outcomes = set()
        for stride in (1, -1, 3, -3):
            stepper = CompiledStepper([start], settings, True)
            arrays = [allocate_as_a_kernel_does(n_rows) for _ in range(200)]
            arrays.sort(key=lambda array: array.ctypes.data)
            # The kernel gets the places that were freed last: side by side, or apart.
            for position in range(100, 100 + 20 * stride, stride):
                arrays[position] = None
            (snapshot,) = stepper.advance({0: 0.05}, 0, 10)
            outcomes.add((*snapshot.terms.values(), snapshot.omega.tobytes(), snapshot.prototypes.tobytes()))
        assert len(outcomes) == 1
