"""From the user's data to a checked `Dataset`."""

from dataclasses import replace
from pathlib import Path

import pandas as pd

from study.config.held_back import HeldRows, HeldShare, held_back
from study.config.named_data import BUILTIN, IMAGE_SETS, TARGET
from study.config.spec import ImageOptions, Spec
from study.data.dataset import Dataset
from study.data.schema import LeftOut, Schema
from study.errors import StudyError
from study.readers.builtin import builtin_frame
from study.readers.holding_back import hold_back_share, split_by_filter
from study.readers.images.folders import holds_images, list_images
from study.readers.images.label_tables import list_label_table
from study.readers.images.load import read_images
from study.readers.labels import (
    RowFrames,
    final_labels,
    find_classes,
    keep_labelled_rows,
    split_roles,
    stack_rows,
    target_column,
)
from study.readers.limits import check_features
from study.readers.matching import conform, read_like
from study.readers.tables.roles import assign_roles
from study.readers.tables.table import Table, from_frame, read_table
from study.wording import hint


def read_dataset(
    spec: Spec, data: str | pd.DataFrame, test: str | pd.DataFrame | None, notes: list[str]
) -> tuple[Dataset, Schema]:
    """Read the study's rows and its test rows, be they a table or images.

    Parameters
    ----------
    spec : Spec
        The roles of the columns, and how to read the files.
    data : str or DataFrame
        The study's rows: a path, the name of a built-in data set, or the table itself.
    test : str, DataFrame or None
        The test rows, if there are any; or the share or filter by which they are taken from `data`.
    notes : list of str
        What the user should know is added to it.

    Returns
    -------
    dataset : Dataset
    schema : Schema
        What each column was used for.

    Examples
    --------
    >>> frame = pd.DataFrame({"dose": [1.5, 2.0, 0.5, 3.0], "outcome": ["ill", "well", "ill", "well"]})
    >>> dataset, schema = read_dataset(Spec(target="outcome"), frame, None, notes=[])
    >>> dataset.classes, schema.features
    (('ill', 'well'), ('dose',))
    """
    part = held_back(test)
    if isinstance(part, HeldShare):
        dataset, schema = read_dataset(spec, data, None, notes)
        return hold_back_share(dataset, part.share, spec.seed), replace(schema, test_share=part.share)

    if isinstance(data, str) and holds_images(data):
        return read_images(list_images(data, spec, notes), spec, test, notes)

    table = _open_table(spec, data, notes)
    if _is_builtin(data):
        return _read_features(table, spec.target or TARGET, spec, test, notes)

    # A table may list image files instead of features.
    folder = Path(data).expanduser().parent if isinstance(data, str) else Path()
    listing = list_label_table(table, folder, spec, notes)
    if listing is not None:
        return read_images(listing, spec, test, notes)
    return _read_features(table, spec.target, spec, test, notes)


def _is_builtin(data: str | pd.DataFrame) -> bool:
    return isinstance(data, str) and data in BUILTIN


def _open_table(spec: Spec, data: str | pd.DataFrame, notes: list[str]) -> Table:
    if isinstance(data, str) and _is_builtin(data):
        table = from_frame(data, builtin_frame(data), notes)
    elif isinstance(data, str) and data.isidentifier() and not Path(data).exists():
        raise StudyError(f"there is no file or built-in data set {data!r}. {hint(data, BUILTIN + IMAGE_SETS)}")
    else:
        table = read_table(data, spec.table, notes)
    if spec.table.names:
        return table.with_names(spec.table.names, notes)
    return table


def _read_features(
    table: Table, asked_target: str | None, spec: Spec, test: str | pd.DataFrame | None, notes: list[str]
) -> tuple[Dataset, Schema]:
    """Make a dataset of a table whose columns are the features, and of any test rows."""
    if spec.images != ImageOptions():
        raise StudyError(f"the images options need images, but {table.name} is a table; see images.column")
    target = target_column(table, asked_target)
    table = keep_labelled_rows(table, target, spec, notes)
    if not spec.classes:
        find_classes(table.frame[target], target)  # a wrong target is told before any fault of a feature
    wanted = held_back(test)
    test_table: Table | None
    if isinstance(wanted, HeldRows):
        table, test_table = split_by_filter(table, target, wanted, spec)
        schema = assign_roles(table, target, spec, notes, test_column=wanted.column)
        test_table = replace(test_table, expected_mark=schema.decimal)
    else:
        schema = assign_roles(table, target, spec, notes)
        test_table = None if test is None else _open_test_table(test, schema, spec, notes)
    tables = [table] if test_table is None else [table, test_table]
    classes, labels = final_labels(tables, target, spec)

    study_frames = split_roles(table, schema, labels[0], spec, notes, test=False)
    check_features(study_frames.features)
    left_out = list(table.left_out)
    if spec.duplicates == "drop":
        study_frames, n_copies = _drop_copies(study_frames)
        left_out.append(LeftOut(n_copies, "that repeat an earlier one"))
    parts = [study_frames]

    if test_table is not None:
        test_frames = split_roles(test_table, schema, labels[1], spec, notes, test=True)
        test_features = conform(test_frames.features, study_frames.features, "the test table", notes)
        parts.append(test_frames._replace(features=test_features))
        left_out += test_table.left_out

    schema = replace(schema, omitted=tuple(map(str, left_out)), left_out=tuple(left_out))
    features, rows, sensitive, covariates = stack_rows(parts)
    return Dataset(features, rows, sensitive, classes, logged=schema.logged, covariates=covariates), schema


def _open_test_table(test: str | pd.DataFrame, schema: Schema, spec: Spec, notes: list[str]) -> Table:
    options = spec.table.model_copy(update={"sheet": spec.table.test_sheet or spec.table.sheet})
    table = read_like(schema, test, options, notes, schema.target)
    return keep_labelled_rows(table, schema.target, spec, notes, test=True)


def _drop_copies(frames: RowFrames) -> tuple[RowFrames, int]:
    """Leave out each row that has the features and the class of an earlier one, and count those."""
    fingerprints = pd.util.hash_pandas_object(frames.features, index=False)
    is_copy = frames.rows[["label"]].assign(fingerprint=fingerprints).duplicated()
    originals = RowFrames(*(frame[~is_copy] for frame in frames))
    return originals, int(is_copy.sum())
