"""Which people the further fits learn from, and that nothing of a held-out person reaches them."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from benchmarks.error_rates.designs import THREE_REAL, Design
from benchmarks.error_rates.further.memory import MemoryFolder
from study.fitting.stages.clinical.bootstrap import WHOLE_SAMPLE
from study.fitting.stages.clinical.panels import CHOSEN
from study.fitting.stages.registry import STAGES
from study.storage.class_scores import CLASS_SCORES

GROUPED = Design("grouped", 40, THREE_REAL, max_rows=3)


def plans(folder, name, number=None):
    return STAGES[name].plan(folder, STAGES[name].batch(folder.spec, 0, number))


def test_a_bootstrap_sample_has_whole_people_and_as_many_of_each_class_as_the_study():
    folder = MemoryFolder(GROUPED.draw(0))
    data = folder.data
    whole = plans(folder, "bootstrap", 0)[WHOLE_SAMPLE]
    times = pd.Series(np.bincount(whole.training, minlength=len(data.rows)))
    assert (times.groupby(data.groups).nunique() == 1).all()
    by_class = times.groupby([data.labels, data.groups]).first().groupby(level=0).sum()
    assert by_class.tolist() == data.people_by_class.tolist()
    assert whole.held_out.tolist() == times.index[times == 0].tolist()


def test_the_samples_of_a_learning_curve_are_nested_shares_of_whole_people():
    folder = MemoryFolder(Design("even", 40, THREE_REAL, max_rows=3).draw(0), folds=2)
    groups = folder.data.groups
    samples = [fit.training for fit in plans(folder, "learning_curve")[:3]]
    assert set(samples[0]) < set(samples[1]) < set(samples[2])
    assert [len(set(groups[rows])) for rows in samples] == pytest.approx([5, 10, 15], abs=2)
    assert all(np.isin(groups, groups[rows]).sum() == len(rows) for rows in samples)


def test_someone_seen_at_two_sites_trains_the_model_of_neither():
    table = GROUPED.draw(0)
    table["site"] = np.arange(len(table)) // 20
    folder = MemoryFolder(table, site="site")
    fits = plans(folder, "sites")
    assert [set(table["site"][fit.held_out]) for fit in fits] == [{site} for site in table["site"].unique()]
    assert any(len(fit.training) + len(fit.held_out) < len(table) for fit in fits)
    assert not any(set(table["person"][fit.training]) & set(table["person"][fit.held_out]) for fit in fits)


@pytest.mark.parametrize(
    ("stage", "name"), [("panels", CHOSEN), ("panels", CLASS_SCORES), ("covariates", CLASS_SCORES)]
)
def test_a_folds_output_ignores_the_classes_of_the_rows_that_it_holds_out(stage, name):
    table = Design("noise", 30, (0, 0, 0)).draw(0).assign(age=np.arange(30.0))
    folder = MemoryFolder(table, folds=2, covariates=["age"])
    before = folder.run(STAGES[stage]).table(name)
    labels = table["y"].mask(folder.folds("confirm")[0] == 1, table["y"].map({"a": "b", "b": "a"}))
    folder.data = replace(folder.data, rows=folder.data.rows.assign(label=labels))
    after = folder.run(STAGES[stage]).table(name)
    pd.testing.assert_frame_equal(before[before["fold"] == 1], after[after["fold"] == 1])
    assert not before.equals(after)
