"""Which trials' heat maps passed their checks, and what those cost in the score."""

from dataclasses import asdict
from typing import Any

import numpy as np
import pandas as pd

from analysis.arrays import Floats
from analysis.images.map_checks import faithful_share
from study.results.json_values import defined
from study.results.map_verdict import UNCHECKED, MapVerdict
from study.results.snapshot import cached_across_epsilon
from study.results.topics.base import Topic
from study.results.topics.scores import Scores

COLUMNS = ["trial", "recommended", "halves", "faithful", "images", "trusted", "score", "cost"]


class HeatMaps(Topic):
    """The checks are made on fresh splits, for the recommended trial and for up to two with more reproducible maps."""

    @cached_across_epsilon
    def by_image(self) -> dict[int, pd.DataFrame]:
        """By trial, a row for each checked image, with its map."""
        tables = {batch.trial: self._study.folder.table(batch, "maps") for batch in self._study.batches_of("maps")}
        return {trial: table for trial, table in tables.items() if table is not None}

    @cached_across_epsilon
    def verdicts(self) -> dict[int, MapVerdict]:
        """By trial. There are none until the confirmation has told whether the model beats chance."""
        beats_chance = self._study.topic(Scores).beats_chance
        if beats_chance is None:
            return {}
        verdicts = {}
        for trial, table in self.by_image.items():
            faithful = faithful_share(table["hottest_drop"].to_numpy(), table["other_drop"].to_numpy())
            verdicts[trial] = MapVerdict(trial, len(table), defined(table["halves"].mean()), faithful, beats_chance)
        return verdicts

    @property
    def of_recommended(self) -> MapVerdict | None:
        """None if its maps are not checked, or it has none."""
        chosen = self._study.selection
        return None if chosen is None else self.verdicts.get(chosen.recommended)

    @property
    def best_trusted(self) -> MapVerdict | None:
        """The recommended trial if its maps passed, and else the one with the best score of those that did."""
        if self.of_recommended is not None and self.of_recommended.trusted:
            return self.of_recommended
        trusted = [verdict for verdict in self.verdicts.values() if verdict.trusted]
        return min(trusted, key=lambda verdict: self.cost_of(verdict.trial), default=None)

    def cost_of(self, trial: int) -> float:
        """How far its score in the search lies under the recommended trial's."""
        study = self._study
        assert study.selection is not None
        return float(study.rows[study.selection.recommended][study.score] - study.rows[trial][study.score])

    def sentence_on(self, trial: int) -> str:
        """What must stand beside any map of that trial."""
        return self.verdicts[trial].sentence if trial in self.verdicts else UNCHECKED

    @property
    def table(self) -> pd.DataFrame:
        """One row for each trial whose maps were checked."""
        return pd.DataFrame(map(self._entry, self.verdicts.values()), columns=COLUMNS)

    def summary(self) -> dict[str, Any]:
        if not self._study.folder.manifest.kind.has_pictures:
            return {"maps": None}
        found = dict.fromkeys(COLUMNS) if self.of_recommended is None else self._entry(self.of_recommended)
        best = None if self.best_trusted is None else self._entry(self.best_trusted)
        return {"maps": {**found, "best_trusted": best}}

    def _entry(self, verdict: MapVerdict) -> dict[str, Any]:
        entry = asdict(verdict) | {
            "recommended": verdict == self.of_recommended,
            "trusted": verdict.trusted,
            "score": self._study.rows[verdict.trial][self._study.score],
            "cost": self.cost_of(verdict.trial),
        }
        return {name: entry[name] for name in COLUMNS}


def stored_map(row: Any) -> Floats:
    """(height, width), from a row of a table that `fitting.maps.as_columns` filled."""
    return np.asarray(row["heat"], np.float64).reshape(-1, row["width"])
