"""All state comes from the folder, so the way by which a study reached its size changes nothing."""

import shutil

import numpy as np
import pandas as pd
import pytest

import study
from study.reporting.catalogue import TABLES
from tests.helpers.studies import FIXED, contents, patients, resume, run_here

PATIENTS = {"data": patients(), "target": "diagnosis"}
TWO_CONFIGURATIONS = {"data": "iris", "space": FIXED | {"prototypes_per_class": [1, 2], "max_steps": 20}}


@pytest.mark.slow
def test_order_interruption_and_extension_change_nothing(tmp_path):
    fields = PATIENTS | {"sensitive": "sex", "window": 3, "folds": 2, "explain_trials": 2, "space": {"max_steps": 40}}
    straight = run_here(tmp_path / "straight", trials=14, **fields)

    assert not run_here(tmp_path / "winding", at_once=3, stop_after=2, trials=5, **fields).finished
    assert run_here(tmp_path / "winding", at_once=2, trials=5, **fields).finished
    winding = run_here(tmp_path / "winding", at_once=4, trials=14, **fields)

    assert winding.summary == straight.summary
    for name in TABLES:
        pd.testing.assert_frame_equal(getattr(winding, name), getattr(straight, name), check_exact=True)


@pytest.mark.slow
def test_other_explain_settings_add_batches_and_repeat_no_search(finished, tmp_path):
    folder = shutil.copytree(finished, tmp_path / "study")
    before = contents(folder / "batches")
    assert resume(folder, shuffles=0, explain={"background": 5}).finished
    after = contents(folder / "batches")
    assert before.items() < after.items()
    added = {path.parent.name.partition("-")[0] for path in after.keys() - before.keys()}
    assert added == {"confirm", "reseed", "explain", "reliance", "halves"}


@pytest.mark.slow
def test_a_used_up_space_finishes_a_study_early(tmp_path):
    results = run_here(tmp_path, trials=9, **TWO_CONFIGURATIONS)
    assert results.finished
    assert len(results.trials) == 2


@pytest.mark.slow
def test_a_begun_extension_is_not_finished(tmp_path):
    assert run_here(tmp_path, trials=1, **TWO_CONFIGURATIONS).finished
    assert not run_here(tmp_path, trials=9, stop_after=0, **TWO_CONFIGURATIONS).finished


def test_a_study_without_fits_has_only_the_tables_about_its_data(tmp_path):
    results = run_here(tmp_path, stop_after=0, data="iris")
    assert results.summary["best"] is None
    assert [name for name in TABLES if not getattr(results, name).empty] == ["people", "row_flow", "effects"]


@pytest.mark.slow
def test_the_sampler_is_told_the_score_of_a_trial_that_lacks_an_objective(tmp_path, told):
    fields = {"model": ["panvae", "blackbox"], "space": {"epochs": 2}, "window": 1, "folds": 2}
    trials = run_here(tmp_path, trials=3, stop_after=3, **PATIENTS, **fields).trials
    assert trials["model"][1] == "blackbox"
    np.testing.assert_equal(told[1], [trials["accuracy"][1], np.nan])


def test_the_sampler_is_told_nothing_of_a_failed_trial(tmp_path, told):
    space = {"prototypes_per_class": 2, "volume_scale": 1e308}
    run_here(tmp_path, trials=2, window=1, space=space, **PATIENTS)
    assert told == {0: None}


@pytest.mark.slow
def test_an_image_study_resumes_fit_by_fit(pictured, tmp_path):
    folder = shutil.copytree(pictured[0], tmp_path / "study")
    before = contents(folder / "batches")
    shutil.rmtree(folder / "batches/search-0001-fit1")
    shutil.rmtree(next(folder.glob("batches/explain-0000-*-fit0")))
    assert study.load(folder).trials["trial"].tolist() == [0, 2]

    # Two further jobs explain the fit that was searched again, and measure what it relies on.
    assert resume(folder, stop_after=4).finished
    assert contents(folder / "batches") == before
