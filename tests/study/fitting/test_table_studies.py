"""Whole studies of tables whose answer is known, in this process."""

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_breast_cancer

import study
from analysis.explanations.profiles import KINDS
from study.reporting.console.summary import print_summary
from study.reporting.outputs import conclude
from study.storage.folder import StudyFolder
from tests.helpers.studies import FIXED, patients, run_here
from trainables.registry import FAMILIES

PATIENTS = {"data": patients(), "target": "diagnosis"}


@pytest.fixture(scope="module")
def results(finished):
    return study.load(finished)


def test_the_best_trial_has_the_highest_score(results):
    assert results.summary["best"]["accuracy"] == results.trials["accuracy"].max()


def test_the_front_holds_the_trials_that_none_dominates(results):
    points = results.trials.set_index("trial")[["accuracy", "diversity"]]

    def is_dominated(point):
        return ((points >= point).all(axis=1) & (points > point).any(axis=1)).any()

    assert sorted(results.pareto["trial"]) == [number for number, point in points.iterrows() if not is_dominated(point)]


def test_a_planted_feature_beats_chance(results):
    assert results.summary["beats_chance"] is True
    assert "no_better_than_chance" not in results.summary["warning_codes"]


@pytest.mark.slow
def test_shuffled_labels_score_at_chance_and_say_so_first(tmp_path):
    table = load_breast_cancer(as_frame=True).frame
    table["target"] = np.random.default_rng(0).permutation(table["target"])
    summary = run_here(tmp_path, data=table, target="target", space=FIXED | {"class_weight": "balanced"}).summary
    assert summary["best"]["balanced_accuracy"] == pytest.approx(0.5, abs=0.05)
    assert summary["beats_chance"] is False
    assert summary["warning_codes"][0] == "no_better_than_chance"


@pytest.fixture(scope="module")
def towns(tmp_path_factory):
    """Brief fits to a rare class, with a column of five categories.

    All but two shuffles have a constant profile, as when a model of shuffled labels always names the largest class.
    """
    folder = tmp_path_factory.mktemp("towns")
    table = patients(120)[["marker", "b"]].assign(town=list("abcde") * 24)
    table["y"] = table["marker"] > table["marker"].quantile(0.85)
    run_here(folder, data=table, target="y", space=FIXED | {"max_steps": 20}, folds=2, shuffles=19)
    for path in sorted(folder.glob("batches/shuffle-*/profiles.parquet"))[2:]:
        profiles = pd.read_parquet(path)
        profiles.loc[profiles["profile"] == "shap_out", "value"] = 0.0
        profiles.to_parquet(path)
    return study.load(folder)


@pytest.mark.slow
def test_constant_shuffles_give_no_chance_level_but_count_in_the_test(towns):
    assert towns.summary["stability"]["shap_out"]["chance"] is None
    assert towns.summary["stability"]["shap_out"]["p_value"] in (0.05, 0.1, 0.15)


@pytest.mark.slow
def test_fits_that_were_cut_short_get_the_last_warning(towns):
    assert towns.warnings[-1].code == "unconverged_fits"


@pytest.fixture(scope="module")
def rare(tmp_path_factory):
    """Of GLVQ with two seeds, where one of three classes has a single row."""
    table = patients()
    table.loc[5, "diagnosis"] = "rare"
    return run_here(tmp_path_factory.mktemp("rare"), data=table, target="diagnosis", model="glvq", trials=1, seeds=2)


@pytest.mark.slow
def test_a_class_of_one_row_is_never_found(rare):
    assert rare.summary["best"]["balanced_accuracy"] <= 2 / 3


@pytest.mark.slow
def test_a_class_of_one_row_spoils_no_profile(rare):
    assert np.isfinite(rare.profiles["value"]).all()
    assert rare.summary["stability"]["shap_cost"]["top_features"][0] == "marker"


@pytest.mark.slow
def test_each_seed_gives_another_fit(rare):
    assert rare.fits.query("purpose == 'search'")["loss"].nunique() == 3 * 2


@pytest.mark.slow
def test_a_model_without_a_matrix_has_a_reason_in_place_of_a_cip(rare):
    cip = rare.summary["stability"]["cip"]
    assert cip["spearman"] is None
    assert cip["reason"] == FAMILIES["glvq"].missing["cip"]


def test_a_wide_table_trains_at_full_rank_if_the_spec_asks(tmp_path):
    table = pd.DataFrame(np.random.default_rng(0).normal(size=(30, 40))).add_prefix("x").assign(y=np.arange(30) % 2)
    trials = run_here(tmp_path, data=table, target="y", space={"rank": None, "max_steps": 20}, stop_after=1).trials
    assert trials["status"].tolist() == ["complete"]
    assert trials["rank"].isna().all()


@pytest.fixture(scope="module")
def panvae(tmp_path_factory):
    """A grid of four, of which two cannot train and one diverges."""
    space = {"epochs": 50, "volume_scale": [1e308, 0.02], "prototypes_per_class": [2, 17]}
    return run_here(tmp_path_factory.mktemp("panvae"), model="panvae", search="grid", space=space, **PATIENTS)


@pytest.mark.slow
def test_a_network_that_diverges_stops_nothing(panvae):
    assert panvae.finished
    assert panvae.trials["status"].tolist() == ["failed", "complete"]


@pytest.mark.slow
def test_what_cannot_train_is_left_out_with_a_warning(panvae):
    assert panvae.trials["prototypes_per_class"].tolist() == [2, 2]
    assert any("17 prototypes" in warning.text for warning in panvae.warnings if warning.code == "reading_note")


@pytest.mark.slow
def test_panvae_finds_the_planted_feature_in_all_five_profiles(panvae):
    marker = panvae.features.query("feature == 'marker'")
    assert marker["profile"].tolist() == list(KINDS)
    assert (marker["rank_median"] == 1).all()


@pytest.fixture(scope="module")
def black_box(tmp_path_factory):
    folder = tmp_path_factory.mktemp("black_box")
    run_here(folder, model="blackbox", sensitive="sex", space={"epochs": 30}, **PATIENTS)
    return StudyFolder(folder)


@pytest.mark.slow
def test_a_black_box_alone_is_recommended_for_its_score(black_box):
    summary = study.load(black_box.path).summary
    assert summary["finished"]
    assert summary["objectives"] == ["accuracy"]
    assert summary["recommended"]["trial"] == summary["best"]["trial"]
    assert summary["recommended"]["diversity"] is None
    assert summary["most_diverse"] is None


@pytest.mark.slow
def test_a_black_box_finds_the_planted_feature(black_box):
    marker = study.load(black_box.path).features.query("feature == 'marker'")
    assert marker["rank_median"].tolist() == [1, 1, 1]


@pytest.mark.slow
def test_a_black_box_gets_a_report_and_a_closing_summary(black_box, capsys):
    print_summary(conclude(black_box), black_box)
    assert "marker" in (black_box.path / "report.html").read_text()
    assert "marker" in capsys.readouterr().out
