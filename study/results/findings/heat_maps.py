"""Whether the heat maps can be trusted, and which trial's can."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

from analysis.images.map_checks import MIN_FAITHFUL
from analysis.performance.selection import MIN_MAP_HALVES, Selection
from study.metrics.registry import label_of
from study.results.map_verdict import MapVerdict
from study.results.snapshot import Snapshot
from study.results.statements import Finding
from study.results.topics.images.heat_maps import HeatMaps


@dataclass(frozen=True)
class MapsFinding(Finding):
    """The checks of the `recommended` trial's maps. If they fail, an `alternative` may pass, at a `cost`."""

    code = "maps"

    recommended: MapVerdict
    alternative: MapVerdict | None
    cost: float | None
    score: str
    n_checked: int

    @classmethod
    def find(cls, study: Snapshot, chosen: Selection) -> Self | None:
        maps = study.topic(HeatMaps)
        if maps.of_recommended is None:
            return None
        alternative = None if maps.of_recommended.trusted else maps.best_trusted
        cost = None if alternative is None else maps.cost_of(alternative.trial)
        return cls(maps.of_recommended, alternative, cost, study.score, len(maps.verdicts))

    @property
    def sentence(self) -> str:
        return " ".join([self.recommended.sentence, *self._way_out(), self._terms()])

    def _way_out(self) -> Iterator[str]:
        if self.alternative is not None and self.cost is not None:
            side = "lower" if self.cost >= 0 else "higher"
            yield (
                f"Those of trial {self.alternative.trial} passed ({self.alternative.figures}), so use that trial for "
                f"maps. In the search its {label_of(self.score)} was {abs(self.cost):.3f} {side}."
            )
        elif not self.recommended.trusted and self.n_checked > 1:
            yield "Nor did those pass that were the most reproducible in the search."

    def _terms(self) -> str:
        return (
            f"On {self.recommended.images} held-out images, halves is how alike two models draw a map that have no "
            f"training image in common (Spearman; {MIN_MAP_HALVES} passes), and faithful is how often blurring a "
            f"map's hottest fifth matters more than blurring elsewhere (chance is 0.5; {MIN_FAITHFUL} passes)."
        )
