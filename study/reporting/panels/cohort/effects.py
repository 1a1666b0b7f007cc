"""The panel of how each feature differs between the classes, and the methods behind it."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from analysis.effects.differences import EFFECT, FALSE_DISCOVERY_RATE, FOLD_CHANGE, MAX_SKEWNESS, Statistic
from analysis.figures.effects import forest
from analysis.figures.style import CHOSEN, NEUTRAL, SKY, UNSETTLED, WITH_ITS_CLUSTER
from study.data.sensitive import positive_class
from study.reporting.panels.base import NotAvailable, Panel, StudyView
from study.results.topics.cohort.effects import Effects, Use

MAX_FEATURES = 25
USE_COLOURS = {
    Use.MATTERS.value: CHOSEN,
    Use.SOME_MODELS.value: UNSETTLED,
    Use.OVERLAPS.value: SKY,
    Use.IN_CLUSTER.value: WITH_ITS_CLUSTER,
    Use.NOT_SHOWN.value: NEUTRAL,
    Use.NO_VERDICT.value: NEUTRAL,
}
SHOWN_COLUMNS = ["feature", "category", "direction", "against", *EFFECT, *FOLD_CHANGE, "p_value", "q_value", "reading"]


def differences(view: StudyView, max_features: int = MAX_FEATURES) -> Panel:
    """Each feature's standardised difference, coloured by what the models make of it."""
    if view.data.kind.has_pictures:
        raise NotAvailable("Differences between the classes are for the features of a table, not for images.")
    effects = view.snapshot.topic(Effects)
    sized = effects.table.dropna(subset="effect")
    if sized.empty:
        raise NotAvailable("No feature varies within the classes and has values for three people in two of them.")

    uses = sized["feature"].map(effects.uses)
    is_used = ~uses.isin([Use.NOT_SHOWN, Use.NO_VERDICT])
    # What the models use is drawn first, even if it does not differ.
    drawn = sized.loc[is_used.sort_values(ascending=False, kind="stable").index[:max_features]]
    lines, title = _lines(view, drawn)
    lines = lines.assign(series=uses.map(str), differs=drawn["differs"]).sort_index()

    caption = (
        "Each feature alone, with a 95% interval. A filled dot differs at a false-discovery rate of "
        f"{FALSE_DISCOVERY_RATE:.0%}; an interval that leaves out 0 is not enough for that. The colour says what the "
        "models make of the feature: one can differ and still add nothing, because others carry the same information. "
        "Nothing is adjusted for other features such as age."
    )
    if len(sized) > max_features:
        caption += (
            f" Of {len(sized):,} features, {max_features} are drawn: those that the models use, and then the clearest."
            " Differences that are picked for their size tend to be smaller in another sample."
        )
    table = effects.table[SHOWN_COLUMNS].dropna(axis="columns", how="all")
    if len(view.data.classes) == 2:
        table = table.drop(columns="against")
    return Panel("effects", "How the classes differ", caption, table, forest(lines, title, USE_COLOURS))


def _lines(view: StudyView, effects: pd.DataFrame) -> tuple[pd.DataFrame, list[str]]:
    """The name, value and interval of each line, and the lines of their axis's title."""
    lines = effects[EFFECT].set_axis(["value", "low", "high"], axis="columns")
    names = effects["feature"] + (" = " + effects["category"]).fillna("")
    positive = positive_class(view.data, view.spec)
    if positive is None:
        names += " (" + effects["direction"] + " over " + effects["against"] + ")"
        return lines.assign(name=names), ["standardised difference", "between the highest and the lowest class"]

    right = view.data.classes[positive]
    left = view.data.classes[1 - positive]
    goes_left = (effects["direction"] == left).to_numpy()
    mirrored = -lines[["value", "high", "low"]].to_numpy()
    lines[:] = np.where(goes_left[:, None], mirrored, lines)
    return lines.assign(name=names), ["standardised difference", f"← higher in {left} | higher in {right} →"]


def effects_methods(view: StudyView) -> Iterator[str]:
    """Yield the sentences for the methods text."""
    tested = view.snapshot.topic(Effects).table.dropna(subset="p_value")
    if tested.empty:
        return
    yield (
        "Each feature was also compared between the classes alone, without filling gaps, by the larger p-value of "
        "Welch's t-test and a rank-sum test, with false-discovery rates after Benjamini and Hochberg (1995). "
        "Standardised differences are Cohen's d over the classes' mean variance; they and the fold changes have "
        "delta-method intervals."
    )
    if view.spec.group:
        yield "There each group counted once in a class, and groups with rows in two classes were compared as pairs."
    n_logged = int((tested["statistic"] == Statistic.GEOMETRIC_MEAN).sum())
    if n_logged:
        yield (
            f"For {n_logged:,} of the features, logarithms were compared and the fold change is that of geometric "
            f"means: those that the models took as logarithms, and any with a skewness above {MAX_SKEWNESS:g} that "
            "logarithms at least halved."
        )
    if (tested["statistic"] == Statistic.SHARE).any():
        yield "Categories were compared by their shares, with Cohen's h and Bonferroni's adjustment within a column."
    if len(view.data.classes) > 2:
        yield "Those tests and intervals have Bonferroni's adjustment for all pairs of classes."
