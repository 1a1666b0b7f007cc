import numpy as np
import pandas as pd
import pytest

from analysis.prototypes.values import COLUMNS, mean_values

ROWS = pd.DataFrame(
    {
        "age": [20.0, 30, np.nan, 90, 50, 70, 10],
        "ward": pd.array(["east", "east", "west", "west", None, None, "north"], dtype="str"),
    }
)
LABELS = np.array([0, 0, 0, 0, 1, 1, 1])
OWNERS = np.array([0, 0, 1, 1])
ASSIGNED = np.array([0, 0, 0, 1, 2, 2, 0])  # the last row is won by a prototype of the other class


@pytest.fixture(scope="module")
def values():
    return mean_values(ROWS, LABELS, ASSIGNED, OWNERS).set_index(["prototype", "feature"])


def test_a_number_is_the_mean_of_the_known_values_in_the_rows_of_its_class(values):
    assert values.loc[(0, "age"), ["value", "rows", "known"]].tolist() == [25, 3, 2]


def test_the_class_mean_includes_rows_that_other_prototypes_win(values):
    assert values.loc[(2, "age"), "class_mean"] == pytest.approx(130 / 3)


def test_text_is_the_share_of_the_commonest_category(values):
    assert values.loc[(0, "ward"), ["category", "value", "class_mean"]].tolist() == ["east", 2 / 3, 1 / 2]


def test_a_prototype_whose_rows_all_have_a_gap_has_no_value_there(values):
    assert values.loc[(2, "ward"), ["value", "category"]].isna().all()
    assert values.loc[(2, "ward"), ["rows", "known"]].tolist() == [2, 0]


def test_a_prototype_that_wins_no_row_is_listed_without_values(values):
    assert values.loc[3, "value"].isna().all()
    assert values.loc[3, "rows"].tolist() == [0, 0]


@pytest.mark.parametrize("column", ["age", "ward"])
def test_a_table_of_one_kind_of_column_gives_the_same(values, column):
    alone = mean_values(ROWS[[column]], LABELS, ASSIGNED, OWNERS)
    assert list(alone) == COLUMNS
    np.testing.assert_array_equal(alone["value"], values.xs(column, level="feature")["value"])


@pytest.mark.parametrize(
    ("column", "expected", "statistic"),
    [([1, 10, 100], 10, "geometric mean"), ([0, 2, 32], 4, "geometric mean"), ([0, 0, 0], 0, "mean")],
    ids=["positive", "0 counts as half the least", "all 0"],
)
def test_a_logged_column_gets_the_geometric_mean(column, expected, statistic):
    zeros = np.zeros(3, int)
    table = mean_values(pd.DataFrame({"dose": np.array(column, float)}), zeros, zeros, zeros[:1], logged=["dose"])
    assert table.loc[0, ["value", "class_mean"]].tolist() == pytest.approx([expected, expected])
    assert table.loc[0, "statistic"] == statistic
