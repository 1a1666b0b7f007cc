"""Panels, covariates, sites, instability and the learning curve, in whole studies with a known answer."""

import shutil

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import study
from study import export
from study.errors import StudyError
from study.reporting.report import report
from study.storage.folder import StudyFolder
from tests.helpers.studies import AWKWARD, FIXED, FORMAT_1, planted, resume, run_here
from tests.study.reporting.views import view_of
from tests.study.results.helpers import check_statement

pytestmark = pytest.mark.slow

CODES = ("panels", "covariates", "sites", "instability", "learning_curve")
ONE_TRIAL = {"target": "y", "space": FIXED, "trials": 1, "verdict_trials": 0}


@pytest.fixture(scope="module")
def results(confounded):
    return study.load(confounded)


def test_every_finding_is_sound_and_in_the_summary(results):
    for code in CODES:
        check_statement(results.findings[code])
        assert results.summary[code]["reason"] is None


def test_the_smallest_panel_is_the_two_markers(results):
    assert sorted(results.summary["panels"]["features"]) == sorted(AWKWARD[:2])
    fresh = results.panels.query("rows == 'fresh splits'").set_index("size")
    assert fresh["worse"].to_dict() == {1: True, 2: False, 3: False, 4: False}
    assert fresh.loc[4, "auc"] == results.summary["performance"]["auc"]
    assert (fresh["auc"] - fresh.loc[4, "auc"])[:3].tolist() == pytest.approx(fresh["difference"][:3].tolist())
    shares = results.panel_features.groupby("size")["share"].sum()
    assert shares.tolist() == pytest.approx([1, 2, 3])
    assert results.findings["panels"].test.auc.low > 0.7


def test_the_auc_of_the_covariates_is_scikit_learns(results, confounded):
    folder = StudyFolder(confounded)
    data = folder.data
    age = data.covariates.to_numpy()[: data.n_study_rows]
    [fold_of] = folder.folds("confirm")
    areas = []
    for held_out in (fold_of == fold for fold in range(3)):
        model = make_pipeline(StandardScaler(), LogisticRegression()).fit(age[~held_out], data.study_labels[~held_out])
        areas.append(roc_auc_score(data.study_labels[held_out], model.decision_function(age[held_out])))
    found = results.findings["covariates"]
    assert found.fresh.alone.value == pytest.approx(np.mean(areas))
    assert found.fresh.gain.low > 0
    assert found.test.gain.value > 0
    assert not {*data.covariates, "site"} & set(results.summary["data"]["features"])


def test_real_markers_work_at_unseen_sites_which_do_not_predict_the_class(results):
    assert results.summary["sites"]["auc_low"] > 0.8
    assert results.sites["people"].sum() == 160
    assert "site_predicts_class" not in results.summary["warning_codes"]


def test_the_learning_curve_ends_at_the_fresh_splits(results):
    curve = results.learning_curve
    assert curve["people"].tolist() == pytest.approx([27, 53, 80, 107], abs=1)
    assert curve["auc"].iloc[-1] == results.summary["performance"]["auc"]
    assert results.findings["learning_curve"].gain.value == pytest.approx(curve["auc"][3] - curve["auc"][1])


def test_predictions_are_least_stable_near_the_border(results):
    rows = results.instability.dropna(subset="difference")
    is_near = rows["probability"].between(0.3, 0.7)
    assert rows["difference"][is_near].mean() > 2 * rows["difference"][~is_near].mean()
    assert results.summary["instability"]["difference"] == pytest.approx(rows["difference"].mean())
    assert rows["probability"].groupby(rows["label"]).mean()[results.summary["performance"]["positive"]] > 0.7


def test_an_export_says_which_flag_it_needs(tmp_path, capsys):
    with pytest.raises(SystemExit):
        export.main([str(FORMAT_1), "--what", "sites", "--to", str(tmp_path / "sites.csv")])
    assert "without --site" in capsys.readouterr().err


def test_other_covariates_make_another_study(confounded):
    table = pd.read_csv(confounded.parent / "table.csv").assign(**{AWKWARD[4]: lambda rows: rows.index % 7})
    fields = StudyFolder(confounded).spec.model_dump(include={"target", "covariates", "site", "test"})
    with pytest.raises(StudyError, match="its covariates differ"):
        run_here(confounded, data=table, **fields)


def test_the_report_has_every_finding_and_no_id(confounded):
    page = report(view_of(confounded)).decode()
    for text in ("Beyond the known", "Other sites", "Panels of few", "Enough people", "Riley", "matching pursuit"):
        assert text in page
    assert "=P1" not in page
    assert AWKWARD[0] not in page


def test_features_that_only_echo_the_site_fail_within_sites(tmp_path):
    table = planted(0, 0, 200)
    table["site"] = np.where(np.random.default_rng(1).random(200) < 0.15, 1 - table["y"], table["y"])
    table["x0"] += 4 * table["site"]
    results = run_here(tmp_path, data=table, site="site", covariates="site", **ONE_TRIAL)
    assert results.summary["performance"]["auc_low"] > 0.65
    assert "site_predicts_class" in results.summary["warning_codes"]
    assert "was not shown to tell" in results.findings["sites"].sentence
    assert "were not shown to add" in results.findings["covariates"].sentence


def test_sites_of_one_class_each_get_no_auc(tmp_path):
    table = planted(3, 1, 60).assign(site=np.arange(60) % 4)
    results = run_here(tmp_path, data=table, site="site", **ONE_TRIAL)
    assert "no site has two classes" in results.findings["sites"].sentence
    assert results.summary["sites"]["auc"] is None
    assert results.summary["sites"]["auc_of_site"] == 1


def test_a_folder_of_format_1_gains_them_when_it_is_run_again(tmp_path):
    folder = shutil.copytree(FORMAT_1, tmp_path / "study")
    assert "format 1" in study.load(folder).summary["panels"]["reason"]
    assert {"panels", "instability", "learning_curve"} <= resume(folder).findings.keys()
