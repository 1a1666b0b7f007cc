"""Panels of a trial's prototypes."""

import numpy as np
import pandas as pd
import pytest

from study.reporting.panels import prototypes
from tests.helpers.studies import patients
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


def test_without_real_rows_the_table_holds_only_prototypes(view):
    table = prototypes.decoded(view, 0, real_rows=False).table
    assert table.columns.tolist() == ["feature", "ill #0", "well #1"]
    assert "(row)" not in table["feature"].tolist()


def test_the_chart_leads_with_the_telling_feature(view):
    assert prototypes.decoded(view, 0).chart.data["feature"].iloc[0] == "marker"


def test_cells_become_text_without_exponents():
    values = pd.DataFrame({"number": [12345.6, np.nan], "category": ["north", "south"]})
    assert prototypes.cell_texts(values, digits=3).to_numpy().tolist() == [["12300", "north"], ["", "south"]]


def test_the_learning_curves_cover_every_fit(view):
    table = prototypes.epochs(view, 0, "accuracy").table
    assert table.groupby(["repeat", "fold"]).ngroups == 6


@pytest.mark.slow
def test_the_prototypes_of_images_are_a_picture(pictured):
    panel = prototypes.decoded(view_of(pictured[0]))
    assert panel.chart is None
    assert panel.picture.startswith(b"\x89PNG")
