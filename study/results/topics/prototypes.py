"""The table of stored prototypes, with how often each recurs in other fits."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
import pandas as pd

from analysis.prototypes.recurrence import RECURS, overlaps
from study.results.snapshot import BATCH, Snapshot, cached_across_epsilon
from study.results.topics import prototype_values
from study.results.topics.base import Topic
from study.storage.keys import KEY, Batch, FitKey
from trainables.core.protocols import Arrays

FIGURES = ["prototype", "label", "pruned", "rows", "nearest_row", "nearest_id", "recurrence", "overlap"]
COLUMNS = [*BATCH, *KEY, *FIGURES]


class Prototypes(Topic):
    """Two prototypes are alike if they win the same rows."""

    @cached_across_epsilon
    def table(self) -> pd.DataFrame:
        """One row a fit and prototype."""
        return prototype_table(self._study, self._study.batches)

    @cached_across_epsilon
    def values(self) -> pd.DataFrame:
        """One row for each prototype of the refitted model and each feature."""
        return prototype_values.of_recommended(self._study)

    def summary(self) -> dict[str, Any]:
        return {"prototypes": {name: self._confirmed[name].astype(float).mean() for name in ("recurrence", "overlap")}}

    @cached_across_epsilon
    def _confirmed(self) -> pd.DataFrame:
        return prototype_table(self._study, self._study.batches_of("confirm"))


def prototype_table(study: Snapshot, batches: Iterable[Batch], only: FitKey | None = None) -> pd.DataFrame:
    """One row for each prototype of those batches: of every fit, or `only` of one."""
    parts = [part for batch in batches for part in _tables_by_fit(study, batch, only)]
    if not parts:
        return pd.DataFrame(columns=COLUMNS)
    table = pd.concat(parts, ignore_index=True)
    table["nearest_id"] = table["nearest_row"].map(study.folder.data.rows["id"])
    return table[COLUMNS]


def _tables_by_fit(study: Snapshot, batch: Batch, only: FitKey | None) -> list[pd.DataFrame]:
    """A fit is compared with the other folds of its repeat, and the refit with the whole confirmation."""
    stored = study.gather("prototypes", [batch], FIGURES)
    if stored.empty:
        return []
    fits = _assignments(study, batch)
    tables = []
    for _, prototypes in stored.groupby(KEY, sort=False):
        key = FitKey(*prototypes[KEY].iloc[0].tolist())
        if only not in (None, key):
            continue
        if batch.purpose == "refit":
            others = list(_assignments(study, study.batch_of("confirm")).values())
        else:
            others = _other_folds(fits, key)
        tables.append(_with_recurrence(prototypes, fits[key], others))
    return tables


def _other_folds(fits: Mapping[FitKey, Arrays], key: FitKey) -> list[Arrays]:
    return [fit for other, fit in fits.items() if other.repeat == key.repeat and other.fold != key.fold]


def _with_recurrence(prototypes: pd.DataFrame, fit: Arrays, others: list[Arrays]) -> pd.DataFrame:
    """The rows of one fit's prototypes. One that wins no row has neither `recurrence` nor `overlap`."""
    if not others:
        return prototypes.assign(recurrence=np.nan, overlap=np.nan)
    by_other_fit = pd.DataFrame(
        overlaps(fit["assigned"], fit["prototype_labels"], other["assigned"], other["prototype_labels"])
        for other in others
    ).reindex(columns=prototypes["prototype"])
    is_live = prototypes["rows"] > 0
    return prototypes.assign(
        recurrence=np.where(is_live, (by_other_fit > RECURS).mean(), np.nan),
        overlap=np.where(is_live, by_other_fit.mean(), np.nan),
    )


def _assignments(study: Snapshot, batch: Batch | None) -> dict[FitKey, Arrays]:
    """For each complete fit of a batch, its prototypes' classes and the prototype `assigned` to each row."""
    if batch is None:
        return {}
    fits = study.folder.stored_fits(batch, only=["assigned", "prototype_labels"])
    return {key: fit.arrays for key, fit in fits.items() if "assigned" in fit.arrays}
