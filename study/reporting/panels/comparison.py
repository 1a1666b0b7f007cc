"""Several studies side by side, in sentences and panels."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any

import pandas as pd

from analysis.figures.bars import ranges
from analysis.figures.effects import forest
from analysis.figures.style import CHOSEN
from study.metrics.registry import label_of
from study.reporting.panels.base import Panel, StudyView
from study.results.comparison import DIFFERENCE_COLUMNS, RANKING_COLUMNS, SCORE_COLUMNS, SETTING, compare, importances

MAX_FEATURES = 15


class Comparison:
    """What `study.compare` finds for those studies, under those names."""

    def __init__(self, views: Sequence[StudyView], names: Sequence[str]) -> None:
        self._views = views
        self._table = compare([view.results for view in views]).assign(study=names)
        self._first = names[0]

    @property
    def warnings(self) -> list[str]:
        """One for each study whose figures may still change."""
        unfinished = self._table.loc[~self._table["finished"], "study"]
        return [f"{name!r} is not finished, so its figures may change." for name in unfinished]

    @property
    def sentences(self) -> list[str]:
        """A paragraph for each study but the first."""
        rows = self._table.iloc[1:].to_dict("records")
        return [" ".join([self._on_scores(row), *self._on_rankings(row)]) for row in rows]

    @cached_property
    def panels(self) -> list[Panel]:
        """The settings, the scores, any paired differences, and the rankings."""
        return [self._settings(), self._scores(), *self._differences(), *self._rankings()]

    def _on_scores(self, row: dict[Any, Any]) -> str:
        if pd.isna(row["difference"]):
            return f"{row['study']!r} has no paired difference from {self._first!r}: {row['why_unpaired']}."
        verdict = "was not shown to differ from"
        if row["difference_low"] > 0:
            verdict = "does better than"
        elif row["difference_high"] < 0:
            verdict = "does worse than"
        return (
            f"The model of {row['study']!r} {verdict} that of {self._first!r}: {label_of(row['paired_measure'])} "
            f"{row['difference']:+z.3f} (95% interval {row['difference_low']:+z.3f} to {row['difference_high']:+z.3f})."
        )

    def _on_rankings(self, row: dict[Any, Any]) -> Iterator[str]:
        if pd.notna(row["rank_agreement"]):
            yield (
                f"Their rankings of the {row['shared_features']:,} shared features agree at "
                f"{row['rank_agreement']:.2f} (Spearman, by PFI). Studies of the same people agree more than two "
                "samples would."
            )

    def _settings(self) -> Panel:
        settings = self._table.set_index("study").filter(regex=f"^{SETTING}")
        table = settings.rename(columns=lambda name: name.removeprefix(SETTING)).T
        # A space keeps a study's name from being taken for one of our own columns.
        table = table.rename(columns=lambda name: f"In {name}").rename_axis(columns=None).reset_index(names="setting")
        caption = "All other settings are the same." if len(table) else "The settings are the same."
        return Panel("settings", "What differs in their settings", caption, table, shown_whole=True)

    def _scores(self) -> Panel:
        table = self._table[["study", "model", "trial", "measure", *SCORE_COLUMNS]]
        lines = table.rename(columns={"score": "value", "score_low": "low", "score_high": "high"})
        lines["name"] = table["study"] + ": " + table["measure"].map(label_of)
        caption = (
            "Each study's recommended model, corrected for its own search, with the 95% interval. Overlap does not "
            "tell whether two differ. If you choose among many studies by this figure, the winner's is too high."
        )
        return Panel("scores", "Their scores", caption, table, ranges(lines, "score"))

    def _differences(self) -> Iterator[Panel]:
        table = self._table.dropna(subset="difference")[["study", "paired_measure", *DIFFERENCE_COLUMNS]]
        if table.empty:
            return
        lines = table[DIFFERENCE_COLUMNS].set_axis(["value", "low", "high"], axis="columns")
        lines = lines.assign(name=table["study"], series="", differs=(lines["low"] > 0) | (lines["high"] < 0))
        title = f"difference in {label_of(table['paired_measure'].iloc[0])} from the first study"
        caption = (
            "On the same people and the same fresh splits. Each 95% interval holds for one comparison, and is not "
            "widened for several."
        )
        yield Panel("differences", "Paired differences", caption, table, forest(lines, title, {"": CHOSEN}))

    def _rankings(self) -> Iterator[Panel]:
        table = self._table[["study", *RANKING_COLUMNS]].round(2)
        caption = (
            "Reproducibility is the Spearman correlation to expect between a study's ranking by PFI and that of "
            "another sample: from two halves, to the full size. Rank agreement is that with the first study."
        )
        yield Panel("rankings", "How far their rankings hold", caption, table)

        names = [f"Rank in {name}" for name in self._table["study"]]
        ranks = pd.concat([importances(view.snapshot).rank(ascending=False) for view in self._views], axis="columns")
        ranks = ranks.set_axis(names, axis="columns").dropna(axis="columns", how="all")
        if ranks.shape[1] > 1 and len(ranks.dropna()):
            leading = ranks.loc[ranks.min(axis="columns").sort_values(kind="stable").index[:MAX_FEATURES]]
            caption = "By PFI, with 1 for the most important. A rank alone does not show that a feature matters."
            yield Panel("leading-features", "Their leading features", caption, leading.reset_index(names="feature"))
