"""What is particular to the training of GMLVQ and GLVQ."""

from dataclasses import replace

import numpy as np
import pytest

from analysis.explanations import profiles
from tests.helpers.problems import blobs, fit, rare_class, wine
from trainables.core.protocols import TrainingData
from trainables.lvq.initialisation import draw_initial_state
from trainables.lvq.settings import LvqSettings
from trainables.lvq.trainer import FitGroup
from trainables.registry import FAMILIES

EVERYTHING = {"prototypes_per_class": 3, "volume_scale": 0.02, "class_weight": "balanced"}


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
@pytest.mark.parametrize("loss", ["anchored", "unanchored"])
def test_one_row_in_two_classes_and_deficient_rank_stay_finite(family, rows, loss):
    labels = np.array([0, 1, 0, 1])
    fitted = fit(TrainingData(rows, labels, 0), family, max_steps=200, volume_loss=loss, **EVERYTHING)
    assert np.isfinite(fitted.loss)
    assert np.isfinite(fitted.model.cost(rows, labels)).all()
    assert np.isfinite(profiles.cip(fitted.model.omega, np.arange(rows.shape[1]))).all()


def test_logdet_weight_raises_the_effective_rank():
    ranks = [profiles.effective_rank(fit(wine(), logdet_weight=weight).model.omega) for weight in (0, 0.03, 10)]
    assert ranks[0] < 2.5 < ranks[1] < 12.5 < ranks[2] <= 13


def test_the_unanchored_loss_spreads_the_prototypes():
    def spread(scale):
        model = fit(wine(), prototypes_per_class=3, volume_scale=scale, volume_loss="unanchored").model
        return model.prototypes.reshape(3, 3, -1).std(axis=1).sum() / model.embed(wine().rows).std(axis=0).sum()

    assert spread(0.05) > 1.5 * spread(0)


@pytest.mark.parametrize("count", [600, 3000])
def test_class_weights_recover_a_rare_class(count):
    problem = rare_class(count)

    def recall(class_weight):
        model = fit(problem, class_weight=class_weight).model
        return model.predict(problem.rows[problem.labels == 1]).mean()

    assert recall(None) < 0.3
    assert recall("balanced") > 0.6


def test_the_seed_changes_omega_and_the_prototypes():
    first, second = (draw_initial_state(wine(seed=seed), LvqSettings(), True) for seed in (0, 1))
    assert np.linalg.norm(first.omega - second.omega) > 0.3
    assert not np.allclose(first.prototypes, second.prototypes, atol=0.01)


def test_a_group_that_steps_together_gives_each_fit_its_own_result_and_history():
    problems = [replace(problem, on_epoch=lambda model: {}) for problem in (wine(), blobs(40, 4))]
    group = FitGroup(problems, LvqSettings(**EVERYTHING), adaptive=True, device="cpu")
    while not group.descent.done:
        group.take_round()
    for number, problem in enumerate(problems):
        alone = fit(problem, **EVERYTHING)
        assert group.result(number).history == alone.history
        np.testing.assert_array_equal(group.result(number).model.decoded, alone.model.decoded)


def test_with_two_classes_the_probability_of_a_label_is_one_less_its_cost():
    problem = blobs(40, 4)
    model = fit(problem, prototypes_per_class=2).model
    of_label = model.probabilities(problem.rows)[np.arange(40), problem.labels]
    np.testing.assert_allclose(of_label, 1 - model.cost(problem.rows, problem.labels), atol=1e-12)
