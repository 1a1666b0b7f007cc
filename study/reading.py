"""From the user's data to a checked `Dataset`."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from study.builtin import BUILTIN, IMAGE_SETS, TARGET, builtin_frame
from study.coding import input_widths
from study.dataset import Dataset
from study.errors import StudyError, hint
from study.image_layouts import holds_images, list_images
from study.image_reading import read_images
from study.image_tables import table_listing
from study.labels import find_classes, known_labels, labelled, split_roles, target_column
from study.limits import MOST_CATEGORIES, MOST_CELLS, MOST_INPUTS
from study.matching import conform, read_like
from study.roles import Roles, assign_roles
from study.spec import ImageOptions, Spec
from study.tables import Table, from_frame, read_table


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
    table = labelled(table, target, spec, notes)
    labels = table.frame[target]
    classes = find_classes(labels, target)
    roles = assign_roles(table, target, spec, notes)
    parts = [split_roles(table, roles, labels, spec, notes, test=False)]
    _check_size(parts[0][0])
    if spec.duplicates == "drop":
        features, rows, sensitive = parts[0]
        copies = rows[["label"]].assign(values=pd.util.hash_pandas_object(features, index=False)).duplicated()
        parts[0] = features[~copies], rows[~copies], sensitive[~copies]
        roles = replace(roles, omitted=(*roles.omitted, f"{copies.sum():,} that repeat an earlier one"))
    if test is not None:
        held = labelled(read_like(roles, test, spec.table, notes, target), target, spec, notes, test=True)
        features, rows, sensitive = split_roles(
            held, roles, known_labels(held, target, classes), spec, notes, test=True
        )
        parts.append((conform(features, parts[0][0], "the test table", notes), rows, sensitive))
        roles = replace(roles, omitted=(*roles.omitted, *(f"of the test rows, {rows}" for rows in held.omitted)))
    features, rows, sensitive = (pd.concat(frames, ignore_index=True) for frames in zip(*parts, strict=True))
    rows.insert(0, "row", np.arange(len(rows)))
    return Dataset(features, rows, sensitive, classes, logged=roles.logged), roles


def _open(spec: Spec, data: str | pd.DataFrame, notes: list[str]) -> tuple[Table, str | None]:
    target = spec.target
    if isinstance(data, str) and data in BUILTIN:
        table, target = from_frame(data, builtin_frame(data), notes), target or TARGET
    elif isinstance(data, str) and data.isidentifier() and not Path(data).exists():
        raise StudyError(f"there is no file or built-in data set {data!r}. {hint(data, BUILTIN + IMAGE_SETS)}")
    else:
        table = read_table(data, spec.table, notes)
    return table.named(spec.table.names, notes) if spec.table.names else table, target


def _check_size(features: pd.DataFrame) -> None:
    if all(column.nunique(dropna=False) == 1 for _, column in features.items()):
        raise StudyError("every feature is constant")
    widths = input_widths(features)
    if widths.max() > MOST_CATEGORIES:
        raise StudyError(
            f"{widths.idxmax()!r} has {widths.max():,} categories; the limit is {MOST_CATEGORIES:,}. --drop it, or "
            "merge its rare categories."
        )
    if (inputs := int(widths.sum())) > MOST_INPUTS:
        raise StudyError(
            f"the features make {inputs:,} inputs once text is coded; the limit is {MOST_INPUTS:,}. --drop some."
        )
    if (cells := inputs * len(features)) > MOST_CELLS:
        raise StudyError(
            f"{len(features):,} rows × {inputs:,} inputs is {cells:,} numbers; the limit is {MOST_CELLS:,}. Study a "
            "random sample of the rows, or --drop some columns."
        )
