"""Figure 1 of Panda, Kaden and Villmann (2025): each fold's CCM, its profiles and their Spearman matrix."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

import altair as alt
import numpy as np
import pandas as pd

from analysis.arrays import Floats, Ints
from analysis.explanations.profiles import KINDS, LABELS
from analysis.explanations.stability import spearman
from analysis.figures.style import (
    BLUE,
    GREEN,
    ORANGE,
    PINK,
    SKY,
    diverging,
    legend,
    legible_text_colour,
    names_axis,
    short,
)

MAX_FEATURES = 12  # in one figure
PANEL_SIZE = 156  # pixels
MAX_PANEL_WIDTH = 240
WIDTH_ON_A_SCREEN = 720  # of all panels together, without the names beside them
WIDTH_IN_PRINT = 500
BAR_HEIGHT = 4
GAP_BETWEEN_FEATURES = 8
PROFILE_LABELS = [LABELS[kind] for kind in KINDS]
PROFILE_COLOURS = dict(zip(PROFILE_LABELS, (BLUE, SKY, ORANGE, PINK, GREEN), strict=True))


@dataclass(frozen=True)
class FoldPanels:
    """The cells of the three rows of the stability figure.

    Attributes
    ----------
    features : tuple of str
        The features that are shown, in order.
    matrices : DataFrame
        The CCMs, with `fold`, `row`, `column` and `value`.
    profiles : DataFrame
        The profiles, with `fold`, `profile`, `feature` and `share`.
    correlations : DataFrame
        The correlations between kinds of profile, with `fold`, `row`, `column` and `spearman`.
    """

    features: tuple[str, ...]
    matrices: pd.DataFrame
    profiles: pd.DataFrame
    correlations: pd.DataFrame

    def of_first_folds(self, n_folds: int) -> "FoldPanels":
        """Return the cells of only so many folds."""
        kept = self.profiles["fold"].unique()[:n_folds]
        tables = [table[table["fold"].isin(kept)] for table in (self.matrices, self.profiles, self.correlations)]
        return FoldPanels(self.features, *tables)


def fold_panels(
    ccms: Mapping[int, Callable[[Ints], Floats]],
    profiles: Mapping[int, pd.DataFrame],
    ranks: slice = slice(MAX_FEATURES),
) -> FoldPanels:
    """Compute what the stability figure shows.

    A profile is shown as shares of its absolute sum. The features with the largest mean share are shown, in that
    order; the correlations are over all features.

    Parameters
    ----------
    ccms : mapping of int to callable
        For each fold that has a CCM, a function from the positions of some features to their rows of it.
    profiles : mapping of int to DataFrame
        Each fold's profiles, with a row for each kind and a column for each feature.
    ranks : slice, optional
        Which features of that order are shown.

    Returns
    -------
    FoldPanels
        The cells.
    """
    shares_by_fold = {fold: _as_shares(table) for fold, table in profiles.items()}
    mean_shares = pd.concat(shares_by_fold.values()).mean()
    leading = mean_shares.sort_values(ascending=False, kind="stable").index[ranks]
    features = list(leading)
    positions = np.array(mean_shares.index.get_indexer(leading), np.int64)

    matrix_cells = []
    profile_cells = []
    correlation_cells = []
    for fold, table in shares_by_fold.items():
        title = f"Fold {fold + 1}"
        kinds = [LABELS[kind] for kind in table.index]
        shares = table.to_numpy()
        if fold in ccms:
            ccm_rows = ccms[fold](positions)
            matrix_cells += _cells(title, features, features, ccm_rows[:, positions])
        profile_cells += _cells(title, kinds, features, shares[:, positions])
        correlation_cells += _cells(title, kinds, kinds, spearman(shares))
    return FoldPanels(
        features=tuple(features),
        matrices=pd.DataFrame(matrix_cells, columns=["fold", "row", "column", "value"]),
        profiles=pd.DataFrame(profile_cells, columns=["fold", "profile", "feature", "share"]),
        correlations=pd.DataFrame(correlation_cells, columns=["fold", "row", "column", "spearman"]),
    )


def _as_shares(profiles: pd.DataFrame) -> pd.DataFrame:
    sums = profiles.abs().sum(axis=1)
    return profiles.div(sums.replace(0, 1), axis=0)


def _cells(fold: str, rows: Sequence[str], columns: Sequence[str], matrix: Floats) -> list[tuple[str, str, str, float]]:
    """List the entries of a matrix row by row, each with its fold and the names of its row and column."""
    return [(fold, rows[row], columns[column], value) for (row, column), value in np.ndenumerate(matrix)]


def fold_chart(panels: FoldPanels, width: int = WIDTH_ON_A_SCREEN) -> alt.VConcatChart:
    """Draw the stability figure with one column for each fold, on shared scales. Without CCMs it has no row of them.

    The folds share that `width`, as far as each stays large enough to read.
    """
    # There is no room for names under a CCM, so its columns show numbers that the names at the side repeat.
    numbers = {feature: number for number, feature in enumerate(panels.features, start=1)}
    short_names = dict(zip(panels.features, short(panels.features), strict=True))
    labels = {feature: f"{short_names[feature]} [{numbers[feature]}]" for feature in panels.features}

    n_folds = panels.profiles["fold"].nunique()
    panel_width = int(np.clip(width / n_folds, PANEL_SIZE, MAX_PANEL_WIDTH))
    rows = []
    if not panels.matrices.empty:
        rows.append(_matrix_row(panels.matrices, labels, numbers))
    rows.append(_profile_row(panels.profiles, labels))
    rows.append(_correlation_row(panels.correlations))
    for row in rows:
        row.spec.width = panel_width
    return alt.VConcatChart(vconcat=rows).resolve_scale(color="independent", yOffset="independent")


def _matrix_row(matrices: pd.DataFrame, labels: Mapping[str, str], numbers: Mapping[str, int]) -> alt.FacetChart:
    """Draw each fold's CCM as a heat map."""
    table = matrices.assign(row=matrices["row"].map(labels), number=matrices["column"].map(numbers))
    heat_map = alt.Chart().mark_rect()
    heat_map = heat_map.encode(
        x=alt.X("number:O", axis=names_axis(labelFontSize=10, labelAngle=0)),
        y=alt.Y("row:N", scale=alt.Scale(domain=list(labels.values())), axis=_side_axis()),
        color=diverging("value", "CCM (Λ)", matrices["value"].abs().max()),
        tooltip=["row:N", "column:N", alt.Tooltip("value:Q", format=".4f")],
    )
    return _by_fold(heat_map, table)


def _profile_row(profiles: pd.DataFrame, labels: Mapping[str, str]) -> alt.FacetChart:
    """Draw each fold's profiles as a group of bars for each feature."""
    table = profiles.assign(feature=profiles["feature"].map(labels))
    present = set(profiles["profile"])
    kinds = [label for label in PROFILE_LABELS if label in present]
    colours = alt.Scale(domain=kinds, range=[PROFILE_COLOURS[kind] for kind in kinds])
    bars = alt.Chart().mark_bar()
    bars = bars.encode(
        x=alt.X("share:Q", title="share of the profile", axis=alt.Axis(format="%", tickCount=3)),
        y=alt.Y("feature:N", scale=alt.Scale(domain=list(labels.values())), axis=_side_axis()),
        yOffset=alt.YOffset("profile:N", sort=kinds),
        color=alt.Color("profile:N", scale=colours, legend=legend()),
        tooltip=["feature:N", "profile:N", alt.Tooltip("share:Q", format=".1%")],
    )
    feature_height = GAP_BETWEEN_FEATURES + BAR_HEIGHT * len(kinds)
    return _by_fold(bars, table, height=len(labels) * feature_height)


def _correlation_row(correlations: pd.DataFrame) -> alt.FacetChart:
    """Draw each fold's Spearman matrix as a heat map with its figures."""
    grid = alt.Chart().encode(
        x=alt.X("column:N", sort=PROFILE_LABELS, axis=names_axis(labelFontSize=11, labelAngle=-90)),
        y=alt.Y("row:N", sort=PROFILE_LABELS, axis=_side_axis()),
    )
    background = grid.mark_rect(color="white")  # an undefined coefficient has no tile
    tiles = grid.mark_rect().encode(color=diverging("spearman", "Spearman", 1))
    with_text = grid.transform_calculate(shown="isValid(datum.spearman) ? format(datum.spearman, '.2f') : 'n/a'")
    figures = with_text.mark_text(fontSize=10).encode(text="shown:N", color=legible_text_colour("spearman", 1))
    return _by_fold(alt.LayerChart(layer=[background, tiles, figures]), correlations)


def _by_fold(chart: alt.Chart | alt.LayerChart, table: pd.DataFrame, height: int = PANEL_SIZE) -> alt.FacetChart:
    """Repeat a chart side by side for each fold of the table."""
    column = alt.Column("fold:N", title=None, sort=list(table["fold"].unique()))
    return chart.properties(height=height).facet(column=column, data=table, spacing=12)


def _side_axis() -> alt.Axis:
    return names_axis(labelFontSize=11)
