"""Whom the recommended model serves worse, and whom its prototypes stand for."""

from functools import cached_property, partial
from typing import Any

import numpy as np
import pandas as pd

from analysis.fairness import gaps as fairness
from analysis.fairness import groups
from analysis.fairness.gaps import Attribute, Outcomes
from analysis.fairness.representation import representation
from study.data.sensitive import comparison, positive_class
from study.results.snapshot import Snapshot, cached_across_epsilon
from study.seeds import Stream, generator
from study.storage.keys import KEY, Batch
from study.storage.trial_records import read_predicted

RATES = [name for rate in fairness.RATES for name in (rate, f"{rate}_low", f"{rate}_high")]
TESTED = ["gap", "p_value", "p_holm"]
SHOWN = ["prototype_share", "row_share", "group_entropy", "random_entropy"]
GROUPS = ["attribute", "group", "people", *RATES, "base_rate", *TESTED, *SHOWN]
GAPS = [*fairness.GAP, "close_low", "close_high"]


class Fairness:
    """Of the confirmation, or of a `trial` in the search."""

    def __init__(self, study: Snapshot, trial: int | None = None) -> None:
        folder, data = study.folder, study.folder.data
        self._study, self._labels, self._positive = study, data.study_labels, positive_class(data, folder.spec)
        self._batch = study.batch_of("confirm") if trial is None else Batch("search", trial)

    @cached_property
    def gaps(self) -> pd.DataFrame:
        if (table := self._tests) is None:
            return pd.DataFrame(columns=GAPS)
        study = self._study
        spans = np.array([study.cached(("gaps", trial), partial(self._gaps_of, trial)) for trial in study.close])
        return table.assign(close_low=spans.min(axis=0), close_high=spans.max(axis=0))

    @cached_property
    def groups(self) -> pd.DataFrame:
        return self._study.cached(("groups", self._batch), self._by_group)

    @cached_property
    def pairs(self) -> pd.DataFrame:
        if (outcomes := self._outcomes) is None:
            return pd.DataFrame(columns=["attribute", *fairness.PAIR])
        parts = [attribute.pairs(outcomes).assign(attribute=name) for name, attribute in self._attributes.items()]
        return pd.concat(parts, ignore_index=True)[["attribute", *fairness.PAIR]]

    def summary(self) -> dict[str, Any]:
        if self._outcomes is None:
            return {"fairness": None}
        shown = self.groups.drop_duplicates("attribute").dropna(subset="group_entropy").set_index("attribute")
        compared = self.pairs[self.pairs["attribute"].isin(self._compared)] if self._compared else pd.DataFrame()
        return {
            "fairness": {
                "positive": None if self._positive is None else self._study.folder.data.classes[self._positive],
                "groups": self.groups[["attribute", "group", "people", *fairness.RATES]].to_dict("records"),
                "gaps": self.gaps.to_dict("records"),
                "compared": compared.to_dict("records"),
                "prototypes": shown[["group_entropy", "random_entropy"]].to_dict("index"),
            }
        }

    @cached_across_epsilon
    def _compared(self) -> dict[str, pd.Categorical]:
        folder = self._study.folder
        return comparison(folder.data, folder.manifest.roles, folder.spec)

    @cached_across_epsilon
    def _groups(self) -> dict[str, pd.Categorical]:
        return groups.attributes(self._study.folder.data.study_sensitive) | self._compared

    @cached_across_epsilon
    def _attributes(self) -> dict[str, Attribute]:
        people = self._study.folder.data.groups
        return {name: Attribute.of(own, people, self._labels, self._positive) for name, own in self._groups.items()}

    @cached_property
    def _outcomes(self) -> Outcomes | None:
        """None unless every row has a prediction."""
        if not self._attributes or (batch := self._batch) is None:
            return None
        predicted = self._study.cached(("predicted", batch), lambda: read_predicted(self._study.folder, batch))
        return Outcomes.of(predicted, self._labels, self._positive) if (predicted >= 0).any(axis=(0, 1)).all() else None

    @cached_property
    def _tests(self) -> pd.DataFrame | None:
        if (outcomes := self._outcomes) is None:
            return None
        rng = generator(self._study.folder.spec.seed, Stream.FAIRNESS)
        return self._study.cached(("tests", self._batch), lambda: fairness.gaps(self._attributes, outcomes, rng))

    def _gaps_of(self, trial: int) -> list[float]:
        outcomes = Outcomes.of(self._study.records[trial].predicted, self._labels, self._positive)
        return [own.gap(measure, outcomes) for own in self._attributes.values() for measure in own.measures]

    def _by_group(self) -> pd.DataFrame:
        if (outcomes := self._outcomes) is None or self._batch is None:
            return pd.DataFrame(columns=GROUPS)
        stored = self._study.gather("prototypes", [self._batch], []).reindex(columns=[*KEY, "rows", "nearest_held_out"])
        live = stored[stored["rows"] > 0].dropna()
        nearest = [own.to_numpy(np.int64) for _, own in live.groupby(KEY)["nearest_held_out"]]
        truth, parts = np.where(self._positive is None, np.nan, self._labels == self._positive), []
        for name, attribute in self._attributes.items():
            base_rate = attribute.members["accuracy"].rates(truth)
            shown = {} if name in self._compared else representation(self._groups[name], nearest)
            parts.append(attribute.table(outcomes).assign(attribute=name, base_rate=base_rate, **shown))
        tested = self.gaps[self.gaps["measure"] == "accuracy"].set_index("attribute")[TESTED]
        return pd.concat(parts, ignore_index=True).join(tested, on="attribute")[GROUPS]
