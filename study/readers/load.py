"""From the user's data to a checked `Dataset`."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from study.config.named_data import BUILTIN, IMAGE_SETS, TARGET
from study.config.spec import ImageOptions, Spec
from study.data.dataset import Dataset
from study.data.schema import Schema
from study.errors import StudyError
from study.readers.builtin import builtin_frame
from study.readers.images.folders import holds_images, list_images
from study.readers.images.label_tables import table_listing
from study.readers.images.load import read_images
from study.readers.labels import final_labels, find_classes, labelled, split_roles, target_column
from study.readers.limits import check_size
from study.readers.matching import conform, read_like
from study.readers.tables.roles import assign_roles
from study.readers.tables.table import Table, from_frame, read_table
from study.wording import hint


def read_dataset(
    spec: Spec, data: str | pd.DataFrame, test: str | pd.DataFrame | None, notes: list[str]
) -> tuple[Dataset, Schema]:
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
    tables = [labelled(table, target, spec, notes)]
    if not spec.classes:
        find_classes(tables[0].frame[target], target)  # a wrong target is told before any fault of a feature
    roles = assign_roles(tables[0], target, spec, notes)
    if test is not None:
        options = spec.table.model_copy(update={"sheet": spec.table.test_sheet or spec.table.sheet})
        tables.append(labelled(read_like(roles, test, options, notes, target), target, spec, notes, test=True))
    classes, labels = final_labels(tables, target, spec)
    features, rows, sensitive = split_roles(tables[0], roles, labels[0], spec, notes, test=False)
    check_size(features)
    parts, omitted = [(features, rows, sensitive)], list(roles.omitted)
    if spec.duplicates == "drop":
        copies = rows[["label"]].assign(values=pd.util.hash_pandas_object(features, index=False)).duplicated()
        parts[0] = features[~copies], rows[~copies], sensitive[~copies]
        omitted.append(f"{copies.sum():,} that repeat an earlier one")
    if test is not None:
        features, rows, sensitive = split_roles(tables[1], roles, labels[1], spec, notes, test=True)
        parts.append((conform(features, parts[0][0], "the test table", notes), rows, sensitive))
        omitted += [f"of the test rows, {own}" for own in tables[1].omitted]
    roles = replace(roles, omitted=tuple(omitted))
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
