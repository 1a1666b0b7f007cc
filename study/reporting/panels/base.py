"""A panel, and the view of a study that it is made from."""

import json
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import altair as alt
import pandas as pd

from study.config.data_kinds import NO_FEATURES
from study.config.spec import Spec
from study.data.dataset import Dataset
from study.errors import StudyError
from study.results.findings.registry import findings_of
from study.results.snapshot import Snapshot
from study.results.tables import Results
from study.results.topics.trials import trial_text
from study.storage.folder import StudyFolder
from study.storage.keys import Batch
from trainables.core.family import Family

LET_IT_FINISH = "Let the study finish; if it has stopped, resume it, as by: protostudy run --out DIR"


class NotAvailable(StudyError):
    """The study lacks what a panel shows. The message says what would fill it."""


@dataclass(frozen=True, eq=False)
class StudyView:
    """A study at one ε: the results that users get, and the `snapshot` of its folder behind them."""

    snapshot: Snapshot

    @cached_property
    def results(self) -> Results:
        """The study's tables."""
        return Results(self.snapshot)

    @cached_property
    def summary(self) -> dict[str, Any]:
        """What `summary.json` holds."""
        return self.results.summary

    @property
    def folder(self) -> StudyFolder:
        """Where the study is stored."""
        return self.snapshot.folder

    @property
    def spec(self) -> Spec:
        """The study's settings."""
        return self.folder.spec

    @property
    def data(self) -> Dataset:
        """The study's rows."""
        return self.folder.data

    @property
    def data_name(self) -> str:
        """What the data are called, without the folders around them."""
        return Path(self.spec.data or "").name

    @property
    def score(self) -> str:
        """The name of the metric that ranks the trials."""
        return self.spec.objectives[0]

    def findings(self, *topics: str) -> list[str]:
        """Return the study's sentences on those topics, where it has any."""
        by_topic = findings_of(self.snapshot, topics)
        return [by_topic[topic].sentence for topic in topics if topic in by_topic]

    def require_trials(self) -> None:
        """Raise `NotAvailable` unless some trial is complete."""
        if self.snapshot.selection is not None:
            return
        if self.snapshot.finished:
            raise NotAvailable("Every trial failed; the Search page says why. Narrow the space, and use another --out.")
        raise NotAvailable(f"No trial is complete yet. {LET_IT_FINISH}")

    def require_features(self) -> None:
        """Raise `NotAvailable` for a study with an encoder."""
        if not self.folder.manifest.kind.has_features:
            raise NotAvailable(f"A study with an encoder ranks no features, since {NO_FEATURES}. See its heat maps.")

    def trial(self, asked: int | None = None) -> int:
        """Return the number of a complete trial: the one asked for, or else the recommended one."""
        self.require_trials()
        return self.snapshot.complete_trial(asked)

    def family_of(self, trial: int) -> Family:
        """Return the family of the trial's model."""
        return self.folder.manifest.family(self.snapshot.trials[trial].model)

    def describe_trial(self, trial: int) -> str:
        """Return a sentence that names the trial's model and its searched settings."""
        return trial_text(self.snapshot.trials[trial], self.folder.manifest)

    def confirmation_of(self, trial: int) -> Batch | None:
        """Return the batch of the trial on fresh splits. Only the recommended trial gets one."""
        batch = self.snapshot.batch_of("confirm")
        if batch is None or batch.trial != trial:
            return None
        return batch


@dataclass(frozen=True, eq=False)
class Panel:
    """A table with its title and caption, and perhaps a figure: either a chart or a picture.

    Attributes
    ----------
    name
        The name of its files, without a suffix. No two panels on one screen may share it.
    title, caption
        Plain text.
    table
        The numbers behind the figure.
    chart
        An Altair chart.
    picture
        The content of a PNG file.
    wide
        Whether the chart sets its own width, and is not stretched to that of the page.
    shown_whole
        Whether the report has all of the table, and not only its beginning.
    sheet
        For Excel: the table with its numbers as numbers, if they have become text by sharing a column with text.
    """

    name: str
    title: str
    caption: str
    table: pd.DataFrame
    chart: alt.TopLevelMixin | None = None
    picture: bytes | None = None
    wide: bool = False
    shown_whole: bool = False
    sheet: pd.DataFrame | None = None

    @property
    def has_figure(self) -> bool:
        """Whether it has more than its table."""
        return self.chart is not None or self.picture is not None

    @cached_property
    def spec(self) -> dict[str, Any]:
        """The chart in Vega-Lite, with its data."""
        assert self.chart is not None
        with alt.data_transformers.disable_max_rows():
            text = self.chart.to_json(validate=False, indent=None, sort_keys=False)
        spec: dict[str, Any] = json.loads(text)
        return spec
