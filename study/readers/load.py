"""From the user's data to a checked `Dataset`."""

from dataclasses import replace
from pathlib import Path

import pandas as pd

from study.config.held_back import HeldRows, HeldShare, held_back
from study.config.named_data import TARGET
from study.config.spec import ImageOptions, Spec
from study.data.dataset import Dataset
from study.data.preprocessing.assay import assay_of
from study.data.schema import LeftOut, Schema
from study.errors import StudyError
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
from study.readers.lost_cells import merged_cells_advice
from study.readers.matching import conform, read_like
from study.readers.sparse_features import without_hopeless_features
from study.readers.study_table import StudyTable, is_builtin, open_study_table
from study.readers.tables.columns.roles import assign_roles
from study.readers.tables.columns.units import with_units
from study.readers.tables.table import Table


def read_dataset(
    spec: Spec,
    data: str | pd.DataFrame,
    test: str | pd.DataFrame | None,
    notes: list[str],
    samples: pd.DataFrame | None = None,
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
    samples : DataFrame, optional
        The sample sheet, where the spec cannot name it.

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
        dataset, schema = _read_rows(spec, data, None, samples, notes)
        dataset = hold_back_share(dataset, part.share, spec.seed)
        schema = replace(schema, test_share=part.share)
    else:
        dataset, schema = _read_rows(spec, data, test, samples, notes)
    return without_hopeless_features(dataset, schema, spec, notes)


def _read_rows(
    spec: Spec,
    data: str | pd.DataFrame,
    test: str | pd.DataFrame | None,
    samples: pd.DataFrame | None,
    notes: list[str],
) -> tuple[Dataset, Schema]:
    if isinstance(data, str) and holds_images(data):
        if spec.samples is not None:
            raise StudyError("samples needs a table. For images, give the table of labels as --data.")
        return read_images(list_images(data, spec, notes), spec, test, notes)

    opened = open_study_table(spec, data, spec.samples if samples is None else samples, notes)
    if is_builtin(data):
        return _read_features(opened, spec.target or TARGET, test, notes)

    # A table may list image files instead of features.
    folder = Path(data).expanduser().parent if isinstance(data, str) else Path()
    listing = list_label_table(opened.table, folder, opened.spec, notes)
    if listing is not None:
        return read_images(listing, opened.spec, test, notes)
    return _read_features(opened, spec.target, test, notes)


def _read_features(
    opened: StudyTable, asked_target: str | None, test: str | pd.DataFrame | None, notes: list[str]
) -> tuple[Dataset, Schema]:
    """Make a dataset of a table whose columns are the features, and of any test rows."""
    spec = opened.spec
    if spec.encoder is not None:
        raise StudyError(f"encoder needs images, but {opened.table.name} is a table; see images.column")
    if spec.images != ImageOptions():
        raise StudyError(f"the images options need images, but {opened.table.name} is a table; see images.column")
    target = target_column(opened.table, asked_target)
    table = keep_labelled_rows(opened.table, target, spec, notes)
    if not spec.classes:
        _check_target(opened.table, table, target)

    wanted = held_back(test)
    test_table = None
    test_column = None
    if isinstance(wanted, HeldRows):
        table, test_table = split_by_filter(table, target, wanted, spec)
        test_column = wanted.column
    schema = replace(assign_roles(table, target, spec, notes, test_column), ticked=opened.ticked)
    spec = spec.model_copy(update={"table": with_units(spec.table, schema.units)})
    if test_table is not None:
        test_table = replace(test_table, expected_mark=schema.decimal)
    elif test is not None:
        test_table = _open_test_table(test, schema, spec, opened.sample_sheet, notes)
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
    assay = assay_of(schema, spec)
    return Dataset(features, rows, sensitive, classes, logged=schema.logged, covariates=covariates, assay=assay), schema


def _check_target(whole: Table, labelled: Table, target: str) -> None:
    """A wrong target is told before any fault of a feature."""
    try:
        find_classes(labelled.frame[target], target)
    except StudyError as error:
        advice = merged_cells_advice(whole, target)
        if not advice:
            raise
        raise StudyError(f"the target {target!r} has a value in only {len(labelled.frame)} rows.{advice}") from error


def _open_test_table(
    test: str | pd.DataFrame, schema: Schema, spec: Spec, sample_sheet: Table | None, notes: list[str]
) -> Table:
    # The lines that are skipped in the study's file may be cases in another.
    options = spec.table.model_copy(update={"sheet": spec.table.test_sheet or spec.table.sheet, "skip_lines": ()})
    table = read_like(schema, test, spec.model_copy(update={"table": options}), sample_sheet, notes, schema.target)
    return keep_labelled_rows(table, schema.target, spec, notes, test=True)


def _drop_copies(frames: RowFrames) -> tuple[RowFrames, int]:
    """Leave out each row that has the features and the class of an earlier one, and count those."""
    fingerprints = pd.util.hash_pandas_object(frames.features, index=False)
    is_copy = frames.rows[["label"]].assign(fingerprint=fingerprints).duplicated()
    originals = RowFrames(*(frame[~is_copy] for frame in frames))
    return originals, int(is_copy.sum())
