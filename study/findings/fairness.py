"""Whom the recommended model serves worse, and whom its prototypes stand for."""

from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from analysis import fairness, groups
from analysis.fairness import Attribute, Outcomes
from analysis.representation import representation
from study.recoding import comparison, positive_class
from study.records import read_predicted
from study.scoring import KEY
from study.seeds import Stream, generator
from study.snapshot import Snapshot

RATES = [name for rate in fairness.RATES for name in (rate, f"{rate}_low", f"{rate}_high")]
TESTED = ["gap", "p_value", "p_holm"]
SHOWN = ["prototype_share", "row_share", "group_entropy", "random_entropy"]
GROUPS = ["attribute", "group", "people", *RATES, "base_rate", *TESTED, *SHOWN]
GAPS = [*fairness.GAP, "close_low", "close_high"]


class Fairness:
    def __init__(self, study: Snapshot) -> None:
        folder, data = study.folder, study.folder.data
        self._study, self._labels, self._positive = study, data.own_labels, positive_class(data, folder.spec)
        self._compared = comparison(data, folder.manifest.roles, folder.spec)
        self._groups = groups.attributes(data.own_sensitive) | self._compared
        self._attributes = {
            name: Attribute.of(own, data.groups, self._labels, self._positive) for name, own in self._groups.items()
        }

    @cached_property
    def gaps(self) -> pd.DataFrame:
        if self._outcomes is None:
            return pd.DataFrame(columns=GAPS)
        rng = generator(self._study.folder.spec.seed, Stream.FAIRNESS)
        table = fairness.gaps(self._attributes, self._outcomes, rng)
        close = [Outcomes.of(self._study.records[n].predicted, self._labels, self._positive) for n in self._study.close]
        spans = np.array(
            [
                [self._attributes[name].gap(measure, outcomes) for outcomes in close]
                for name, measure in zip(table["attribute"], table["measure"], strict=True)
            ]
        )
        return table.assign(close_low=spans.min(axis=1), close_high=spans.max(axis=1))

    @cached_property
    def groups(self) -> pd.DataFrame:
        if (outcomes := self._outcomes) is None:
            return pd.DataFrame(columns=GROUPS)
        study, parts = self._study, []
        stored = study.gather("prototypes", study.of("confirm"), []).reindex(columns=[*KEY, "rows", "nearest_held_out"])
        live = stored[stored["rows"] > 0].dropna()
        nearest = [own.to_numpy(np.int64) for _, own in live.groupby(KEY)["nearest_held_out"]]
        truth = np.where(self._positive is None, np.nan, self._labels == self._positive)
        for name, attribute in self._attributes.items():
            part = attribute.table(outcomes).assign(
                attribute=name, base_rate=attribute.members["accuracy"].rates(truth)
            )
            if name not in self._compared:
                part = part.assign(**representation(self._groups[name], nearest))
            parts.append(part)
        tested = self.gaps[self.gaps["measure"] == "accuracy"].set_index("attribute")[TESTED]
        return pd.concat(parts, ignore_index=True).join(tested, on="attribute")[GROUPS]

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

    @cached_property
    def _outcomes(self) -> Outcomes | None:
        """In the confirmation, if it predicted every row."""
        if not self._attributes or (batch := self._study.one("confirm")) is None:
            return None
        predicted = read_predicted(self._study.folder, batch)
        return Outcomes.of(predicted, self._labels, self._positive) if (predicted >= 0).any(axis=(0, 1)).all() else None
