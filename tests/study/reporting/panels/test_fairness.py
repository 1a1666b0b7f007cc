"""Panels of the sensitive groups."""

import pytest

from study.errors import StudyError
from study.reporting.panels import fairness
from study.reporting.panels.base import NotAvailable
from tests.helpers.studies import patients, run_here
from tests.study.reporting.views import view_of


def accuracy_by_sex(view, purpose, trial):
    predictions = view.results.predictions.query("purpose == @purpose and trial == @trial")
    sex = patients()["sex"].to_numpy()[predictions["row"]]
    return (predictions["label"] == predictions["predicted"]).groupby(sex).mean().tolist()


def test_the_recommended_trials_rates_come_from_its_confirmation(view):
    drawn = fairness.by_group(view).chart.data["value"].tolist()
    assert drawn == pytest.approx(accuracy_by_sex(view, "confirm", view.trial()))


def test_another_trials_rates_come_from_its_search(view):
    trial = view.results.trials.query("not recommended")["trial"].iloc[0]
    drawn = fairness.by_group(view, trial).chart.data["value"].tolist()
    assert drawn == pytest.approx(accuracy_by_sex(view, "search", trial))


def test_each_group_is_named_with_its_size(view):
    sizes = patients()["sex"].value_counts()
    assert fairness.by_group(view).chart.data["name"].tolist() == [f"f (n = {sizes['f']})", f"m (n = {sizes['m']})"]


def test_the_recalls_are_drawn_class_by_class(view):
    predictions = view.results.predictions.query("purpose == 'confirm'")
    sex = patients()["sex"].to_numpy()[predictions["row"]]
    expected = (predictions["label"] == predictions["predicted"]).groupby([predictions["label"], sex]).mean()
    lines = fairness.within_classes(view).chart.data.query("series == 'held-out rows'")
    assert lines["value"].tolist() == pytest.approx(expected.tolist())


def test_a_rate_that_depends_on_the_positive_class_names_it(view):
    assert "'ill'" in fairness.by_group(view, rate="selection_rate").caption


def test_a_misspelt_attribute_is_refused_with_a_hint(view):
    with pytest.raises(StudyError, match="'sex'"):
        fairness.by_group(view, attribute="sexx")


def test_each_gap_is_drawn_with_its_chance_level_and_its_verdict(view):
    lines = fairness.gaps(view).chart.data[["value", "chance", "series"]]
    assert lines.to_numpy().tolist() == view.results.gaps[["gap", "chance", "verdict"]].to_numpy().tolist()


def test_the_gap_is_shown_for_the_front_the_recommended_trial_and_the_fairest(view):
    expected = {view.trial(), view.summary["fairest"]["trial"], *view.results.pareto["trial"]}
    assert set(fairness.across_front(view).table["trial"]) == expected


def test_a_long_front_is_thinned_but_keeps_the_recommended_trial(view, monkeypatch):
    monkeypatch.setattr(fairness, "MAX_LINES", 1)
    panel = fairness.across_front(view)
    leaders = {view.trial(), view.summary["fairest"]["trial"], panel.table["trial"].iloc[0]}
    assert len(panel.chart.data) == len(leaders)
    assert "recommended" in panel.chart.data["series"].tolist()


def test_the_groups_share_the_prototypes_and_the_rows(view):
    table = fairness.representation(view).table
    assert table["prototype_share"].sum() == pytest.approx(1)
    assert table["row_share"].tolist() == pytest.approx(
        patients()["sex"].value_counts(normalize=True)[["f", "m"]].tolist()
    )


@pytest.mark.parametrize("make", [fairness.by_group, fairness.gaps, fairness.across_front, fairness.representation])
def test_a_study_without_a_sensitive_column_is_told_how_to_get_one(begun, make):
    with pytest.raises(NotAvailable, match="--sensitive"):
        make(begun)


@pytest.mark.parametrize(("rate", "label"), [("true_positive_rate", "ill"), ("false_positive_rate", "well")])
def test_a_rate_within_a_class_counts_only_the_people_of_that_class(view, rate, label):
    sizes = patients().query("diagnosis == @label")["sex"].value_counts()
    names = fairness.by_group(view, rate=rate).chart.data["name"].tolist()
    assert names == [f"f (n = {sizes['f']})", f"m (n = {sizes['m']})"]


@pytest.mark.parametrize("make", [fairness.by_group, fairness.within_classes, fairness.gaps])
def test_each_figure_says_on_which_splits_it_was_measured(view, make):
    other = view.results.trials.query("not recommended")["trial"].iloc[0]
    assert make(view).caption.startswith(f"Trial {view.trial()}, on fresh splits.")
    assert make(view, other).caption.startswith(f"Trial {other}, on the search's splits.")


def test_ages_are_drawn_in_the_order_of_their_numbers(tmp_path):
    table = patients().assign(age=["0-2", "10-19", "3-9"] * 15 + ["3-9", "0-2", "10-19"] * 15)
    run_here(tmp_path, stop_after=1, data=table, target="diagnosis", sensitive="age", model="glvq", trials=1)
    assert fairness.by_group(view_of(tmp_path)).table["group"].tolist() == ["0-2", "3-9", "10-19"]
