"""Studies that stop trials early: what they store, what they report, and what must not change them."""

import shutil
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import study
from study.config.spec import Spec
from study.errors import StudyError
from study.prepare import checked_request
from study.reporting.console.summary import print_summary
from study.reporting.panels import search
from study.results.snapshot import Snapshot
from study.search.stopping import Standing, stopping_for
from study.storage.folder import INDEX, REPORT, StudyFolder
from study.storage.keys import Batch, Trial
from tests.conftest import built_once
from tests.helpers.studies import FORMAT_1, assert_same_results, planted, resume, run_here
from tests.study.reporting.views import view_of
from tests.study.results.test_statements import check_study

SPACE = {"max_steps": 20, "prototypes_per_class": 2}
SEARCH = {"data": planted(3, 1.0, 60), "target": "y", "repeats": 2, "window": 2, "space": SPACE}
FIELDS = SEARCH | {"trials": 10, "explain_trials": 1, "verdict_trials": 0}
N_FITS = 6


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return built_once(tmp_path_factory, "stopping", lambda home: run_here(home / "study", **FIELDS))


@pytest.fixture(scope="module")
def results(folder):
    return study.load(folder)


@pytest.fixture(scope="module")
def stopped(results):
    numbers = results.trials.query("status == 'stopped'")["trial"].tolist()
    assert len(numbers) > 1
    return numbers


def settled(out, **fields):
    return checked_request({"out": out, **fields})[1].manifest.spec.stop_early


@pytest.mark.parametrize(
    ("fields", "stops"),
    [
        ({}, True),
        ({"stop_early": False}, False),
        ({"epsilon": 0.1}, False),
        ({"epsilon": 0.1, "stop_early": True}, True),
    ],
)
def test_a_new_study_stops_trials_unless_it_says_no_or_sets_epsilon(tmp_path, fields, stops):
    assert settled(tmp_path, data="iris", **fields) is stops


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"search": "grid"}, "grid"),
        ({"folds": 3, "repeats": 1}, "3 splits"),
        ({"objectives": ["accuracy", "cip_stability"]}, "cip_stability"),
    ],
)
def test_where_no_trial_can_be_stopped_it_is_off_and_cannot_be_asked_for(tmp_path, fields, cause):
    assert settled(tmp_path, data="iris", **fields) is False
    with pytest.raises(StudyError, match=cause):
        settled(tmp_path, data="iris", stop_early=True, **fields)


def test_a_study_of_format_1_goes_on_without_stopping():
    assert settled(FORMAT_1, trials=30) is False
    with pytest.raises(StudyError, match="stop_early = False, not True"):
        settled(FORMAT_1, stop_early=True)


def test_only_trials_of_its_own_family_are_a_trials_rivals():
    earlier = [
        Standing(Trial(number, model, {}), {}, [0.9], np.full((15, 1), 0.9)) for number, model in enumerate("aba")
    ]
    spec = Spec(objectives="accuracy")
    assert stopping_for(Trial(9, "a", {}), earlier, spec, n_rows=100).rivals == (0, 2)
    assert stopping_for(Trial(9, "c", {}), earlier, spec, n_rows=100) is None


@pytest.mark.slow
class TestAStudyWithStoppedTrials:
    def test_it_goes_on_as_it_began(self, folder):
        assert settled(folder, **FIELDS, folds=3, epsilon=0.1) is True
        with pytest.raises(StudyError, match="another study"):
            settled(folder, stop_early=False)

    def test_the_summary_counts_them_and_warns_of_no_failure(self, results, stopped):
        assert results.finished
        assert results.summary["trials"] == {"complete": 10 - len(stopped), "failed": 0, "stopped": len(stopped)}
        assert "failed_trials" not in results.summary["warning_codes"]

    def test_exactly_those_have_fewer_fits(self, results, stopped):
        n_fits = results.fits.query("purpose == 'search'").groupby("trial").size()
        assert n_fits[n_fits < N_FITS].index.tolist() == stopped

    def test_they_have_a_reason_and_no_figures_or_roles(self, results, stopped):
        rows = results.trials.set_index("trial").loc[stopped]
        assert rows["reason"].notna().all()
        assert rows[["accuracy", "diversity", "score_error", "cip_stability"]].isna().all(axis=None)
        assert not rows[["best", "recommended", "close_to_optimum", "pareto"]].any(axis=None)

    def test_an_estimate_is_the_rivals_mean_plus_the_lead_over_them_so_far(self, folder, results, stopped):
        scores = results.fits.query("purpose == 'search'").pivot(index="trial", columns=["repeat", "fold"])["accuracy"]
        trial = stopped[-1]
        rivals = scores.loc[: trial - FIELDS["window"]].astype(float).dropna()
        expected = rivals.mean(axis=None) + (scores.loc[trial].astype(float) - rivals.mean()).mean()
        table = search.stopped(view_of(folder)).table.set_index("trial")
        assert table.loc[trial, "estimated_accuracy"] == pytest.approx(expected)

    def test_the_findings_the_report_and_the_terminal_tell_of_them(self, folder, results, stopped, capsys):
        check_study(results)
        assert results.findings["search"].n_stopped == results.findings["cases"].n_stopped == len(stopped)
        assert results.findings["accuracy"].n_trials == 10
        assert "Stopped trials" in (folder / REPORT).read_text()
        assert f"{len(stopped)} more trials" in " ".join(results.answers[0].details)
        print_summary(results, StudyFolder(folder), details=True)
        assert f"{len(stopped)} more trials" in " ".join(capsys.readouterr().out.split())

    def test_a_stopped_trial_has_no_model(self, results, stopped):
        with pytest.raises(StudyError, match="stopped early"):
            results.model(trial=stopped[0])

    def test_the_index_repeats_the_batches(self, folder, results, tmp_path):
        copy = shutil.copytree(folder, tmp_path / "study")
        (copy / INDEX).unlink()
        assert_same_results(study.load(copy), results)

    def test_stopped_trials_count_in_the_correction(self, folder, results, stopped, tmp_path):
        copy = StudyFolder(shutil.copytree(folder, tmp_path / "study"))
        for batch in Snapshot(copy).batches_of("search"):
            if batch.trial in stopped:
                copy.remove_batch(batch)
        without = study.load(copy.path).summary
        assert without["recommended"] == results.summary["recommended"]
        assert without["corrected"]["accuracy"] != results.summary["corrected"]["accuracy"]

    def test_order_interruption_and_extension_change_nothing(self, results, tmp_path):
        assert not run_here(tmp_path, at_once=3, stop_after=4, **FIELDS | {"trials": 7}).finished
        assert run_here(tmp_path, at_once=2, **FIELDS | {"trials": 7}).finished
        assert_same_results(run_here(tmp_path, at_once=4, **FIELDS), results)

    @pytest.mark.parametrize("engine", ["local", "ray"])
    def test_an_engine_stops_a_trial_alike(self, folder, results, stopped, tmp_path, engine):
        copy = shutil.copytree(folder, tmp_path / "study")
        for trial in stopped:
            shutil.rmtree(copy / f"batches/search-{trial:04d}")
        assert_same_results(study.run_study(out=copy, engine=engine, workers=2), results)

    def test_a_trial_with_a_diverged_fit_is_failed_and_not_stopped(self, folder, stopped, tmp_path):
        copy = StudyFolder(shutil.copytree(folder, tmp_path / "study"))
        copy.remove_batch(Batch("search", stopped[0]))
        trial = copy.trials()[stopped[0]]
        copy.write_trial(replace(trial, params=trial.params | {"volume_scale": 1e308}))
        assert resume(copy.path, stop_after=1).trials["status"][stopped[0]] == "failed"

    def test_a_lost_batch_waits_for_its_lost_rivals_and_is_stopped_alike(self, folder, stopped, tmp_path):
        copy = shutil.copytree(folder, tmp_path / "study")
        for trial in range(stopped[0] + 1):
            shutil.rmtree(copy / f"batches/search-{trial:04d}")
        assert resume(copy, at_once=8).finished
        assert_same_results(study.load(copy), study.load(folder))

    def test_the_sampler_is_told_the_estimates(self, folder, stopped, tmp_path, told):
        resume(shutil.copytree(folder, tmp_path / "study"), trials=12, stop_after=2)
        estimates = search.stopped(view_of(folder)).table.set_index("trial")
        assert told[stopped[0]] == estimates.loc[stopped[0], ["estimated_accuracy", "estimated_diversity"]].tolist()

    def test_without_stopping_all_are_complete_and_their_fits_are_the_same(self, results, tmp_path):
        full = run_here(tmp_path, stop_early=False, stop_after=9, **FIELDS)  # later proposals would rest on estimates
        assert full.summary["trials"] == {"complete": 9, "failed": 0}
        key = ["trial", "repeat", "fold"]
        ours = results.fits.query("purpose == 'search' and trial < 9").set_index(key)
        assert len(ours) < 9 * N_FITS
        pd.testing.assert_frame_equal(ours, full.fits.set_index(key).loc[ours.index], check_exact=True)


@pytest.mark.slow
def test_a_split_is_judged_with_all_its_seeds_and_less_can_be_better(tmp_path):
    objectives = ["balanced_accuracy", "davies_bouldin"]
    results = run_here(tmp_path, seeds=2, objectives=objectives, trials=6, stop_after=6, **SEARCH)
    table = search.stopped(view_of(tmp_path)).table
    n_fits = results.fits.groupby("trial").size()
    assert set(n_fits[table["trial"]]) <= {4, 6, 8}
    assert (table["estimated_davies_bouldin"] > 0).all()
