import pytest

from study.reporting.panels.base import NotAvailable
from study.reporting.panels.cohort import beeswarm, effects
from tests.helpers.studies import FIXED, planted, run_here
from tests.study.reporting.views import view_of


@pytest.fixture(scope="module")
def three_classes(tmp_path_factory):
    """x0 is high in class a, and x1 is low in class b."""
    table = planted(0, 0, 120)[["x0", "x1", "x2"]].assign(y=list("abc") * 40)
    table.loc[table["y"] == "a", "x0"] += 3
    table.loc[table["y"] == "b", "x1"] -= 3
    path = tmp_path_factory.mktemp("three_classes")
    run_here(path, data=table, target="y", space=FIXED)
    return view_of(path)


def test_of_two_classes_the_positive_one_is_on_the_right(view):
    lines = effects.differences(view).chart.data.set_index("name")
    table = view.results.effects.set_index("feature").loc[["marker", "a", "b", "c"]]
    lines = lines.loc[table.index]
    assert set(table["direction"]) == {"ill", "well"}
    assert ((lines["value"] > 0) == (table["direction"] == "ill")).all()
    assert ((lines["low"] < lines["value"]) & (lines["value"] < lines["high"])).all()


def test_high_values_of_the_marker_speak_for_the_ill_whichever_class_is_drawn(view):
    for towards in ("ill", "well"):
        first = beeswarm.towards_class(view, towards).table.iloc[0]
        assert first[["feature", "high_values_speak_for"]].tolist() == ["marker", "ill"]


def test_the_swarm_has_high_levels_on_the_right(view):
    dots = beeswarm.towards_class(view, "ill").chart.data.query("name == 'marker'")
    assert len(dots) == 90
    assert dots["value"].corr(dots["level"]) > 0.6


def test_the_swarm_waits_for_the_confirmation(begun):
    with pytest.raises(NotAvailable):
        beeswarm.towards_class(begun)


@pytest.mark.slow
def test_of_three_classes_each_line_names_its_two(three_classes):
    names = effects.differences(three_classes).chart.data["name"].tolist()
    assert any(name.startswith("x0 (a over ") for name in names)
    assert any(name.startswith("x1 (") and name.endswith(" over b)") for name in names)


@pytest.mark.slow
@pytest.mark.parametrize(("towards", "expected"), [("a", ["x0", "a"]), ("b", ["x1", "other classes"])])
def test_each_of_three_classes_has_its_own_swarm(three_classes, towards, expected):
    first = beeswarm.towards_class(three_classes, towards).table.iloc[0]
    assert first[["feature", "high_values_speak_for"]].tolist() == expected
