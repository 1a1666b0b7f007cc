"""A new metric is one definition and one entry in the registry."""

import numpy as np
import pytest

import study
from study.metrics.base import Estimate, FitMetric, Need, TrialMetric
from study.metrics.registry import METRICS
from study.reporting.outputs import conclude
from study.storage.folder import StudyFolder
from tests.helpers.studies import patients, run_here

FIELDS = {
    "data": patients(),
    "target": "diagnosis",
    "space": {"max_steps": 20},
    "verdict_trials": 0,
    "explain_trials": 1,
}

MISTAKES = FitMetric(
    "mistakes", "mistakes", higher_is_better=False, compute=lambda fit: float(np.sum(fit.predicted != fit.labels))
)
EVER_WRONG = TrialMetric(
    "ever_wrong",
    "rows that are ever wrong",
    higher_is_better=False,
    compute=lambda trial: Estimate(float((trial.predicted != trial.labels).any(axis=(0, 1)).sum()), 0.0),
)
PROTOTYPES = FitMetric(
    "n_prototypes",
    "number of prototypes",
    higher_is_better=False,
    needs=(Need.PROTOTYPES,),
    compute=lambda fit: len(fit.geometry.model.prototypes),
)


def wrong_predictions(results):
    return results.predictions.query("purpose == 'search' and label != predicted")


def test_a_fit_metric_is_stored_with_each_fit_and_averaged(tmp_path, monkeypatch):
    monkeypatch.setitem(METRICS, MISTAKES.name, MISTAKES)
    results = run_here(tmp_path, trials=1, stop_after=1, **FIELDS)
    by_fold = np.bincount(wrong_predictions(results)["fold"], minlength=3)
    assert by_fold.any()
    assert results.fits["mistakes"].tolist() == by_fold.tolist()
    assert results.trials["mistakes"][0] == pytest.approx(by_fold.mean())


def test_a_trial_metric_is_computed_from_what_the_search_stored(tmp_path, monkeypatch):
    monkeypatch.setitem(METRICS, EVER_WRONG.name, EVER_WRONG)
    results = run_here(tmp_path, trials=1, repeats=2, stop_after=1, objectives=["accuracy", "ever_wrong"], **FIELDS)
    assert results.trials["ever_wrong"][0] == wrong_predictions(results)["row"].nunique() > 0


def test_the_search_pursues_it_in_its_direction(tmp_path, monkeypatch, told):
    monkeypatch.setitem(METRICS, PROTOTYPES.name, PROTOTYPES)
    trials = run_here(
        tmp_path, trials=2, window=1, stop_after=2, objectives=["accuracy", "n_prototypes"], **FIELDS
    ).trials
    assert told == {0: [trials["accuracy"][0], -2]}


def test_a_whole_study_has_its_front_along_it(tmp_path, monkeypatch):
    monkeypatch.setitem(METRICS, PROTOTYPES.name, PROTOTYPES)
    far_apart = patients().assign(marker=lambda table: 100.0 * (table["diagnosis"] == "ill"))
    fields = FIELDS | {"data": far_apart, "space": {"prototypes_per_class": [3, 1, 2]}, "search": "grid"}
    results = run_here(tmp_path, objectives=["accuracy", "n_prototypes"], **fields)
    assert results.finished
    assert results.trials[["accuracy", "n_prototypes"]].to_numpy().tolist() == [[1, 6], [1, 2], [1, 4]]
    assert results.pareto["trial"].tolist() == [1]


@pytest.mark.slow
def test_the_report_names_it_in_words(tmp_path, monkeypatch):
    monkeypatch.setitem(METRICS, PROTOTYPES.name, PROTOTYPES)
    run_here(tmp_path, trials=2, objectives=["accuracy", "n_prototypes"], **FIELDS)
    conclude(StudyFolder(tmp_path))
    assert PROTOTYPES.label in (tmp_path / "report.html").read_text()


@pytest.mark.parametrize("kind", [FitMetric, TrialMetric])
@pytest.mark.parametrize("need", [Need.RELEVANCE_MATRIX, Need.SENSITIVE_COLUMN, Need.SOLID_GROUPS])
def test_it_is_never_computed_without_what_it_needs(tmp_path, monkeypatch, kind, need):
    needy = kind("needy", "needy", needs=(need,), compute=lambda evidence: pytest.fail("it was computed"))
    monkeypatch.setitem(METRICS, needy.name, needy)
    results = run_here(tmp_path, model="glvq", trials=1, stop_after=1, **FIELDS)
    assert results.trials["needy"].isna().tolist() == [True]


def test_an_older_study_gains_a_trial_metric_despite_its_index(finished, monkeypatch):
    monkeypatch.setitem(METRICS, EVER_WRONG.name, EVER_WRONG)
    results = study.load(finished)
    assert (
        results.trials["ever_wrong"].tolist() == wrong_predictions(results).groupby("trial")["row"].nunique().tolist()
    )


def test_an_older_study_opens_without_a_fit_metric(finished, monkeypatch):
    worst = FitMetric("worst", "worst", compute=MISTAKES.compute, pool=lambda fits: fits["worst"].max())
    monkeypatch.setitem(METRICS, worst.name, worst)
    results = study.load(finished)
    assert results.trials["worst"].isna().tolist() == [True] * 6
