"""Panels of a trial's prototypes."""

import pytest

from study.reporting.panels import one_row, prototypes
from study.storage.keys import FIRST_FIT, Batch
from tests.helpers.studies import FORMAT_1, patients
from tests.study.reporting.views import view_of


@pytest.fixture
def table(view):
    """Of trial 0, which has one prototype a class."""
    return prototypes.decoded(view, 0).table.set_index("feature")


def test_prototypes_are_shown_in_the_users_units(table):
    # In the data, the marker lies around 3 in the ill and around 0 in the well.
    assert float(table.loc["marker", "ill #0"]) > 2
    assert float(table.loc["marker", "well #1"]) < 1


def test_the_nearest_row_is_shown_as_the_user_wrote_it(table):
    shown = table["nearest to ill #0"]
    written = patients().set_index("code").loc[shown["(row)"]]
    assert shown[["marker", "ward"]].tolist() == [str(written["marker"]), written["ward"]]


def test_the_prototypes_share_the_training_rows_among_them(table):
    assert table.loc["(training rows won)", ["ill #0", "well #1"]].astype(int).sum() == 60


def test_without_real_rows_the_table_holds_only_classes_and_prototypes(view):
    table = prototypes.decoded(view, 0, real_rows=False).table
    assert table.columns.tolist() == ["feature", "all of ill", "ill #0", "all of well", "well #1"]
    assert "(row)" not in table["feature"].tolist()


def test_the_chart_leads_with_the_telling_feature(view):
    assert prototypes.decoded(view, 0).chart.data["feature"].iloc[0] == "marker"


def test_a_prototype_is_the_mean_of_the_training_rows_of_its_class_that_it_wins(view, table):
    assigned = view.folder.stored_fits(Batch("search", 0))[FIRST_FIT].arrays["assigned"]
    is_training = view.folder.folds("search")[0] != 0
    won = patients()[is_training & (assigned == 0)].query("diagnosis == 'ill'")
    assert float(table.loc["a", "ill #0"]) == pytest.approx(won["a"].mean(), rel=1e-3)
    assert int(table.loc["(rows averaged)", "ill #0"]) == len(won)


def test_the_refitted_prototypes_are_drawn_with_the_exported_values(view):
    exported = view.results.prototype_values.query("prototype == 0").set_index("feature")
    drawn = prototypes.refitted(view).table.set_index("feature").loc["marker"]
    assert float(drawn["ill #0"]) == pytest.approx(exported.loc["marker", "value"], rel=1e-3)
    assert float(drawn["all of ill"]) == pytest.approx(exported.loc["marker", "class_mean"], rel=1e-3)


def test_the_former_random_baseline_is_not_quoted():
    view = view_of(FORMAT_1)
    view.snapshot.rows[0]["random_coverage"] = 0.77
    assert "77%" not in prototypes.finding(view, 0)


def test_the_learning_curves_cover_every_fit(view):
    table = prototypes.epochs(view, 0, "accuracy").table
    assert table.groupby(["repeat", "fold"]).ngroups == 6


@pytest.mark.slow
def test_the_prototypes_of_images_are_a_picture(pictured):
    panel = prototypes.decoded(view_of(pictured[0]))
    assert panel.chart is None
    assert panel.picture.startswith(b"\x89PNG")


def test_the_nearest_rows_class_is_shown(table):
    shown = table["nearest to well #1"]
    assert shown["(its class)"] == patients().set_index("code").loc[shown["(row)"], "diagnosis"]


def test_a_prototype_has_the_same_values_beside_a_row_as_in_its_own_fit(view):
    key = one_row.fit_that_held_out(view, 41, repeat=1)
    beside_row = one_row.nearest_prototypes(view, 0, 41, repeat=1).table.set_index("feature")
    own = prototypes.decoded(view, 0, key=key).table.set_index("feature")
    assert beside_row.loc["marker", "well #1"] == own.loc["marker", "well #1"]
    assert (
        own.loc["marker", "well #1"] != prototypes.decoded(view, 0).table.set_index("feature").loc["marker", "well #1"]
    )


def test_prototypes_that_cover_nothing_are_not_compared_with_random_rows():
    view = view_of(FORMAT_1)
    view.snapshot.rows[0]["coverage"] = 0
    assert "0%" not in prototypes.finding(view, 0)
