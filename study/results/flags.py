"""The column `flag` of predictions: why a row is unlike those of the study, so that its class cannot be trusted."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from analysis.arrays import Floats
from analysis.prototypes.unusual_rows import distance_limit, far_outside
from study.data.preprocessing.base import Preprocessor
from study.data.preprocessing.table import TablePreprocessor
from study.readers.new_data import ColumnRanges, NewRows
from study.storage.folder import StudyFolder
from study.storage.keys import Batch
from study.wording import joined

MOSTLY_MISSING = "mostly missing"
FAR_OUTSIDE = "far outside the study's range"
FAR_FROM_PROTOTYPES = "far from every prototype"
MAX_NAMED_FEATURES = 3


def farthest_usual_distance(folder: StudyFolder, trial: int) -> float | None:
    """How far a row may lie from its nearest prototype, by the trial's search. None if that stored no distances."""
    fits = folder.stored_fits(Batch("search", trial), only=["distances"]).values()
    distances = [fit.arrays["distances"][:, 0] for fit in fits if "distances" in fit.arrays]
    return distance_limit(np.concatenate(distances)) if distances else None


def row_flags(
    rows: NewRows, preprocessor: Preprocessor, ranges: ColumnRanges, farthest: float | None, distances: Floats | None
) -> list[str]:
    """Return each row's reasons with semicolons between them, which is "" for an ordinary row.

    `distances` are those to the nearest prototype, and `farthest` is their limit. A model may lack either.
    """
    reasons: list[list[str]] = [[] for _ in range(len(rows.source))]
    if rows.features is not None and isinstance(preprocessor, TablePreprocessor):
        for position in np.flatnonzero(rows.features.isna().mean(axis="columns") > 0.5).tolist():
            reasons[position].append(MOSTLY_MISSING)
        for position, names in _outside_ranges(rows.features, preprocessor, ranges):
            reasons[position].append(f"{FAR_OUTSIDE} in {joined(names, MAX_NAMED_FEATURES)}")
    if distances is not None and farthest is not None:
        for position in np.flatnonzero(~(distances <= farthest)).tolist():  # a distance that overflowed is far too
            reasons[position].append(FAR_FROM_PROTOTYPES)
    return ["; ".join(of_row) for of_row in reasons]


def flag_notes(flags: pd.Series) -> list[str]:
    """A sentence about the flagged rows, if there are any."""
    flagged = flags[flags != ""]
    if flagged.empty:
        return []
    return [
        f"{len(flagged):,} of {len(flags):,} rows are unlike those of the study, so their classes cannot be trusted. "
        f"The commonest flag is: {flagged.mode().iloc[0]}."
    ]


def _outside_ranges(
    features: pd.DataFrame, preprocessor: TablePreprocessor, ranges: ColumnRanges
) -> Iterator[tuple[int, list[str]]]:
    """The position of each row that has values far outside, and the names of their columns."""
    medians = {}
    for column in preprocessor.columns:
        if column.median is not None and column.name in ranges:
            medians[column.name] = column.median if column.floor is None else np.exp(column.median)
    names = np.array(list(medians), object)
    least, greatest = np.array([ranges[name] for name in names], float).reshape(-1, 2).T
    median = np.clip(list(medians.values()), least, greatest)

    is_outside = far_outside(features[list(names)].to_numpy(float), least, median, greatest)
    for position in np.flatnonzero(is_outside.any(axis=1)):
        yield int(position), names[is_outside[position]].tolist()
