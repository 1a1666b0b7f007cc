"""An exhibit, and the opened study that it is made from."""

import json
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import altair as alt
import pandas as pd

from study.errors import StudyError
from study.results.snapshot import Snapshot
from study.results.tables import Results

GO_ON = "Let the study finish; if it has stopped, `python -m study.run --out DIR` goes on with it."


class NotAvailable(StudyError):
    """The study lacks what an exhibit shows. The message says what would fill it."""


@dataclass(frozen=True, eq=False)
class Opened:
    """A study at one ε."""

    study: Snapshot

    @cached_property
    def results(self) -> Results:
        return Results(self.study)

    @property
    def score(self) -> str:
        return self.study.folder.spec.objectives[0]

    def trial(self, asked: int | None = None) -> int:
        """A complete trial's number: the one asked for, or else the recommended one's."""
        if self.study.selection is None:
            if self.study.finished:
                raise NotAvailable(
                    "Every trial failed; the Search page says why. Narrow the space, and use another --out."
                )
            raise NotAvailable(f"No trial is complete yet. {GO_ON}")
        return self.study.complete_trial(asked)


@dataclass(frozen=True, eq=False)
class Panel:
    """`name` is for files. It has a `chart`, a PNG `picture`, or only its table. A `wide` chart sets its own width."""

    name: str
    title: str
    caption: str
    table: pd.DataFrame
    chart: alt.TopLevelMixin | None = None
    picture: bytes | None = None
    wide: bool = False

    @cached_property
    def spec(self) -> dict[str, Any]:
        """The chart in Vega-Lite, with its data."""
        assert self.chart is not None
        with alt.data_transformers.disable_max_rows():
            spec: dict[str, Any] = json.loads(self.chart.to_json(validate=False, indent=None, sort_keys=False))
        return spec
