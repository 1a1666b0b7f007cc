"""The suite that every metric passes."""

import numpy as np
import pytest

import study
from study.metrics.base import FitMetric, Need, TrialMetric
from study.metrics.registry import METRICS, fit_metrics, label_of, objective_names, score_names
from study.storage.keys import KEY
from study.storage.trial_records import figure_columns
from tests.helpers.problems import bars
from tests.helpers.studies import patients, run_here, save_classes
from trainables.registry import FAMILIES

every_metric = pytest.mark.parametrize("metric", METRICS.values(), ids=METRICS)
every_fit_metric = pytest.mark.parametrize("metric", fit_metrics(), ids=lambda metric: metric.name)

TWO_PROTOTYPES = {"prototypes_per_class": 2, "volume_scale": 0.01, "max_steps": 30}
SEARCH_ALONE = {"data": patients(120), "target": "diagnosis", "trials": 1, "stop_after": 1, "space": TWO_PROTOTYPES}
ALL_NEEDS = set(Need) - {Need.PROBABILITIES, Need.HEAT_MAPS}
EVERYTHING = {"sensitive": "sex", "objectives": ["accuracy", "log_loss"]}
ON_IMAGES = {"model": "gmlvq", "target": None, "objectives": ["accuracy", "map_halves"], "stop_after": 3}
# A study's fields, and the needs that its model and its data meet.
SETTINGS = {
    "everything": (EVERYTHING, ALL_NEEDS | {Need.PROBABILITIES}),
    "images": (ON_IMAGES, {Need.PROTOTYPES, Need.RELEVANCE_MATRIX, Need.HEAT_MAPS}),
    "no matrix": ({"sensitive": "sex", "model": "glvq"}, ALL_NEEDS - {Need.RELEVANCE_MATRIX}),
    "no sensitive column": ({}, {Need.PROTOTYPES, Need.RELEVANCE_MATRIX}),
    "small groups": (
        {"sensitive": "sex", "data": patients(120).assign(sex=["f"] * 116 + ["m"] * 4)},
        ALL_NEEDS - {Need.SOLID_GROUPS},
    ),
    "black box": (
        {"sensitive": "sex", "model": "blackbox", "space": {"epochs": 2}},
        {Need.SENSITIVE_COLUMN, Need.SOLID_GROUPS},
    ),
}


@pytest.fixture(
    scope="module",
    params=[
        pytest.param(name, marks=[pytest.mark.slow] if name in ("black box", "images") else []) for name in SETTINGS
    ],
)
def measured(request, tmp_path_factory):
    """The row of one trial, and the needs that were met in it."""
    fields, met = SETTINGS[request.param]
    if request.param == "images":
        fields = fields | {"data": tmp_path_factory.mktemp("images")}
        save_classes(fields["data"], *bars(36))
    results = run_here(tmp_path_factory.mktemp("measured"), **SEARCH_ALONE | fields)
    return results.trials.iloc[0], met


@pytest.fixture(scope="module")
def twice(tmp_path_factory):
    """Two runs of one trial, in the second of which the metrics were computed in the opposite order."""
    fields = SEARCH_ALONE | EVERYTHING
    first = run_here(tmp_path_factory.mktemp("first"), **fields)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("study.metrics.registry.METRICS", dict(reversed(METRICS.items())))
        second = run_here(tmp_path_factory.mktemp("second"), **fields)
    return first, second


@pytest.fixture(scope="module")
def diverged(tmp_path_factory):
    space = TWO_PROTOTYPES | {"volume_scale": 1e308}
    return run_here(tmp_path_factory.mktemp("diverged"), **SEARCH_ALONE | EVERYTHING | {"space": space})


@every_metric
def test_it_is_measured_on_a_fit_or_on_a_trial(metric):
    assert isinstance(metric, FitMetric | TrialMetric)
    assert label_of(metric.name) == metric.label


@every_metric
def test_its_name_is_that_of_no_other_column(metric):
    parameters = {parameter.name for family in FAMILIES.values() for parameter in family.parameters}
    beside_fits = {*KEY, "purpose", "trial", "shuffle", "model", "steps", "loss", "device", "recalls", "coding"}
    assert metric.name.isidentifier()
    assert metric.name not in parameters | beside_fits
    assert figure_columns().count(metric.name) == 1


@every_metric
def test_a_spec_takes_it_exactly_if_it_is_an_objective(metric):
    fields = {"objectives": ["accuracy", metric.name]}
    if metric.is_objective:
        assert metric.name in study.Spec.parse(fields).objectives
    else:
        with pytest.raises(study.StudyError, match=metric.name):
            study.Spec.parse(fields)


@pytest.mark.parametrize("name", score_names())
def test_a_score_is_an_objective_that_every_model_has_and_of_which_more_is_better(name):
    assert name in objective_names()
    assert METRICS[name].needs == ()
    assert METRICS[name].higher_is_better


@every_metric
def test_it_is_a_number_exactly_where_its_needs_are_met(metric, measured):
    row, met = measured
    if met.issuperset(metric.needs):
        assert np.isfinite(row[metric.name])
    else:
        assert np.isnan(row[metric.name])


@pytest.mark.parametrize("name", objective_names())
def test_an_objective_has_an_error_bar_wherever_it_has_a_value(name, measured):
    row, _ = measured
    if np.isnan(row[name]):
        assert np.isnan(row[f"{name}_error"])
    else:
        assert row[f"{name}_error"] >= 0


@every_metric
def test_it_depends_neither_on_the_run_nor_on_the_other_metrics(metric, twice):
    first, second = twice
    np.testing.assert_array_equal(first.trials[metric.name], second.trials[metric.name])


@every_metric
def test_a_failed_trial_has_none(metric, diverged):
    assert diverged.trials["status"].tolist() == ["failed"]
    assert np.isnan(diverged.trials[metric.name][0])


@every_fit_metric
def test_a_trial_has_the_mean_of_its_fits_where_every_fold_has_every_class(metric, twice):
    results, _ = twice
    of_fits = results.fits[metric.name].tolist()
    assert results.trials[metric.name][0] == pytest.approx(np.mean(of_fits), nan_ok=Need.HEAT_MAPS in metric.needs)
