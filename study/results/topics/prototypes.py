"""The table of stored prototypes, with how often each recurs."""

import itertools
from collections.abc import Iterable

import numpy as np
import pandas as pd

from analysis.prototypes.recurrence import RECURS, overlaps
from study.results.snapshot import BATCH, Snapshot
from study.storage.folder import StudyFolder
from study.storage.keys import KEY, Batch, FitKey
from trainables.core.protocols import Arrays

COLUMNS = ["prototype", "label", "pruned", "rows", "nearest_row", "nearest_id", "recurrence", "overlap"]


def prototype_table(study: Snapshot, batches: Iterable[Batch], first: bool = False) -> pd.DataFrame:
    """Of every fit, or of each batch's `first`.

    A fit is compared with the other folds of its repeat, and the refit with the whole confirmation.
    """
    parts = []
    for batch in batches:
        table = study.gather("prototypes", [batch], COLUMNS)
        if table.empty:
            continue
        own = _assignments(study.folder, [batch])
        others = _assignments(study.folder, study.batches_of("confirm")) if batch.purpose == "refit" else own
        for _, rows in itertools.islice(table.groupby(KEY, sort=False), 1 if first else None):
            key = FitKey(*rows[KEY].iloc[0].tolist())
            found = pd.DataFrame(
                overlaps(own[key]["assigned"], own[key]["prototype_labels"], fit["assigned"], fit["prototype_labels"])
                for other, fit in others.items()
                if batch.purpose == "refit" or (other.repeat == key.repeat and other.fold != key.fold)
            ).reindex(columns=rows["prototype"])
            live = (rows["rows"] > 0) & (len(found) > 0)
            figures = {"recurrence": (found > RECURS).mean(), "overlap": found.mean()}
            parts.append(rows.assign(**{name: np.where(live, value, np.nan) for name, value in figures.items()}))
    if not parts:
        return pd.DataFrame(columns=[*BATCH, *KEY, *COLUMNS])
    whole = pd.concat(parts, ignore_index=True)
    return whole.assign(nearest_id=whole["nearest_row"].map(study.folder.data.rows["id"]))[[*BATCH, *KEY, *COLUMNS]]


def _assignments(folder: StudyFolder, batches: Iterable[Batch]) -> dict[FitKey, Arrays]:
    fits = (folder.stored_fits(batch, only=["assigned", "prototype_labels"]) for batch in batches)
    return {key: fit.arrays for stored in fits for key, fit in stored.items() if "assigned" in fit.arrays}
