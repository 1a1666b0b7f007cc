"""The figures, as Altair charts. Each is drawn from a record that can be tested without drawing.

Users' names are only ever data values, never field names or expressions.
"""

import itertools
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import altair as alt
import numpy as np
import pandas as pd

from analysis.arrays import Floats
from analysis.profiles import KINDS, LABELS
from analysis.selection import sign
from analysis.stability import spearman

MOST_FEATURES = 16
PANEL = 170
# Okabe and Ito's colours, which colour-blind readers can tell apart.
BLUE, ORANGE, GREEN, SKY, PINK, GREY = "#0072B2", "#D55E00", "#009E73", "#56B4E9", "#CC79A7", "#B0B0B0"
ROLES = {"on the front": BLUE, "close to optimum": SKY, "other": GREY}


def front_points(trials: pd.DataFrame) -> pd.DataFrame:
    """The complete trials, each with its `role` and, for the best and the recommended one, a `label`."""
    points = trials[trials["status"] == "complete"]
    names = zip(points["trial"], points["best"], points["recommended"], strict=True)
    return points.assign(
        role=np.select([points["pareto"], points["close_to_optimum"]], list(ROLES)[:2], "other"),
        label=[
            f"{' and '.join(['best'] * best + ['recommended'] * chosen)} ({trial})" if best or chosen else ""
            for trial, best, chosen in names
        ],
    )


def front_chart(points: pd.DataFrame, objectives: Sequence[str], parameters: Sequence[str]) -> alt.LayerChart:
    """The score against the second objective, or against diversity if there is none."""
    score, other = [*objectives, "diversity"][:2]
    base = alt.Chart(points).encode(
        x=alt.X(
            f"{other}:Q",
            title=other.replace("_", " "),
            axis=alt.Axis(tickCount=6),
            scale=alt.Scale(zero=False, nice=False, padding=70),
        ),
        y=alt.Y(f"{score}:Q", title=score.replace("_", " "), scale=alt.Scale(zero=False, nice=False, padding=30)),
    )
    dots = base.mark_point(filled=True, size=90, opacity=0.9).encode(
        color=alt.Color("role:N", title=None, scale=alt.Scale(domain=list(ROLES), range=list(ROLES.values()))),
        shape=alt.Shape("model:N", title=None),
        tooltip=[
            *(f"{name}:N" for name in ("trial", "model", *parameters)),
            *(alt.Tooltip(f"{name}:Q", format=".3f") for name in dict.fromkeys((*objectives, other, "cip_stability"))),
        ],
    )
    # With more than two objectives the front is a surface, and no line through it means anything.
    line = base.transform_filter(alt.datum.pareto & (len(objectives) == 2)).mark_line(
        color=BLUE, interpolate="step-before" if sign(other) > 0 else "step-after"
    )
    marked = base.transform_filter(alt.datum.label != "")
    rings = marked.mark_point(size=260, color=ORANGE, filled=False)
    labels = [
        marked.transform_filter(alt.datum.best == best).mark_text(dy=dy, color=ORANGE).encode(text="label:N")
        for best, dy in ((True, -18), (False, 20))
    ]
    return alt.LayerChart(layer=[line, dots, rings, *labels], height=380)


def epoch_charts(epochs: pd.DataFrame) -> dict[str, alt.Chart]:
    """Accuracy, Davies-Bouldin and the loss's terms against the epoch, with one line for each fit and measure."""
    panels = {
        "accuracy": {"accuracy": "held out", "training_accuracy": "training"},
        "Davies-Bouldin": {"davies_bouldin": "training"},
        "loss terms": {name: name.removesuffix("_loss") for name in epochs.columns if name.endswith("_loss")},
    }
    charts = {}
    for title, names in panels.items():
        lines = epochs.rename(columns=names).melt(["repeat", "fold", "seed", "epoch"], list(names.values()), "line")
        lines = lines[lines["value"] > 0] if title == "loss terms" else lines.dropna()
        scale = alt.Scale(type="log") if title == "loss terms" else alt.Scale(zero=False)
        charts[title] = (
            alt.Chart(lines, height=340)
            .mark_line(opacity=0.7, strokeWidth=1.5)
            .encode(
                x=alt.X("epoch:Q", axis=alt.Axis(tickMinStep=1)),
                y=alt.Y("value:Q", title=title, scale=scale),
                color=alt.Color(
                    "line:N",
                    title=None,
                    scale=alt.Scale(range=[BLUE, ORANGE, GREEN, PINK]),
                    legend=alt.Legend(orient="top", columns=2),
                ),
                detail=["repeat:N", "fold:N", "seed:N"],
            )
        )
    return charts


@dataclass(frozen=True)
class FoldPanels:
    """The cells of the three rows of the stability figure, for the features shown."""

    features: tuple[str, ...]
    matrices: pd.DataFrame  # fold, row, column, value
    profiles: pd.DataFrame  # fold, profile, feature, share
    correlations: pd.DataFrame  # fold, row, column, spearman


def fold_panels(ccms: Mapping[int, Floats], profiles: Mapping[int, pd.DataFrame]) -> FoldPanels:
    """From each fold's CCM, if it has one, and its profiles (one row a kind, one column a feature).

    A profile is shown as shares of its absolute sum. The features with the largest mean share are shown, in that
    order; the correlations are over all features.
    """
    shares = {fold: table.div(table.abs().sum(axis=1).replace(0, 1), axis=0) for fold, table in profiles.items()}
    overall = pd.concat(shares.values()).mean()
    shown = overall.sort_values(ascending=False, kind="stable").index[:MOST_FEATURES]
    places = list(zip(shown, overall.index.get_indexer(shown), strict=True))
    matrices, bars, correlations = [], [], []
    for fold, table in shares.items():
        title, kinds = f"Fold {fold + 1}", list(enumerate(LABELS[kind] for kind in table.index))
        values, rho = table.to_numpy(), spearman(table.to_numpy())
        if fold in ccms:
            matrices += [(title, a, b, ccms[fold][i, j]) for (a, i), (b, j) in itertools.product(places, places)]
        bars += [(title, kind, name, values[k, i]) for (k, kind), (name, i) in itertools.product(kinds, places)]
        correlations += [(title, a, b, rho[i, j]) for (i, a), (j, b) in itertools.product(kinds, kinds)]
    return FoldPanels(
        tuple(shown),
        pd.DataFrame(matrices, columns=["fold", "row", "column", "value"]),
        pd.DataFrame(bars, columns=["fold", "profile", "feature", "share"]),
        pd.DataFrame(correlations, columns=["fold", "row", "column", "spearman"]),
    )


def fold_charts(panels: FoldPanels) -> dict[str, alt.FacetChart]:
    """The rows of Figure 1 of Panda, Kaden and Villmann (2025), one column a fold; no CCM row without CCMs."""
    features, labels = list(panels.features), [LABELS[kind] for kind in KINDS]
    names = alt.Axis(
        labelLimit=110, labelFontSize=10, labelOverlap=False, labelFlush=False, minExtent=110, maxExtent=110, title=None
    )
    below = alt.Axis(labelLimit=90, labelFontSize=10, labelOverlap=False, labelFlush=False, labelAngle=-90, title=None)

    def by_fold(chart: alt.Chart | alt.LayerChart, data: pd.DataFrame, height: int = PANEL) -> alt.FacetChart:
        column = alt.Column("fold:N", title=None, sort=list(data["fold"].unique()))
        return chart.properties(width=PANEL, height=height).facet(column=column, data=data, spacing=12)

    def diverging(field: str, title: str, limit: float) -> alt.Color:
        scale = alt.Scale(scheme="redblue", reverse=True, domain=[-limit, limit])
        return alt.Color(f"{field}:Q", title=title, scale=scale)

    charts = {}
    if len(panels.matrices):
        cells = (
            alt.Chart()
            .mark_rect()
            .encode(
                x=alt.X("column:N", sort=features, axis=below),
                y=alt.Y("row:N", sort=features, axis=names),
                color=diverging("value", "Λ", panels.matrices["value"].abs().max()),
                tooltip=["row:N", "column:N", alt.Tooltip("value:Q", format=".4f")],
            )
        )
        charts["ccm"] = by_fold(cells, panels.matrices)

    present = [label for label in labels if label in set(panels.profiles["profile"])]
    colours = dict(zip(labels, (BLUE, SKY, ORANGE, PINK, GREEN), strict=True))
    bars = (
        alt.Chart()
        .mark_bar()
        .encode(
            x=alt.X("share:Q", title="share of the profile", axis=alt.Axis(format="%", tickCount=3)),
            y=alt.Y("feature:N", sort=features, axis=names),
            yOffset=alt.YOffset("profile:N", sort=present),
            color=alt.Color(
                "profile:N", title=None, scale=alt.Scale(domain=present, range=[colours[p] for p in present])
            ),
            tooltip=["feature:N", "profile:N", alt.Tooltip("share:Q", format=".1%")],
        )
    )
    charts["profiles"] = by_fold(bars, panels.profiles, len(features) * (6 + 4 * len(present)))

    grid = alt.Chart().encode(x=alt.X("column:N", sort=labels, axis=below), y=alt.Y("row:N", sort=labels, axis=names))
    ink = alt.when("abs(datum.spearman) > 0.6").then(alt.value("white")).otherwise(alt.value("black"))
    shown = "isValid(datum.spearman) ? format(datum.spearman, '.2f') : 'n/a'"
    numbers = grid.transform_calculate(shown=shown).mark_text(fontSize=10).encode(text="shown:N", color=ink)
    table = alt.LayerChart(layer=[grid.mark_rect().encode(color=diverging("spearman", "Spearman", 1)), numbers])
    charts["agreement"] = by_fold(table, panels.correlations)
    return charts
