"""Studies side by side."""

import pytest
from scipy.stats import spearmanr

import study
from study.reporting.panels.comparison import Comparison
from tests.helpers.studies import FORMAT_1, planted, run_here
from tests.study.reporting.views import view_of

pytestmark = pytest.mark.slow

FIELDS = {"target": "y", "model": "logistic", "trials": 1, "verdict_trials": 0}
TABLE = planted(2, 2, 200)[["x0", "x1", "x2", "x3", "x4", "y"]]


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    home = tmp_path_factory.mktemp("compared")
    run_here(home / "first", data=TABLE, **FIELDS)
    run_here(home / "fewer", data=TABLE, drop="x0", **FIELDS)
    run_here(home / "reseeded", data=TABLE, seed=1, **FIELDS)
    run_here(home / "others", data=planted(2, 2, 200, seed=1)[TABLE.columns], **FIELDS)
    return home


@pytest.fixture(scope="module")
def table(home):
    return study.compare([home / name for name in ("first", "fewer", "reseeded", "others")]).set_index("study")


def test_only_the_settings_that_differ_are_listed(table):
    assert table.filter(like="setting_").to_dict("list") == {
        "setting_drop": ["", "x0", "", ""],
        "setting_seed": ["0", "0", "1", "0"],
    }


def test_each_score_is_the_studys_own_corrected_one(table, home):
    assert table.loc["fewer", "score"] == study.load(home / "fewer").summary["corrected"]["accuracy"]


def test_the_paired_difference_is_that_of_the_predictions_on_fresh_splits(table, home):
    def accuracy(name):
        predictions = study.load(home / name).predictions.query("purpose == 'confirm'")
        return (predictions["label"] == predictions["predicted"]).mean()

    fewer = table.loc["fewer"]
    assert fewer["difference"] == pytest.approx(accuracy("fewer") - accuracy("first"))
    assert fewer["difference_low"] < fewer["difference"] < fewer["difference_high"] < 0


def test_other_splits_or_other_people_with_the_same_labels_get_no_paired_difference(table):
    assert table.loc[["first", "reseeded", "others"], "difference"].isna().all()
    assert table.loc["reseeded", "why_unpaired"].startswith("the splits differ")
    assert table.loc["others", "why_unpaired"].startswith("the data differ")


def test_the_agreement_of_rankings_is_scipys_over_the_shared_features(table, home):
    def importances(name):
        return study.load(home / name).features.query("profile == 'pfi'").set_index("feature")["value"]

    fewer = importances("fewer")
    assert table.loc["fewer", "shared_features"] == 4
    assert table.loc["fewer", "rank_agreement"] == pytest.approx(spearmanr(fewer, importances("first")[fewer.index])[0])


def test_a_folder_of_format_1_and_one_without_a_trial_can_be_compared(home, tmp_path):
    begun = run_here(tmp_path, stop_after=0, data=TABLE, **FIELDS)
    table = study.compare([home / "first", FORMAT_1, begun])
    assert table["score"].notna().tolist() == [True, True, False]
    assert table["rank_agreement"].isna().all()


@pytest.mark.parametrize("given", ["one folder", ["one folder"]])
def test_one_study_is_refused(given):
    with pytest.raises(study.StudyError, match="two or more"):
        study.compare(given)


def test_the_sentence_says_which_is_worse(home):
    names = ["first", "fewer"]
    [sentence] = Comparison([view_of(home / name) for name in names], names).sentences
    assert sentence.startswith("The model of 'fewer' does worse than that of 'first'")
