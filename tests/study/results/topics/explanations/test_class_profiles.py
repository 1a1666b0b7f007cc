"""A profile for each class, from the table to the export and the report."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import study
from study.export import main as export
from study.reporting.panels.class_profiles import by_class
from study.reporting.report import sections
from study.results.topics.explanations.class_profiles import default_trial
from tests.helpers.studies import AWKWARD, FIXED, run_here
from tests.study.reporting.views import view_of

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def table(localised):
    return study.load(localised).class_profiles


def test_each_class_leads_with_its_planted_feature(table):
    leaders = table.groupby("label")["feature"].first()
    assert leaders[[*AWKWARD[:3], "far"]].tolist() == list(AWKWARD[:4])


def test_a_profile_sums_to_one_over_all_the_columns(table):
    np.testing.assert_allclose(table.groupby("label")["relevance"].sum(), 1)
    assert set(table["feature"]) == {*AWKWARD[:5], "site"}
    assert (table["low"] < table["high"]).all()
    assert set(table["fits"]) == {3}


def test_a_matrix_that_has_found_its_feature_is_not_flat(table):
    assert not table["near_identity"].any()


def test_a_penalty_that_forces_the_identity_marks_the_classes_as_flat(tmp_path):
    results = run_here(tmp_path, stop_after=1, data="iris", model="lgmlvq", space={**FIXED, "logdet_weight": 100})
    assert results.class_profiles["near_identity"].all()
    np.testing.assert_allclose(results.class_profiles["relevance"], 1 / 4, atol=0.01)
    assert "setosa (flat)" in set(by_class(view_of(tmp_path)).chart.data["label"])


def test_a_study_that_recommends_another_model_shows_its_best_lgmlvq(localised):
    snapshot = view_of(localised).snapshot
    snapshot.selection = replace(snapshot.selection, recommended=0)
    assert [snapshot.trials[trial].model for trial in (0, default_trial(snapshot))] == ["gmlvq", "lgmlvq"]


def test_the_export_writes_the_table(table, localised, tmp_path):
    export([str(localised), "--what", "class_profiles", "--trial", "1", "--to", str(tmp_path / "out.parquet")])
    pd.testing.assert_frame_equal(pd.read_parquet(tmp_path / "out.parquet"), table)


def test_the_export_refuses_a_trial_of_another_model(localised, tmp_path, capsys):
    with pytest.raises(SystemExit):
        export([str(localised), "--what", "class_profiles", "--trial", "0", "--to", str(tmp_path / "out.csv")])
    assert "lgmlvq" in capsys.readouterr().err


def test_the_report_has_the_figure(localised):
    assert "class-profiles-1" in [panel.name for section in sections(view_of(localised)) for panel in section.panels]


def test_a_study_without_lgmlvq_has_an_empty_table(tmp_path):
    assert run_here(tmp_path, stop_after=1, data="iris", space=FIXED).class_profiles.empty
