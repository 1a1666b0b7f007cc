"""From the user's data to a checked `Dataset`."""

from pathlib import Path

import numpy as np
import pandas as pd

from study.builtin import BUILTIN, IMAGE_SETS, TARGET, builtin_frame
from study.dataset import Dataset
from study.errors import StudyError, hint
from study.image_layouts import holds_images, list_images
from study.image_reading import read_images
from study.image_tables import table_listing
from study.labels import find_classes, known_labels, labelled, split_roles, target_column
from study.matching import conform, read_like
from study.roles import MOST_INPUTS, Roles, assign_roles
from study.spec import ImageOptions, Spec
from study.tables import Table, from_frame, read_table
from study.values import as_text

MOST_CELLS = 250_000_000  # of all the fits of a trial together, which is 2 GB


def read_dataset(
    spec: Spec, data: str | pd.DataFrame, test: str | pd.DataFrame | None, notes: list[str]
) -> tuple[Dataset, Roles]:
    """Read the study's rows and its test rows. What the user should know is added to `notes`."""
    if isinstance(data, str) and holds_images(data):
        return read_images(list_images(data, spec, notes), spec, test, notes)
    table, target = _open(spec, data, notes)
    if isinstance(data, pd.DataFrame) or data not in BUILTIN:
        home = Path(data).expanduser().parent if isinstance(data, str) else Path()
        if listing := table_listing(table, home, spec, notes):
            return read_images(listing, spec, test, notes)
    if spec.images != ImageOptions():
        raise StudyError(f"the images options need images, but {table.name} is a table; see images.column")
    target = target_column(table, target)
    table = labelled(table, target, spec.table, notes)
    labels = as_text(table.frame[target], spec.table.missing)
    classes = find_classes(labels, target)
    roles = assign_roles(table, target, spec, notes)
    parts = [split_roles(table, roles, labels, spec, notes, test=False)]
    _check_size(parts[0][0], spec)
    if test is not None:
        held = labelled(read_like(roles, test, spec.table, notes, target), target, spec.table, notes)
        features, rows, sensitive = split_roles(
            held, roles, known_labels(held, target, classes, spec.table), spec, notes, test=True
        )
        parts.append((conform(features, parts[0][0], "the test table", notes), rows, sensitive))
    features, rows, sensitive = (pd.concat(frames, ignore_index=True) for frames in zip(*parts, strict=True))
    rows.insert(0, "row", np.arange(len(rows)))
    return Dataset(features, rows, sensitive, classes), roles


def _open(spec: Spec, data: str | pd.DataFrame, notes: list[str]) -> tuple[Table, str | None]:
    target = spec.target
    if isinstance(data, str) and data in BUILTIN:
        table, target = from_frame(data, builtin_frame(data), notes), target or TARGET
    elif isinstance(data, str) and data.isidentifier() and not Path(data).exists():
        raise StudyError(f"there is no file or built-in data set {data!r}. {hint(data, BUILTIN + IMAGE_SETS)}")
    else:
        table = read_table(data, spec.table, notes)
    return table.named(spec.table.names, notes) if spec.table.names else table, target


def _check_size(features: pd.DataFrame, spec: Spec) -> None:
    distinct = features.nunique(dropna=False)
    if (distinct == 1).all():
        raise StudyError("every feature is constant")
    inputs = int(distinct.where(features.dtypes != np.float64, 1).sum())
    if inputs > MOST_INPUTS:
        raise StudyError(f"the features make {inputs:,} inputs once text is coded; the limit is {MOST_INPUTS:,}")
    if (cells := inputs * len(features) * spec.fits) > MOST_CELLS:
        raise StudyError(
            f"{len(features):,} rows × {inputs:,} inputs × {spec.fits} fits a trial is {cells:,} numbers; the limit "
            f"is {MOST_CELLS:,}. Lower --repeats, --folds or --seeds, or use fewer rows."
        )
