"""Whole studies, without Ray."""

import itertools
import json
import shutil

import numpy as np
import pandas as pd
import pytest
from scipy.stats import spearmanr
from sklearn.datasets import load_breast_cancer
from sklearn.metrics import accuracy_score, balanced_accuracy_score

import study
from analysis.explanations.profiles import KINDS
from study.reporting.catalogue import TABLES
from study.storage.folder import StudyFolder
from study.storage.keys import Batch
from tests.helpers.studies import FIXED, contents, patients, run_here

PATIENTS = {"data": patients(), "target": "diagnosis"}


def test_a_planted_feature_ranks_first_in_every_profile(finished):
    results = study.load(finished)
    first = results.features.query("feature == 'marker'")
    assert first["profile"].tolist() == list(KINDS)
    assert (first[["rank_median", "rank_low", "rank_high"]] == 1).all().all()
    assert "chance" not in " ".join(results.summary["warnings"])


def test_scores_follow_from_the_stored_predictions(finished):
    results = study.load(finished)
    for trial in results.trials.itertuples():
        held = results.predictions.query(f"purpose == 'search' and trial == {trial.trial}")
        assert held["row"].value_counts().to_dict() == dict.fromkeys(range(90), 2)
        fits = [(fit["label"], fit["predicted"]) for _, fit in held.groupby(["repeat", "fold"])]
        assert trial.accuracy == pytest.approx(np.mean([accuracy_score(*fit) for fit in fits]))
        assert trial.balanced_accuracy == pytest.approx(np.mean([balanced_accuracy_score(*fit) for fit in fits]))
    assert results.summary["best"]["accuracy"] == results.trials["accuracy"].max()
    points = results.trials.set_index("trial")[["accuracy", "diversity"]]
    front = [n for n, p in points.iterrows() if not ((points >= p).all(axis=1) & (points > p).any(axis=1)).any()]
    assert sorted(results.pareto["trial"]) == front


@pytest.mark.parametrize("kind", ["cip", "pfi"])
def test_reported_stability_and_chance_come_from_fresh_splits(finished, kind):
    results = study.load(finished)

    def by_repeat(purpose):
        for _, part in results.profiles.query(f"purpose == '{purpose}' and profile == '{kind}'").groupby("repeat"):
            folds = [fold["value"] for _, fold in part.groupby("fold")]
            yield np.mean([spearmanr(a, b).statistic for a, b in itertools.combinations(folds, 2)])

    entry, shuffled = results.summary["stability"][kind], list(by_repeat("shuffle"))
    assert len(shuffled) == 19
    assert entry["spearman"] == pytest.approx(np.mean(list(by_repeat("confirm"))))
    assert entry["chance"] == pytest.approx(np.mean(shuffled))
    partitions = (
        StudyFolder(finished).splits.groupby(["purpose", "repeat"])["fold"].agg(lambda f: tuple(pd.factorize(f)[0]))
    )
    assert partitions.nunique() == 4


def test_a_moved_folder_opens_and_holds_no_pickle(finished, tmp_path):
    shutil.copytree(finished, tmp_path / "moved")
    summary = study.load(tmp_path / "moved").summary
    assert json.loads(json.dumps(summary, allow_nan=False)) == study.load(finished).summary
    features = ["a", "b", "marker", "c", "ward"]
    assert summary["data"] == {"rows": 90, "features": features, "classes": {"ill": 30, "well": 60}}
    assert {path.suffix for path in contents(finished)} <= {".json", ".parquet", ".safetensors", ".lock", ".html"}


def test_order_interruption_and_extension_change_nothing(tmp_path):
    fields = {**PATIENTS, "sensitive": "sex", "window": 3, "folds": 2, "explain_trials": 2, "space": {"max_steps": 40}}
    straight = run_here(tmp_path / "a", trials=14, **fields)
    assert not run_here(tmp_path / "b", at_once=3, stop_after=2, trials=5, **fields).finished
    assert run_here(tmp_path / "b", at_once=2, trials=5, **fields).finished
    winding = run_here(tmp_path / "b", at_once=4, trials=14, **fields)
    assert winding.summary == straight.summary
    assert "did not converge" in straight.summary["warnings"][-1]
    for name in TABLES:
        pd.testing.assert_frame_equal(getattr(winding, name), getattr(straight, name), check_exact=True)


def test_analysis_settings_repeat_no_search_and_fewer_trials_lose_none(finished, tmp_path):
    folder = shutil.copytree(finished, tmp_path / "copy")
    before = contents(folder / "batches")
    results = run_here(folder, repeats=2, trials=2, explain={"pfi_score": "accuracy"})
    assert before.items() < contents(folder / "batches").items()
    assert len(results.trials) == 6
    pfi = results.profiles.query("profile == 'pfi'")["value"] * 30 * 3  # held-out rows and shuffles of a column
    np.testing.assert_allclose(pfi, pfi.round(), atol=1e-9)


def test_changing_a_held_out_row_never_changes_the_model_of_that_split(tmp_path):
    changed = patients()
    changed.loc[7, ["a", "b", "ward"]] = [1e4, np.nan, "unheard of"]
    space, stored = {**FIXED, "prototypes_per_class": 2, "volume_scale": 0.01}, []
    for name, data in (("a", patients()), ("b", changed)):
        run_here(tmp_path / name, stop_after=1, data=data, target="diagnosis", space=space, repeats=2)
        stored.append(StudyFolder(tmp_path / name).stored_fits(Batch("search", 0)))
    held_in = StudyFolder(tmp_path / "a").splits.query("purpose == 'search' and row == 7")["fold"].tolist()
    for key, first in stored[0].items():
        second = stored[1][key]
        same = first.preprocessor == second.preprocessor and all(
            np.allclose(array, second.arrays[name], rtol=0, atol=1e-9)
            for name, array in first.arrays.items()
            if name not in ("assigned", "neighbours", "distances")  # these describe rows
        )
        assert same == (key.fold == held_in[key.repeat])


def test_test_rows_select_nothing(tmp_path):
    test = patients(30, seed=1)
    flipped = test.assign(diagnosis=np.where(test["diagnosis"] == "ill", "well", "ill"))
    right, wrong = (
        run_here(tmp_path / name, test=rows, trials=2, **PATIENTS).summary
        for name, rows in (("a", test), ("b", flipped))
    )
    assert right["test"]["accuracy"] == pytest.approx(1 - wrong["test"]["accuracy"])
    assert right["test"]["accuracy"] > 0.8
    for summary in (right, wrong):
        del summary["test"], summary["findings"]["accuracy"]
    assert right == wrong


def test_shuffled_labels_score_at_chance_and_say_so(tmp_path):
    frame = load_breast_cancer(as_frame=True).frame
    frame["target"] = np.random.default_rng(0).permutation(frame["target"])
    summary = run_here(tmp_path, data=frame, target="target", space={**FIXED, "class_weight": "balanced"}).summary
    assert summary["best"]["balanced_accuracy"] == pytest.approx(0.5, abs=0.05)
    assert "not shown to beat chance" in summary["warnings"][0]


def test_grouped_folds_stop_a_leak_through_subjects(tmp_path):
    rng, subject = np.random.default_rng(0), np.arange(24).repeat(4)
    frame = pd.DataFrame(rng.normal(size=(24, 30))[subject] + 0.01 * rng.normal(size=(96, 30)))
    fields = {"data": frame.assign(who=subject, y=subject % 2), "target": "y", "space": FIXED, "stop_after": 1}
    assert run_here(tmp_path / "a", drop="who", **fields).trials["accuracy"][0] > 0.9
    assert run_here(tmp_path / "b", group="who", **fields).trials["accuracy"][0] < 0.7


def test_pfi_finds_a_planted_feature_when_each_fold_is_one_subject(tmp_path):
    frame = patients(60).assign(who=np.arange(60) % 6)
    summary = run_here(tmp_path, data=frame, target="diagnosis", group="who", folds=6, space=FIXED).summary
    assert summary["stability"]["pfi"]["top_features"][0] == "marker"


def test_columns_of_many_categories_get_a_warning_and_constant_shuffles_no_chance_level(tmp_path):
    frame = patients(120)[["marker", "b"]].assign(town=list("abcde") * 24)
    frame["y"] = frame["marker"] > frame["marker"].quantile(0.85)
    run_here(tmp_path, data=frame, target="y", space={**FIXED, "max_steps": 20}, folds=2, shuffles=19)
    for path in sorted(tmp_path.glob("batches/shuffle-*/profiles.parquet"))[2:]:
        # As when a model of shuffled labels always predicts the largest class.
        table = pd.read_parquet(path)
        table.assign(value=table["value"].mask(table["profile"] == "shap_out", 0)).to_parquet(path)
    summary = study.load(tmp_path).summary
    assert summary["stability"]["shap_out"]["chance"] is None
    assert summary["stability"]["shap_out"]["p_value"] in (0.05, 0.1, 0.15)
    assert "use Shapley or PFI for 'town'" in " ".join(summary["warnings"])


def test_a_used_up_space_is_finished_but_a_begun_extension_is_not(tmp_path):
    fields = {"data": "iris", "space": {**FIXED, "prototypes_per_class": np.arange(1, 3), "max_steps": np.int64(20)}}
    assert run_here(tmp_path, trials=1, **fields).finished
    assert not run_here(tmp_path, trials=9, stop_after=0, **fields).finished
    results = run_here(tmp_path, trials=9, **fields)
    assert (results.finished, len(results.trials)) == (True, 2)


def test_a_diverged_trial_is_recorded_and_the_study_goes_on(tmp_path):
    space = {"prototypes_per_class": 2, "volume_scale": [1e308, 0.01]}
    results = run_here(tmp_path, search="grid", space=space, **PATIENTS)
    assert results.summary["trials"] == {"complete": 1, "failed": 1}
    assert results.summary["recommended"]["trial"] == 1
    assert results.fits.query("trial == 0")["status"].tolist() == ["failed"] * 3


def test_glvq_with_a_class_of_one_row_and_several_seeds(tmp_path):
    frame = patients()
    frame.loc[5, "diagnosis"] = "rare"
    results = run_here(tmp_path, data=frame, target="diagnosis", model="glvq", trials=1, seeds=2)
    stability = results.summary["stability"]
    assert (stability["cip"]["spearman"], stability["cip"]["reason"]) == (None, "GLVQ learns no matrix")
    assert stability["shap_cost"]["top_features"][0] == "marker"
    assert results.summary["best"]["balanced_accuracy"] <= 2 / 3
    assert results.fits.query("purpose == 'search'")["loss"].nunique() == 6
    assert np.isfinite(results.profiles["value"]).all()


def test_a_study_without_results_opens_empty(tmp_path):
    results = run_here(tmp_path, stop_after=0, data="iris")
    assert results.summary["best"] is None
    assert all(getattr(results, name).empty for name in TABLES)


def test_a_wide_table_has_a_limited_rank_and_keeps_its_logarithms(tmp_path):
    labels, rows = np.arange(30) % 2, np.random.default_rng(0).normal(size=(30, 40))
    rows[:, :5] += 3 * labels[:, None]
    frame = pd.DataFrame(np.exp(rows)).add_prefix("x").assign(y=labels)
    fields = {"data": frame, "target": "y", "trials": 1, "verdict_trials": 0}
    logged = run_here(tmp_path / "logged", log="all", **fields)
    plain = run_here(tmp_path / "plain", **fields | {"data": pd.DataFrame(rows).add_prefix("x").assign(y=labels)})
    assert logged.summary["best"]["params"]["rank"] == 16
    np.testing.assert_allclose(logged.profiles["value"], plain.profiles["value"], atol=1e-6)
    assert logged.model().predict(frame).tolist() == list(map(str, labels))
    with pytest.raises(study.StudyError, match="logged columns differ"):
        run_here(tmp_path / "logged", **fields)
    assert run_here(tmp_path / "full", stop_after=1, space={"rank": None}, **fields).trials["rank"].isna().all()


def test_fits_in_chunks_equal_fits_together(tmp_path, monkeypatch):
    fields = {"data": patients(), "target": "diagnosis", "space": FIXED, "verdict_trials": 0}
    together = run_here(tmp_path / "together", **fields)
    monkeypatch.setattr("study.fitting.split.CHUNK_CELLS", 1300)
    key = ["purpose", "profile", "fold", "feature"]
    tables = (
        own.profiles.sort_values(key, ignore_index=True) for own in (together, run_here(tmp_path / "s", **fields))
    )
    pd.testing.assert_frame_equal(*tables, atol=1e-6)
