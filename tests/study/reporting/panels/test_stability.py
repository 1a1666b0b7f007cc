"""Panels of how far explanations agree."""

import numpy as np
import pytest
from scipy.stats import spearmanr

from study.reporting.panels import stability
from study.reporting.panels.base import NotAvailable


def stored_profiles(view, purpose, trial):
    """Of the third fold of the second repeat, with a row a feature and a column a kind."""
    profiles = view.results.profiles.query("purpose == @purpose and trial == @trial and repeat == 1 and fold == 2")
    return profiles.pivot(index="feature", columns="profile", values="value")


def drawn_cip(cells):
    matrix = cells.matrices.query("fold == 'Fold 3'").pivot(index="row", columns="column", values="value")
    return matrix.abs().sum(axis=1)


def test_the_recommended_trial_shows_the_matrices_of_its_confirmation(view):
    cells = stability.fold_cells(view, view.trial(), repeat=1, seed=0)
    np.testing.assert_allclose(drawn_cip(cells), stored_profiles(view, "confirm", view.trial())["cip"])


def test_another_trial_shows_the_matrices_of_its_search(view):
    trial = view.results.trials.query("model == 'gmlvq' and not recommended")["trial"].iloc[0]
    cells = stability.fold_cells(view, trial, repeat=1, seed=0)
    np.testing.assert_allclose(drawn_cip(cells), stored_profiles(view, "search", trial)["cip"])


def test_a_folds_correlations_equal_scipys(view):
    cells = stability.fold_cells(view, view.trial(), repeat=1, seed=0)
    stored = stored_profiles(view, "confirm", view.trial())
    drawn = cells.correlations.query("fold == 'Fold 3' and row == 'CIP' and column == 'PFI'")["spearman"].item()
    assert drawn == pytest.approx(spearmanr(stored["cip"], stored["pfi"]).statistic)


def test_the_table_of_folds_starts_with_the_telling_feature(view):
    table = stability.folds(view).table
    assert table.columns.tolist() == ["feature", "profile", "Fold 1", "Fold 2", "Fold 3"]
    assert table["feature"].iloc[0] == "marker"


def test_each_similarity_stands_beside_its_own_chance_level(view):
    table = stability.against_chance(view).table.set_index(["profile", "measure"])[["value", "chance"]]
    pfi = view.summary["stability"]["pfi"]
    matrices = view.summary["ccm_similarity"]
    assert table.loc[("PFI", "Spearman")].tolist() == [pfi["spearman"], pfi["chance"]]
    assert table.loc[("PFI", "top 2 (Nogueira)")].tolist() == [pfi["top_k"]["nogueira"], pfi["top_k"]["chance"]]
    assert table.loc[("CCM", "cosine")].tolist() == [matrices["cosine"], matrices["chance"]]


def test_the_bars_of_variation_fill_each_profiles_line(view):
    shares = stability.variation(view).chart.data.groupby("name")["value"].sum()
    assert shares["ShapCosts"] == pytest.approx(1)


def test_the_two_strategies_are_drawn_as_shares(view):
    shares = stability.strategies(view).chart.data.groupby("series")["value"].sum()
    assert shares.tolist() == pytest.approx([1, 1])


@pytest.mark.parametrize("make", [stability.folds, stability.against_chance, stability.variation, stability.strategies])
def test_a_study_without_profiles_has_no_panel_of_stability(begun, make):
    with pytest.raises(NotAvailable):
        make(begun)


def test_every_feature_is_on_some_page_of_the_figure_and_in_each_pages_table(view, monkeypatch):
    monkeypatch.setattr(stability, "MAX_FEATURES", 2)
    panels = [stability.folds(view, first_rank=first) for first in (0, 2, 4)]
    drawn = [name.split(" [")[0] for panel in panels for name in panel.chart.vconcat[1].data["feature"].unique()]
    assert sorted(drawn) == sorted(view.snapshot.features)
    assert set(panels[0].table["feature"]) == set(view.snapshot.features)


def test_the_table_of_folds_holds_the_matrices(view):
    table = stability.folds(view, repeat=1).table
    entries = table[table["profile"].str.startswith("CCM with ")]
    cip = entries["Fold 3"].abs().groupby(entries["feature"]).sum()
    np.testing.assert_allclose(cip, stored_profiles(view, "confirm", view.trial())["cip"])
