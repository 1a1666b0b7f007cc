"""Verdicts on data with a known answer."""

import json
import shutil

import numpy as np
import pandas as pd
import pytest

import study
from analysis.explanations.verdicts import ALWAYS, MATTERS, NEVER, NOT_SHOWN
from analysis.performance.selection import select
from study import export
from study.results.topics.base import Reason
from study.storage.format_1_recommendation import as_in_format_1
from tests.helpers.studies import FIXED, planted, resume, run_here, strip_to_format_1
from tests.study.results.helpers import THREE_TRIALS

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def copies(tmp_path_factory):
    """x2 is nearly the marker x0, and x10 and x11 repeat the noise x9."""
    table = planted(2, 1.5)
    table = table.assign(x2=table["x0"] + 0.1 * table["x2"], x10=table["x9"], x11=-table["x9"])
    return run_here(tmp_path_factory.mktemp("copies"), data=table, **THREE_TRIALS)


@pytest.fixture
def format_1(three_markers_folder, tmp_path, monkeypatch):
    """The study of three markers as format 1 had it: the PFI in `explain` and `pfi`, and nothing by person."""
    path = shutil.copytree(three_markers_folder, tmp_path / "old")

    def select_as_in_format_1(trials, *others):
        return as_in_format_1(select(trials, *others), trials, "accuracy")

    for batch in list(path.glob("batches/explain-*")):
        shutil.rmtree(batch)
    with monkeypatch.context() as patch:
        patch.setattr("study.storage.trial_scores.select", select_as_in_format_1)
        resume(path)
    for batch in list(path.glob("batches/reliance-*")):
        (batch / "reliance.parquet").unlink()
        explained = batch.with_name(batch.name.replace("reliance", "explain"))
        if explained.exists():
            profiles = pd.concat(pd.read_parquet(folder / "profiles.parquet") for folder in (explained, batch))
            profiles.to_parquet(explained / "profiles.parquet", index=False)
            shutil.move(batch / "importance.parquet", explained)
            shutil.rmtree(batch)
        else:
            batch.rename(batch.with_name(batch.name.replace("reliance", "pfi")))
    strip_to_format_1(path)
    manifest = json.loads((path / "study.json").read_text())
    (path / "study.json").write_text(json.dumps(manifest | {"format_version": 1}))
    return path


def test_the_three_markers_and_no_other_feature_are_always_important(three_markers):
    finding = three_markers.findings["features"]
    assert sorted(finding.always) == ["x0", "x1", "x2"]
    assert len(finding.never) == 9


def test_people_read_other_words_than_programs(three_markers):
    pairs = three_markers.verdicts[["verdict", "conclusion"]].drop_duplicates()
    assert pairs.to_numpy().tolist() == [[ALWAYS, MATTERS], [NEVER, NOT_SHOWN]]


def test_effects_are_near_each_features_share_of_fishers_discriminant(three_markers):
    table = planted(3, 1.5)
    difference = table.groupby("y").mean().diff().iloc[1]
    within = (table.drop(columns="y") - table.groupby("y").transform("mean")).cov()
    parts = difference * np.linalg.solve(within, difference)
    effects = three_markers.verdicts.set_index("feature")["effect"]
    assert effects[parts.index].tolist() == pytest.approx(parts / parts.sum(), abs=0.06)


def test_independent_markers_add_to_each_other(three_markers):
    assert sorted(three_markers.summary["verdicts"]["adds_to_others"]) == ["x0", "x1", "x2"]


def test_near_copies_add_nothing_to_each_other(copies):
    assert copies.summary["verdicts"]["adds_to_others"] == ["x1"]


def test_a_wide_table_has_verdicts_but_no_conditional_importance(tmp_path):
    results = run_here(tmp_path, data=planted(2, 4, 40), target="y", space=FIXED, verdict_trials=0)
    found = results.summary["verdicts"]
    assert sorted(found["always"]) == ["x0", "x1"]
    assert (found["adds_to_others"], found["conditional_reason"]) == (None, Reason.NO_CONDITIONING)


def test_the_test_counts_each_person_once(three_markers):
    assert three_markers.summary["verdicts"]["people"] == 300


def test_format_1_has_verdicts_but_no_effects(format_1):
    results = study.load(format_1)
    found = results.summary["verdicts"]
    assert results.finished
    assert sorted(found["always"]) == ["x0", "x1", "x2"]
    assert (found["detectable_shift"], found["pooled_reason"]) == (None, Reason.NO_EVIDENCE_BY_PERSON)
    assert results.verdicts["effect"].isna().all()


@pytest.mark.parametrize("purpose", ["explain", "pfi"])
def test_format_1_does_not_open_without_the_evidence_of_a_trial(format_1, purpose):
    min(format_1.glob(f"batches/{purpose}-*/importance.parquet")).unlink()
    with pytest.raises(study.StudyError, match=r"importance\.parquet"):
        study.load(format_1)


def test_format_1_gains_the_same_evidence_as_a_new_study_when_it_is_run_again(format_1, three_markers):
    results = resume(format_1)
    pd.testing.assert_frame_equal(results.verdicts, three_markers.verdicts)
    assert len(results.profiles) == len(three_markers.profiles)


def test_the_verdicts_rest_on_every_fit_of_the_close_trials(three_markers):
    finding = three_markers.findings["features"]
    assert (finding.n_trials, finding.n_solutions) == (3, 9)


def test_the_three_markers_are_the_top_three_of_every_solution(three_markers):
    assert three_markers.verdicts["top_share"].tolist() == [1] * 3 + [0] * 9


def test_independent_features_form_no_cluster(three_markers):
    assert three_markers.clusters.empty


def test_none_of_nine_markers_is_never_important(tmp_path):
    finding = run_here(tmp_path, data=planted(9, 1.5), **THREE_TRIALS).findings["features"]
    assert set(finding.never) <= {"x9", "x10", "x11"}
    assert not set(finding.always) & {"x9", "x10", "x11"}


def test_noise_gets_no_verdict(noise):
    assert noise.findings["features"].withheld is Reason.NO_SIGNAL
    assert noise.verdicts["verdict"].isna().tolist() == [True] * 12
    assert noise.features["verdict"].isna().all()


def test_copies_of_a_marker_are_an_important_cluster_and_copies_of_noise_are_not(copies):
    found = copies.clusters[["features", "verdict"]].to_numpy().tolist()
    assert found == [["x0 + x2", ALWAYS], ["x9 + x10 + x11", NEVER]]


def test_a_cluster_stands_in_for_its_members_among_the_important(copies):
    always = copies.findings["features"].matter
    assert {feature_set.features for feature_set in always} == {("x0", "x2"), ("x1",)}


def test_a_cluster_matters_much_more_than_either_of_its_members(copies):
    members = copies.verdicts.query("cluster == 1")
    assert set(members["feature"]) == {"x0", "x2"}
    assert copies.clusters["pfi"][0] > 1.5 * members["pfi"].max()


def test_features_that_only_one_close_trial_uses_are_important_in_some_solutions(two_strategies):
    assert {"x1", "x2"} <= set(two_strategies.findings["features"].sometimes)
    assert {"x1", "x2"} <= set(two_strategies.at(0).findings["features"].always)


def test_no_size_is_promised_for_a_network(baselines):
    finding = study.load(baselines).findings["features"]
    assert finding.nonlinear_families
    assert finding.detectable_shift is None


def two_families(folder, **fields):
    space = {"prototypes_per_class": 1, "volume_scale": 0, "epochs": 15, "latent_size": 4, "batch_size": 16}
    table = planted(2, 4, 120)[["x0", "x1", "x5", "y"]]
    return run_here(folder, data=table, target="y", space=space, epsilon=1, explain_trials=1, **fields)


def test_a_close_network_does_not_count_where_gmlvq_is_recommended(tmp_path):
    results = two_families(tmp_path, model=["gmlvq", "panvae"], trials=2)
    finding = results.findings["features"]
    assert (finding.n_trials, finding.n_close_trials) == (1, 2)
    assert finding.detectable_shift > 0
    assert "nonlinear_verdicts" not in results.summary["warning_codes"]


def of_a_forest(folder, table):
    space = {"n_estimators": 20, "min_samples_leaf": 1}
    return run_here(folder, data=table, target="y", model="forest", space=space, trials=1)


def test_correlated_noise_does_not_matter_to_a_forest_though_it_loses_margin_without_it(tmp_path):
    rng = np.random.default_rng(0)
    labels = np.arange(600) % 2
    table = pd.DataFrame(rng.normal(size=(600, 1)) + 0.2 * rng.normal(size=(600, 6))).add_prefix("noise")
    results = of_a_forest(tmp_path, table.assign(marker=rng.normal(1.5 * labels), y=labels))
    assert (results.verdicts.query("feature != 'marker'")["effect_low"] > 0).sum() >= 3
    assert results.summary["verdicts"]["always"] == ["marker"]
    assert "nonlinear_verdicts" not in results.summary["warning_codes"]


def test_features_that_a_forest_uses_only_together_matter_with_a_warning(tmp_path):
    table = pd.DataFrame(np.random.default_rng(0).normal(size=(200, 3)), columns=["across", "down", "noise"])
    results = of_a_forest(tmp_path, table.assign(y=(table["across"] * table["down"] > 0).astype(int)))
    assert set(results.summary["verdicts"]["always"]) == {"across", "down"}
    assert "nonlinear_verdicts" in results.summary["warning_codes"]


def test_a_table_for_a_paper_has_only_the_words_for_people(three_markers_folder, tmp_path):
    export.main([str(three_markers_folder), "--what", "verdicts", "--to", str(tmp_path / "verdicts.tex")])
    text = (tmp_path / "verdicts.tex").read_text()
    assert NOT_SHOWN in text
    assert NEVER not in text


def test_folds_of_one_subject_give_no_verdict(tmp_path):
    table = planted(2, 4, 90)[["x0", "x5", "y"]].assign(who=np.arange(90) // 3)
    results = run_here(tmp_path, data=table, target="y", group="who", folds=30, space={**FIXED, "max_steps": 40})
    assert results.findings["features"].withheld is Reason.SMALL_FOLDS
