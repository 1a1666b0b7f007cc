"""The anchored volume loss spreads a class's prototypes over its rows, whatever shape the class has."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.spatial.distance import cdist, pdist

from analysis.prototypes.diversity import coverage
from tests.helpers.problems import blobs, fit, pictures, wine
from trainables.core.fit import TrainingData

FAMILIES = ["gmlvq", "glvq"]


def coverage_of(model, problem):
    embedded = model.embed(problem.rows[:])
    return coverage(problem.rows, problem.labels, embedded, model.distances(embedded), model.prototype_labels)


@pytest.mark.parametrize("family", FAMILIES)
@pytest.mark.parametrize("problem", [wine(), blobs(1500, 4), pictures(200)], ids=["wine", "drawn rows", "images"])
def test_the_scale_raises_coverage(family, problem):
    plain = fit(problem, family, prototypes_per_class=5).model
    spread = fit(problem, family, prototypes_per_class=5, volume_scale=0.3).model
    assert coverage_of(spread, problem) > coverage_of(plain, problem) + 0.1


def reach(model, problem):
    """The first class's furthest prototype from its mean, in units of its furthest row."""
    rows = problem.rows[problem.labels == 0]
    centre = rows.mean(axis=0, keepdims=True)
    return cdist(model.decoded[model.prototype_labels == 0], centre).max() / cdist(rows, centre).max()


@pytest.mark.parametrize("count", [5, 40])
def test_at_the_largest_scale_prototypes_stay_by_their_class(count):
    assert reach(fit(wine(), prototypes_per_class=count, volume_scale=10).model, wine()) < 1.1


def test_the_unanchored_loss_throws_prototypes_out_of_their_class():
    model = fit(wine(), prototypes_per_class=5, volume_scale=0.05, volume_loss="unanchored").model
    assert reach(model, wine()) > 2


@pytest.mark.parametrize("family", FAMILIES)
@pytest.mark.parametrize(
    "odd_rows",
    [np.full((1, 13), 3.0), np.full((9, 13), 3.0), 3 + 1e-7 * np.eye(13)],
    ids=["one row", "equal rows", "almost equal rows"],
)
def test_a_class_without_spread_holds_its_prototypes_and_halts_no_other(family, odd_rows):
    rows = np.vstack([wine().rows, odd_rows])
    labels = np.append(wine().labels, [3] * len(odd_rows))
    fitted = fit(TrainingData(rows, labels, 0), family, prototypes_per_class=5, volume_scale=1)
    assert fitted.converged
    assert cdist(fitted.model.decoded[15:], odd_rows).max() < 0.3
    assert coverage_of(fitted.model, wine()) > 0.6


@pytest.mark.parametrize("family", FAMILIES)
def test_in_one_dimension_prototypes_line_up_inside_their_class(family):
    labels = np.arange(200) // 100
    rows = (np.linspace(0, 1, 200) + labels)[:, None]
    model = fit(TrainingData(rows, labels, 0), family, prototypes_per_class=3, volume_scale=1).model
    first_class = model.decoded[:3]
    assert pdist(first_class).min() > 0.15
    assert np.abs(first_class - 0.25).max() < 0.35


def test_a_class_without_weight_does_not_break_the_fit():
    problem = replace(wine(), weights=(wine().labels > 0).astype(float))
    assert fit(problem, prototypes_per_class=3, volume_scale=1).converged


def test_an_outlier_draws_no_prototype_to_itself():
    problem = blobs(400, 3)
    problem.rows[0] = 12
    model = fit(problem, prototypes_per_class=3, volume_scale=1).model
    assert model.decoded.max() < 6
