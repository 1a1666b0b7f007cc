"""The search's cross-validation, and that nothing leaks into it."""

import numpy as np
import pandas as pd
import pytest

import study
from study.storage.folder import StudyFolder
from study.storage.keys import Batch
from tests.helpers.studies import FIXED, patients, run_here

ABOUT_ROWS = ("assigned", "neighbours", "distances")  # arrays that describe rows, and not the model


def is_same_model(first, second):
    if first.preprocessor != second.preprocessor:
        return False
    names = first.arrays.keys() - ABOUT_ROWS
    return all(np.allclose(first.arrays[name], second.arrays[name], rtol=0, atol=1e-9) for name in names)


def test_each_repeat_holds_each_row_out_once(finished):
    predictions = study.load(finished).predictions.query("purpose == 'search'")
    rows = predictions.groupby(["trial", "repeat"])["row"].agg(sorted)
    assert rows.tolist() == [list(range(90))] * 6 * 2


def test_changing_a_row_changes_exactly_the_models_that_train_on_it(tmp_path):
    changed = patients()
    changed.loc[7, ["a", "b", "ward"]] = [1e4, np.nan, "unheard of"]
    space = FIXED | {"prototypes_per_class": 2, "volume_scale": 0.01}
    fields = {"target": "diagnosis", "space": space, "repeats": 2, "stop_after": 1}
    run_here(tmp_path / "before", data=patients(), **fields)
    run_here(tmp_path / "after", data=changed, **fields)

    before = StudyFolder(tmp_path / "before").stored_fits(Batch("search", 0))
    after = StudyFolder(tmp_path / "after").stored_fits(Batch("search", 0))
    unchanged = [(key.repeat, key.fold) for key in before if is_same_model(before[key], after[key])]
    holding_it_out = StudyFolder(tmp_path / "before").folds("search")[:, 7]
    assert unchanged == list(enumerate(holding_it_out))


@pytest.mark.parametrize(("role", "low", "high"), [("drop", 0.9, 1), ("group", 0, 0.7)])
def test_subjects_leak_across_folds_unless_they_are_groups(tmp_path, role, low, high):
    rng = np.random.default_rng(0)
    subject = np.arange(24).repeat(4)
    table = pd.DataFrame(rng.normal(size=(24, 30))[subject] + 0.01 * rng.normal(size=(96, 30)))
    table = table.assign(who=subject, y=subject % 2)
    results = run_here(tmp_path, data=table, target="y", space=FIXED, stop_after=1, **{role: "who"})
    assert low < results.trials["accuracy"][0] <= high


@pytest.mark.slow
def test_a_diverged_trial_is_recorded_and_the_study_goes_on(tmp_path):
    space = {"prototypes_per_class": 2, "volume_scale": [1e308, 0.01]}
    results = run_here(tmp_path, data=patients(), target="diagnosis", search="grid", space=space)
    assert results.summary["trials"] == {"complete": 1, "failed": 1}
    assert results.summary["recommended"]["trial"] == 1
    assert results.fits.query("trial == 0")["status"].tolist() == ["failed"] * 3
