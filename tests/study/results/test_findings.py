"""What whole studies conclude from data with a known answer."""

import numpy as np
import pandas as pd
import pytest
from scipy.stats import spearmanr
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import PredefinedSplit, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import study
from study import export
from study.storage.folder import StudyFolder
from study.storage.keys import Batch, explain_key
from tests.helpers.studies import FIXED, patients, planted, run_here

THREE = {"target": "y", "trials": 3, "explain_trials": 1, "epsilon": 0.1}  # the opening trials


def warned(results, words):
    return any(words in warning for warning in results.summary["warnings"])


@pytest.fixture(scope="module")
def three(tmp_path_factory):
    home, frame = tmp_path_factory.mktemp("three"), planted(3, 1.5).assign(patient=np.arange(300) * 7 % 300 + 0.5)
    test = pd.concat([frame[:20], planted(3, 1.5, 50, seed=1)])
    return home, run_here(home, data=frame, test=test, id="patient", yardsticks=True, top_k=3, **THREE)


def test_three_informative_features_and_no_others_are_always_important(three):
    results = three[1]
    found = results.summary["verdicts"]
    assert (sorted(found["always"]), len(found["never"])) == (["x0", "x1", "x2"], 9)
    assert (found["trials"], found["solutions"], found["clusters"]) == (3, 9, [])
    assert results.verdicts["top_share"].tolist() == [1] * 3 + [0] * 9
    assert results.summary["stability"]["pfi"]["top_k"]["nogueira"] == 1
    assert "x0 outranks x5 in 100% of solutions" in results.orderings["statement"].tolist()
    assert results.orderings["statement"].str.endswith("cannot be ordered").any()
    assert results.summary["claims"]["different_strategies"]["answer"] == "no"
    assert results.variation["seed"].max() < 0.01  # one prototype a class always finds the same optimum
    assert not warned(results, "majority") and not warned(results, "ties")


def test_none_of_nine_strong_features_is_never_important(tmp_path):
    found = run_here(tmp_path, data=planted(9, 1.5), **THREE).summary["verdicts"]
    assert set(found["never"]) <= {"x9", "x10", "x11"}
    assert not set(found["always"]) & {"x9", "x10", "x11"}


def test_pure_noise_gets_no_verdict(tmp_path, capsys):
    results = run_here(tmp_path, data=planted(0, 0), **THREE)
    summary = results.summary
    assert summary["beats_chance"] is False
    assert summary["findings"]["features"] == "No feature gets a verdict: the model is not shown to beat chance."
    assert results.verdicts["verdict"].isna().all() and results.features["verdict"].isna().all()
    assert results.orderings.empty and not summary["verdicts"]["orderings"]
    assert [claim["answer"] for claim in summary["claims"].values()] == [None] * 3
    assert warned(results, "not shown to beat chance") and warned(results, "majority class")
    export.main([str(tmp_path), "--what", "verdicts", "--to", str(tmp_path / "v.csv")])
    assert "not shown to beat chance" in capsys.readouterr().out


def test_interchangeable_features_are_one_important_cluster_and_copies_of_noise_are_not(tmp_path):
    frame = planted(2, 1.5)
    frame = frame.assign(x2=frame["x0"] + 0.1 * frame["x2"], x10=frame["x9"], x11=-frame["x9"])
    results = run_here(tmp_path, data=frame, **THREE)
    assert results.clusters[["features", "verdict"]].to_numpy().tolist() == [
        ["x0 + x2", "always important"],
        ["x9 + x10 + x11", "never important"],
    ]
    assert "the cluster (x0, x2)" in results.summary["findings"]["features"]
    singly = results.verdicts.set_index("feature")
    assert singly.loc[["x0", "x2"], "cluster"].tolist() == [1, 1]
    assert results.clusters["pfi"][0] > 1.5 * singly.loc[["x0", "x2"], "pfi"].max()


def test_different_strategies_are_found_where_two_models_use_different_columns(tmp_path):
    # One prototype a class can use only the shift, and four can also use the chessboard.
    frame, signs = planted(1, 1.5)[["x0", "x1", "x2", "y"]], np.random.default_rng(1).choice([-1, 1], 300)
    frame["x1"], frame["x2"] = 3 * signs + frame["x1"], 3 * signs * (2 * frame["y"] - 1) + frame["x2"]
    space = {**FIXED, "prototypes_per_class": [1, 4], "logdet_weight": 0.3}
    results = run_here(tmp_path, data=frame, target="y", search="grid", space=space, epsilon=0.4)
    claim = results.summary["claims"]["different_strategies"]
    leads = {own["trial"]: own["top_features"][0] for own in claim["solutions"]}
    assert claim["answer"] == "yes" and leads[0] == "x0" and leads[1] in ("x1", "x2")
    sides = results.strategies.query("profile == 'shap_cost'")
    assert (sides["first"] - sides["second"]).abs().sum() / 2 == pytest.approx(claim["moved"])
    assert results.variation.set_index("profile").loc["shap_cost", "settings"] > 0.8
    assert results.summary["verdicts"]["sometimes"]

    narrow = results.at(0)
    assert narrow.summary["close_to_optimum"]["trials"] == [1]
    assert narrow.summary["claims"]["different_strategies"]["answer"] == "no"
    assert {"x1", "x2"} <= set(narrow.summary["verdicts"]["always"])
    export.main([str(tmp_path), "--what", "cases", "--epsilon", "0", "--to", str(tmp_path / "c.csv")])
    assert len(pd.read_csv(tmp_path / "c.csv")) == len(narrow.cases) == results.multiplicity["rows"][0]
    assert narrow.summary["multiplicity"]["ambiguity"] == results.multiplicity["ambiguity"][0]
    assert warned(results, "prototypes_per_class = 4, at the upper edge")


def test_the_stand_in_claim_and_the_ccm_similarity_follow_from_the_stored_fits(finished):
    results, folder = study.load(finished), StudyFolder(finished)
    table = results.profiles.query("purpose == 'confirm'").pivot(
        index=["repeat", "fold", "feature"], columns="profile", values="value"
    )
    for kind in ("cip", "relevance"):
        rhos = [spearmanr(own[kind], own["shap_cost"]).statistic for _, own in table.groupby(["repeat", "fold"])]
        assert results.summary["claims"][f"{kind}_stands_in"]["shap_cost"]["spearman"] == pytest.approx(np.mean(rhos))
    fits = folder.stored_fits(Batch("confirm", results.summary["recommended"]["trial"], explain_key(folder.spec)))
    ccms = {key: (fit.arrays["omega"].T @ fit.arrays["omega"]).ravel() for key, fit in fits.items()}
    unit = {key: ccm / np.linalg.norm(ccm) for key, ccm in ccms.items()}
    cosines = [unit[a] @ unit[b] for a in unit for b in unit if a.repeat == b.repeat and a.fold < b.fold]
    found = results.summary["ccm_similarity"]
    assert found["cosine"] == pytest.approx(np.mean(cosines))
    assert found["chance"] < found["cosine"]
    parts = results.variation.set_index("profile")
    assert parts[["split", "seed", "settings", "sampling"]].sum(axis=1).tolist() == pytest.approx([1] * 5)
    assert parts.loc["cip", "sampling"] == 0 < parts.loc["pfi", "sampling"]


def test_disputed_rows_are_named_by_the_users_ids(three):
    results = three[1]
    held = results.predictions.query("purpose == 'search'").groupby("id")["predicted"].nunique()
    assert len(results.cases) and set(results.cases["id"]) == set(held.index[held > 1])
    assert "patient" not in results.summary["data"]["features"]
    assert results.summary["multiplicity"]["ambiguity"] == len(results.cases) / 300
    assert results.multiplicity["ambiguity"].is_monotonic_increasing


def test_yardsticks_use_the_same_splits_and_copied_test_rows_are_scored_apart(three):
    home, results = three
    frame, folds = planted(3, 1.5), PredefinedSplit(StudyFolder(home).folds("search")[0])
    model = make_pipeline(StandardScaler(), LogisticRegression())
    found, test = results.summary["yardsticks"], results.summary["test"]
    expected = cross_val_score(model, frame.drop(columns="y"), frame["y"], cv=folds).mean()
    assert found["logistic regression"]["accuracy"] == pytest.approx(expected)
    assert found["majority class"]["accuracy"] == found["majority class"]["test"]["accuracy"] == 0.5
    assert found["gradient boosting"]["accuracy"] > 0.8
    fresh = results.predictions.query("purpose == 'refit' and row >= 320")
    assert (test["rows"], test["unseen"]["rows"]) == (70, 50)
    assert test["unseen"]["accuracy"] == pytest.approx((fresh["label"] == fresh["predicted"]).mean())
    assert warned(results, "20 test rows equal a row of the study")
    assert results.summary["corrected"]["accuracy"] < results.summary["best"]["accuracy"]
    assert len(results.scores) == 12


def test_stability_is_an_axis_of_the_search_and_of_an_exported_front(three, tmp_path):
    searched = run_here(tmp_path / "s", data=planted(3, 1.5), objectives=["accuracy", "cip_stability"], **THREE)
    points = searched.trials[["accuracy", "cip_stability"]]
    front = [n for n, p in points.iterrows() if not ((points >= p).all(axis=1) & (points > p).any(axis=1)).any()]
    export.main([str(three[0]), "--what", "pareto", "--axes", *points, "--to", str(tmp_path / "f.csv")])
    assert sorted(pd.read_csv(tmp_path / "f.csv")["trial"]) == sorted(searched.pareto["trial"]) == front
    stablest = searched.summary["stablest"]
    assert stablest["value"] == searched.trials.query("rank_share <= 0.75")["cip_stability"].max()
    assert stablest["cost"] == pytest.approx(points["accuracy"].max() - stablest["accuracy"])
    with pytest.raises(study.StudyError, match="no trial of this study has fairness_gap"):
        searched.front("accuracy", "fairness_gap")


def test_a_collapsed_matrix_ties_and_small_folds_are_warned_of(tmp_path):
    explain = {"pfi_score": "accuracy", "pfi_repeats": 2, "background": 5}
    space = {**FIXED, "logdet_weight": 0}
    results = run_here(tmp_path, data=planted(1, 8, 45), target="y", space=space, explain=explain)
    assert all(warned(results, words) for words in ("has collapsed", "PFI is mostly ties", "holds out only 15 rows"))
    assert not warned(results, "edge")


def test_folds_of_one_subject_give_no_verdict(tmp_path):
    frame = planted(2, 4, 90).assign(who=np.arange(90) // 3 % 30)
    space = {**FIXED, "max_steps": 40}
    results = run_here(tmp_path, data=frame[["x0", "x5", "who", "y"]], target="y", group="who", folds=30, space=space)
    assert results.summary["beats_chance"]
    assert "use fewer folds" in results.summary["verdicts"]["reason"]


def test_names_and_merged_classes_reach_the_results(tmp_path):
    frame = patients().assign(diagnosis=lambda table: np.where(table["diagnosis"] == "ill", table.index % 2 + 1, 0))
    frame[["code", "marker", "b", "diagnosis"]].to_csv(tmp_path / "p.csv", index=False, header=False)
    fields = {"data": tmp_path / "p.csv", "test": tmp_path / "p.csv", "table": {"names": ["who", "m", "b", "stage"]}}
    fields |= {"target": "stage", "drop": "who", "classes": {"ill": ["1.0", 2]}, "space": FIXED}
    results = run_here(tmp_path / "s", **fields)
    assert results.summary["data"] == {"rows": 90, "features": ["m", "b"], "classes": {"0": 60, "ill": 30}}
    assert results.summary["test"]["accuracy"] > 0.8
    assert set(results.predictions["id"]) == set(frame["code"])
