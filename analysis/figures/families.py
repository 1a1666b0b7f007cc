"""The figure of what several model families rely on."""

import altair as alt
import pandas as pd

from analysis.figures.style import diverging, legible_text_colour, names_axis, short

CELL_HEIGHT = 24  # pixels
CELL_WIDTH = 84
LONGEST_MODEL = 14  # characters
LONGEST_FEATURE = 50


def effect_grid(cells: pd.DataFrame) -> alt.LayerChart:
    """Draw a line for each feature and a column for each family, with the conclusion across families beside it.

    Parameters
    ----------
    cells : DataFrame
        Has `feature`, `across`, `model`, `effect` as a share, and `is_shown`. Each feature has a row for every model,
        and those follow each other.

    Returns
    -------
    LayerChart
        The figure.
    """
    n_models = cells["model"].nunique()
    models = short(cells["model"].head(n_models), LONGEST_MODEL)
    features = short(cells["feature"].iloc[::n_models], LONGEST_FEATURE)
    percent = 100 * cells["effect"].fillna(0)
    table = cells[["across", "is_shown"]].assign(
        feature=[feature for feature in features for _ in models],
        model=models * len(features),
        percent=percent,
        text=[
            f"{value:z.0f}%{' *' if is_shown else ''}"
            for value, is_shown in zip(percent, cells["is_shown"], strict=True)
        ],
    )
    limit = max(float(percent.abs().max()), 1.0)

    grid = alt.Chart().encode(
        x=alt.X("model:N", scale=alt.Scale(domain=models), axis=names_axis(orient="top", labelAngle=0)),
        y=alt.Y("feature:N", scale=alt.Scale(domain=features), axis=names_axis()),
    )
    colours = grid.mark_rect().encode(color=diverging("percent", "separation lost (%)", limit).legend(None))
    layers = [colours]
    for is_shown, weight in ((True, "bold"), (False, "normal")):
        texts = grid.transform_filter(alt.datum.is_shown == is_shown).mark_text(fontWeight=weight)  # type: ignore[arg-type]
        layers.append(texts.encode(text="text:N", color=legible_text_colour("percent", limit)))
    last_column = grid.transform_filter(alt.FieldEqualPredicate(field="model", equal=models[-1]))
    layers.append(last_column.mark_text(align="left", dx=CELL_WIDTH / 2 + 8, color="grey").encode(text="across:N"))
    return alt.LayerChart(data=table, layer=layers, width=alt.Step(CELL_WIDTH), height=alt.Step(CELL_HEIGHT))
