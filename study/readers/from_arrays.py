"""Take data as a script has them: arrays of features, classes and groups."""

import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from study.errors import StudyError

COLUMN_FIELDS = ("target", "group", "id", "site")  # each names a column, or else is one
IMAGE_DIMENSIONS = (3, 4)


@contextmanager
def without_arrays(fields: Mapping[str, Any]) -> Iterator[dict[str, Any]]:
    """Give fields that the readers take: a DataFrame with all columns in it, or a file of images.

    Examples
    --------
    >>> with without_arrays({"data": np.eye(2), "target": ["ill", "well"]}) as fields:
    ...     print(fields["target"], fields["data"].columns.tolist())
    target ['x0', 'x1', 'target']
    """
    data = fields.get("data")
    if not isinstance(data, np.ndarray) or data.ndim not in IMAGE_DIMENSIONS:
        yield _as_tables(fields)
        return
    for name in COLUMN_FIELDS[1:]:
        if _is_column(fields.get(name)):
            raise StudyError(f"an array of images takes no {name}; save them as files, with a table of their labels")
    arrays = {"x_train": data, "y_train": _classes_of(data, fields.get("target"))}
    others = {name: value for name, value in fields.items() if name != "target"}
    if isinstance(fields.get("test"), tuple):
        test_images, test_classes = _pair(others.pop("test"))
        arrays |= {"x_test": np.asarray(test_images), "y_test": _classes_of(test_images, test_classes)}
    with tempfile.TemporaryDirectory() as scratch:
        path = Path(scratch, "images.npz")
        np.savez(path, allow_pickle=False, **arrays)
        yield others | {"data": path}


def _as_tables(fields: Mapping[str, Any]) -> dict[str, Any]:
    changed = dict(fields)
    data = fields.get("data")
    given_columns = [name for name in COLUMN_FIELDS if _is_column(fields.get(name))]
    if not isinstance(data, np.ndarray | list | pd.DataFrame):
        if given_columns:
            raise StudyError(f"{given_columns[0]} holds values, so data must be an array or a DataFrame")
        return changed

    table = _as_frame(data)
    for name in given_columns:
        changed[name] = _free_name(table, name, fields[name])
        _check_aligned(data, name, fields[name])
        table = _with_column(table, changed[name], fields[name])
    changed["data"] = table
    if isinstance(fields.get("test"), tuple):
        rows, classes = _pair(fields["test"])
        _check_aligned(rows, "test", classes)
        changed["test"] = _with_column(_as_frame(rows), str(changed.get("target")), classes)
    return changed


def _is_column(value: object) -> bool:
    return isinstance(value, np.ndarray | pd.Series | pd.Categorical | list)


def _pair(test: tuple[Any, ...]) -> tuple[Any, Any]:
    if len(test) != 2:
        raise StudyError(f"test takes a pair of rows and their classes; got {len(test)} things")
    return test[0], test[1]


def _as_frame(rows: Any) -> pd.DataFrame:
    if isinstance(rows, pd.DataFrame):
        return rows
    if np.ndim(rows) != 2:
        raise StudyError(f"data must have the shape (rows, features), or be images; got {np.shape(rows)}")
    return pd.DataFrame(rows).infer_objects().add_prefix("x")


def _free_name(table: pd.DataFrame, role: str, values: Any) -> str:
    name = values.name if isinstance(values, pd.Series) and isinstance(values.name, str) else role
    is_copy = name in table and np.array_equal(table[name], values)  # left among the features, it would be a leak
    if name in table and not is_copy:
        raise StudyError(f"{role} holds values, but the data have another column called {name!r}; rename one")
    return name


def _with_column(table: pd.DataFrame, name: str, values: Any) -> pd.DataFrame:
    if np.shape(values) != (len(table),):
        raise StudyError(f"{name} needs one value for each of the {len(table)} rows; got the shape {np.shape(values)}")
    return table.assign(**{name: values.array if isinstance(values, pd.Series) else values})


def _check_aligned(rows: Any, name: str, values: Any) -> None:
    """Values are matched by position. If both sides label their rows, and differently, that may be a mistake."""
    if isinstance(rows, pd.DataFrame) and isinstance(values, pd.Series) and not values.index.equals(rows.index):
        raise StudyError(f"{name} has another index than its rows; align the two, or pass its values with .to_numpy()")


def _classes_of(images: Any, classes: Any) -> np.ndarray:
    if not _is_column(classes) or np.shape(classes) != (len(images),):
        raise StudyError(f"an array of {len(images)} images needs as many classes, as an array")
    return np.asarray(classes).astype(str)
