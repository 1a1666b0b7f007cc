"""What the page can ask of a new study, and the dry run of that.

Only these fields reach a spec. None of them is an import path or an address, and the one file lies in the folder.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import pandas as pd

from dashboards.running.workspace import inside
from study.config.data_kinds import DataSize
from study.config.spec import Spec
from study.errors import StudyError
from study.prepare import checked_request
from study.readers.images.label_tables import holds_image_names
from study.readers.limits import refusing_what_does_not_fit
from study.readers.remarks import Remark
from study.readers.tables.opening import read_table
from study.reporting.data.columns import ColumnAccount, describe_columns

MODELS = ("gmlvq", "lgmlvq", "glvq", "panvae", "protovae", "logistic", "plsda", "forest", "boosting")
NO_FOLDER = ".dry-run"  # a dry run wants to know where its study would go, but writes nothing


@dataclass(frozen=True)
class Reading:
    """How to read a file. The fields are those of the spec's `table`, and its `transpose`."""

    transpose: bool = False
    sheet: str | None = None
    encoding: str | None = None
    header_line: int | None = None
    missing: tuple[str, ...] = ()
    limits: str | None = None

    def fields(self) -> dict[str, Any]:
        """Return those of a spec that are set."""
        table = {name: value for name, value in vars(self).items() if value and name != "transpose"}
        return {"table": table} | ({"transpose": True} if self.transpose else {})


def read_cells(place: Path, file: str, reading: Reading) -> pd.DataFrame:
    """Read a table before any column has a role."""
    options = Spec.parse(reading.fields()).table
    with refusing_what_does_not_fit():
        return read_table(str(inside(place, file)), options, [], reading.transpose).frame


def image_columns(cells: pd.DataFrame) -> list[str]:
    """Return the columns that name image files. Those could lie anywhere, so the page never follows such names."""
    return [name for name in cells.columns if holds_image_names(cells[name])]


@dataclass(frozen=True)
class Request:
    """A new study of a `file` below the dashboard's folder. Most fields are the spec's of that name.

    Attributes
    ----------
    kept_classes
        Rows of other classes are left out. If it is empty, all are kept.
    mends
        By column, the settings that doubts of the dry run advised.
    """

    file: str
    target: str
    reading: Reading = Reading()
    kept_classes: tuple[str, ...] = ()
    positive: str | None = None
    id: str | None = None
    group: str | None = None
    sensitive: tuple[str, ...] = ()
    sensitive_as_features: bool = False
    drop: tuple[str, ...] = ()
    takes_logarithms: bool = False
    test_share: float | None = None
    models: tuple[str, ...] = ("gmlvq",)
    preset: str = "standard"
    mends: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)

    def fields(self, place: Path) -> dict[str, Any]:
        """Return the spec's fields, but for `out`."""
        if not self.models or not set(self.models) <= set(MODELS):
            raise StudyError(f"choose one or more models of: {', '.join(MODELS)}")
        of_images = image_columns(read_cells(place, self.file, self.reading))
        fields: dict[str, Any] = {
            "data": str(inside(place, self.file)),
            "target": self.target,
            "keep_rows": {self.target: self.kept_classes} if self.kept_classes else None,
            "positive": self.positive,
            "id": self.id,
            "group": self.group,
            "sensitive": self.sensitive,
            "sensitive_as_features": self.sensitive_as_features,
            "drop": tuple(dict.fromkeys([*self.drop, *of_images])),
            "log": "all" if self.takes_logarithms else None,
            "test": None if self.test_share is None else str(float(self.test_share)),
            "model": self.models,
            "preset": self.preset,
            **self.reading.fields(),
        }
        if self.mends:
            fields["table"]["columns"] = self.mends
        return {name: value for name, value in fields.items() if value}


@dataclass(frozen=True)
class DryRun:
    """What a study would make of its table."""

    size: DataSize
    class_sizes: dict[str, int]
    n_test_rows: int
    rows_left_out: tuple[str, ...]
    columns: list[ColumnAccount]
    remarks: tuple[Remark, ...]


def dry_run(place: Path, request: Request) -> DryRun:
    """Read the table and make every check, without writing anything."""
    _, checked = checked_request(request.fields(place) | {"out": place / NO_FOLDER, "address": "local"})
    data = checked.data
    roles = checked.manifest.roles
    columns = describe_columns(roles, data, checked.remarks)
    return DryRun(data.size, data.class_sizes, data.n_test_rows, roles.omitted, columns, checked.remarks)
