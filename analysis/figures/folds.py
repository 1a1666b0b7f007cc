"""Figure 1 of Panda, Kaden and Villmann (2025): each fold's CCM, its profiles and their Spearman matrix."""

import itertools
from collections.abc import Callable, Mapping
from dataclasses import dataclass

import altair as alt
import numpy as np
import pandas as pd

from analysis.arrays import Floats, Ints
from analysis.explanations.profiles import KINDS, LABELS
from analysis.explanations.stability import spearman
from analysis.figures.style import BLUE, GREEN, ORANGE, PINK, SKY, diverging, names_axis, short

MAX_FEATURES = 12
PANEL = 156


@dataclass(frozen=True)
class FoldPanels:
    """The cells of the three rows of the stability figure, for the features shown."""

    features: tuple[str, ...]
    matrices: pd.DataFrame  # fold, row, column, value
    profiles: pd.DataFrame  # fold, profile, feature, share
    correlations: pd.DataFrame  # fold, row, column, spearman


def fold_panels(ccms: Mapping[int, Callable[[Ints], Floats]], profiles: Mapping[int, pd.DataFrame]) -> FoldPanels:
    """From each fold's profiles (one row a kind, one column a feature), and what gives rows of its CCM, if any.

    A profile is shown as shares of its absolute sum. The features with the largest mean share are shown, in that
    order; the correlations are over all features.
    """
    shares = {fold: table.div(table.abs().sum(axis=1).replace(0, 1), axis=0) for fold, table in profiles.items()}
    overall = pd.concat(shares.values()).mean()
    shown = overall.sort_values(ascending=False, kind="stable").index[:MAX_FEATURES]
    places = list(zip(shown, overall.index.get_indexer(shown), strict=True))
    matrices, bars, correlations = [], [], []
    for fold, table in shares.items():
        title, kinds = f"Fold {fold + 1}", list(enumerate(LABELS[kind] for kind in table.index))
        values, rho = table.to_numpy(), spearman(table.to_numpy())
        if fold in ccms:
            rows = zip(shown, ccms[fold](np.array([place for _, place in places])), strict=True)
            matrices += [(title, a, b, row[j]) for (a, row), (b, j) in itertools.product(rows, places)]
        bars += [(title, kind, name, values[k, i]) for (k, kind), (name, i) in itertools.product(kinds, places)]
        correlations += [(title, a, b, rho[i, j]) for (i, a), (j, b) in itertools.product(kinds, kinds)]
    return FoldPanels(
        tuple(shown),
        pd.DataFrame(matrices, columns=["fold", "row", "column", "value"]),
        pd.DataFrame(bars, columns=["fold", "profile", "feature", "share"]),
        pd.DataFrame(correlations, columns=["fold", "row", "column", "spearman"]),
    )


def fold_chart(panels: FoldPanels) -> alt.VConcatChart:
    """One column a fold, on shared scales. There is no row of CCMs without CCMs."""
    labels = [LABELS[kind] for kind in KINDS]
    numbers = {name: place for place, name in enumerate(panels.features, 1)}
    shown = zip(panels.features, short(panels.features), strict=True)
    named = {name: f"{text} [{numbers[name]}]" for name, text in shown}
    order = alt.Scale(domain=list(named.values()))
    side, below = names_axis(labelFontSize=10), names_axis(labelFontSize=9, labelAngle=0)

    def by_fold(chart: alt.Chart | alt.LayerChart, data: pd.DataFrame, height: int = PANEL) -> alt.FacetChart:
        column = alt.Column("fold:N", title=None, sort=list(data["fold"].unique()))
        return chart.properties(width=PANEL, height=height).facet(column=column, data=data, spacing=12)

    rows = []
    if len(matrices := panels.matrices):
        cells = alt.Chart().mark_rect()
        cells = cells.encode(
            x=alt.X("number:O", axis=below),
            y=alt.Y("row:N", scale=order, axis=side),
            color=diverging("value", "CCM (Λ)", matrices["value"].abs().max()),
            tooltip=["row:N", "column:N", alt.Tooltip("value:Q", format=".4f")],
        )
        rows.append(
            by_fold(cells, matrices.assign(row=matrices["row"].map(named), number=matrices["column"].map(numbers)))
        )

    present = [label for label in labels if label in set(panels.profiles["profile"])]
    colours = dict(zip(labels, (BLUE, SKY, ORANGE, PINK, GREEN), strict=True))
    bars = alt.Chart().mark_bar()
    bars = bars.encode(
        x=alt.X("share:Q", title="share of the profile", axis=alt.Axis(format="%", tickCount=3)),
        y=alt.Y("feature:N", scale=order, axis=side),
        yOffset=alt.YOffset("profile:N", sort=present),
        color=alt.Color("profile:N", title=None, scale=alt.Scale(domain=present, range=[colours[p] for p in present])),
        tooltip=["feature:N", "profile:N", alt.Tooltip("share:Q", format=".1%")],
    )
    profiles = panels.profiles.assign(feature=panels.profiles["feature"].map(named))
    rows.append(by_fold(bars, profiles, len(named) * (8 + 4 * len(present))))

    grid = alt.Chart().encode(
        x=alt.X("column:N", sort=labels, axis=names_axis(labelFontSize=10, labelAngle=-90)),
        y=alt.Y("row:N", sort=labels, axis=side),
    )
    ink = alt.when("abs(datum.spearman) > 0.6").then(alt.value("white")).otherwise(alt.value("black"))
    text = "isValid(datum.spearman) ? format(datum.spearman, '.2f') : 'n/a'"
    figures = grid.transform_calculate(shown=text).mark_text(fontSize=10).encode(text="shown:N", color=ink)
    tiles = grid.mark_rect().encode(color=diverging("spearman", "Spearman", 1))
    rows.append(by_fold(alt.LayerChart(layer=[grid.mark_rect(color="white"), tiles, figures]), panels.correlations))
    return alt.VConcatChart(vconcat=rows).resolve_scale(color="independent", yOffset="independent")
