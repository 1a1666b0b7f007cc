"""How each feature, taken alone, differs between the classes, and how that sits with its verdict."""

from enum import StrEnum
from functools import cached_property
from typing import Any

import pandas as pd

from analysis.effects import differences
from analysis.explanations.verdicts import ALWAYS, NEVER, SOMETIMES
from study.results.snapshot import cached_across_epsilon
from study.results.topics.base import Topic
from study.results.topics.explanations.verdicts import Verdicts

COLUMNS = [*differences.COLUMNS, "differs", "verdict", "conclusion", "reading"]


class Use(StrEnum):
    """What the models make of a feature."""

    MATTERS = "matters to the model"
    SOME_MODELS = "matters to some of the models"
    OVERLAPS = "used, but not shown to add to the other features"
    IN_CLUSTER = "matters only with its cluster"
    NOT_SHOWN = "not shown to add to the model"
    NO_VERDICT = "no verdict"


class Effects(Topic):
    """The differences rest on the study's rows alone: no test row and no model has a part in them."""

    @cached_property
    def table(self) -> pd.DataFrame:
        """One row a feature, the clearest difference first. Patches of images are not compared."""
        if self._study.folder.data.kind.has_pictures:
            return pd.DataFrame(columns=COLUMNS)
        verdicts = self._study.topic(Verdicts).table.set_index("feature")[["verdict", "conclusion"]]
        table = self._differences.join(verdicts.astype("str"), on="feature")
        table["reading"] = [_reading(row, self.uses[row["feature"]]) for row in table.to_dict("records")]
        return table[COLUMNS]

    @cached_property
    def uses(self) -> dict[str, Use]:
        """By feature."""
        uses = dict.fromkeys(self._study.features, Use.NO_VERDICT)
        for row in self._study.topic(Verdicts).table.to_dict("records"):
            uses[row["feature"]] = _use(row)
        return uses

    @cached_across_epsilon
    def _differences(self) -> pd.DataFrame:
        data = self._study.folder.data
        table = differences.differences(data.shown_study_features, data.study_labels, data.groups, data.logged)
        for column in ("direction", "against"):
            table[column] = table[column].map(dict(enumerate(data.classes))).astype("str")
        table["differs"] = table["q_value"] <= differences.FALSE_DISCOVERY_RATE
        return table.sort_values(["p_value", "effect"], ascending=[True, False], ignore_index=True)


def _use(verdict: dict[Any, Any]) -> Use:
    """From a row of the table of verdicts."""
    if verdict["verdict"] == SOMETIMES:
        return Use.SOME_MODELS
    if verdict["verdict"] == NEVER:
        return Use.IN_CLUSTER if verdict["cluster_verdict"] in (ALWAYS, SOMETIMES) else Use.NOT_SHOWN
    if verdict["verdict"] == ALWAYS:
        # A model also leans on a mere echo of another feature. Only the conditional test, if there is one, tells.
        may_be_echo = pd.notna(verdict["adds_to_others"]) and not verdict["adds_to_others"]
        return Use.OVERLAPS if may_be_echo else Use.MATTERS
    return Use.NO_VERDICT


def _reading(difference: dict[Any, Any], use: Use) -> str:
    """The feature's own test and its verdict, in one phrase."""
    if pd.isna(difference["p_value"]):
        return "constant, or too few values"
    alone = "differs" if difference["differs"] else "not shown to differ"
    return alone if use is Use.NO_VERDICT else f"{alone}; {use}"
