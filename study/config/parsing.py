"""Spec fields from a YAML file and from `--set`.

Every value is read as text and typed by the spec, since YAML's own typing would turn a column named `no`
into False, `010` into 8, and leave `1e-3` a string.
"""

import os
import re
from collections.abc import Collection, Hashable, Mapping
from pathlib import Path
from typing import Any

import yaml

from study.config.held_back import held_back
from study.config.named_data import BUILTIN, IMAGE_SETS
from study.config.table_options import ColumnOptions, with_column_sections
from study.errors import StudyError

BY_NAME = ("keep_rows.", "drop_rows.", "bands.", "classes.")  # the user's own names follow, and may hold points
OF_USER_MODEL = re.compile(r"space\.([\w.]+:\w+)(.*)")  # so may the import path of their model
COLUMN_KEYS = "|".join(ColumnOptions.model_fields)
OF_COLUMN = re.compile(rf"table\.columns\.(.+)\.({COLUMN_KEYS})")  # and the name of a column
BY_COLUMN = re.compile(rf"table\.({COLUMN_KEYS})\.(.+)")
NULLS = ("null", "~", "")


class _TextLoader(yaml.BaseLoader):
    """Knows no type but text and null, and refuses a key that is given twice."""

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Hashable, Any]:
        mapping = super().construct_mapping(node, deep)
        seen = set()
        for key, value in node.value:
            if key.value in seen:
                raise yaml.MarkedYAMLError(problem=f"{key.value!r} is given twice", problem_mark=key.start_mark)
            if node.flow_style and ":" in key.value and value.value == "" and not value.style:
                problem = f"{key.value!r} needs a space after its colon"
                raise yaml.MarkedYAMLError(problem=problem, problem_mark=key.start_mark)
            seen.add(key.value)
            if value.value in NULLS and not value.style:  # in quotes it is text
                mapping[key.value] = None
        return mapping


def _parse(text: str | bytes, origin: str) -> Any:
    try:
        return yaml.load(text, _TextLoader)
    except yaml.MarkedYAMLError as error:
        line = f", line {error.problem_mark.line + 1}" if error.problem_mark else ""
        raise StudyError(f"{origin}{line} is not valid YAML: {error.problem}") from None
    except yaml.YAMLError as error:
        raise StudyError(f"{origin} is not UTF-8 text: {str(error).splitlines()[0]}") from None


def read_spec(path: Path) -> dict[str, Any]:
    """The fields of a spec file. Its paths are relative to the file."""
    if not path.is_file():
        raise StudyError(f"there is no spec file {str(path)!r}")
    fields = _parse(path.read_bytes(), str(path))
    if not fields:
        raise StudyError(f"{path} is empty")
    if not isinstance(fields, dict):
        raise StudyError(f"{path} is not a spec, which holds `key: value` lines. A table goes after --data.")
    _anchor_paths(fields, path.parent)
    return with_sections_in_full({key: value for key, value in fields.items() if value is not None})


def _anchor_paths(fields: dict[str, Any], folder: Path) -> None:
    """Make every path among the fields start from that folder."""

    def anchor(section: dict[str, Any], key: str) -> None:
        if isinstance(section.get(key), str):
            section[key] = str(folder / Path(section[key]).expanduser())

    if fields.get("data") not in (*BUILTIN, *IMAGE_SETS):
        anchor(fields, "data")
    if held_back(fields.get("test"), folder) is None:
        anchor(fields, "test")
    anchor(fields, "out")
    for section, key in ((fields, "samples"), (fields, "encoder"), (fields.get("table"), "feature_names")):
        if isinstance(section, dict) and os.path.exists(folder / str(section.get(key))):  # noqa: PTH110
            anchor(section, key)  # anything else names a sheet, or a model on the hub
    if str(fields.get("address")).endswith((".yaml", ".yml")):
        anchor(fields, "address")
    if isinstance(fields.get("images"), dict):
        anchor(fields["images"], "root")


def read_setting(setting: str) -> dict[str, Any]:
    """One KEY=VALUE as fields. A value in brackets or braces is YAML.

    Examples
    --------
    >>> read_setting("space.rank=[2, 4]")
    {'space': {'rank': ['2', '4']}}
    """
    key, equals, text = setting.partition("=")
    if not equals:
        raise StudyError(f"--set takes KEY=VALUE; got {setting!r}")
    value: Any = None if text in NULLS else text
    if text.startswith(("[", "{")) and key != "group_pattern":
        value = _parse(text, f"--set {key}")

    key = key.strip()
    for level in reversed(_levels(key)):
        value = {level: value}
    return with_sections_in_full(value)


def with_sections_in_full(fields: Mapping[str, Any]) -> dict[str, Any]:
    """The fields without shorthands, so that a column's list does not replace the table's when they are merged."""
    return {key: with_column_sections(value) if key == "table" else value for key, value in fields.items()}


def _levels(key: str) -> list[str]:
    """The sections that a dotted key leads through, and its field."""
    if key.startswith(BY_NAME):
        return key.split(".", maxsplit=1)
    of_column = OF_COLUMN.fullmatch(key)
    if of_column is not None:
        return ["table", "columns", *of_column.groups()]
    by_column = BY_COLUMN.fullmatch(key)
    if by_column is not None:
        return ["table", *by_column.groups()]
    match = OF_USER_MODEL.fullmatch(key)
    if match is None:
        return key.split(".")
    path, rest = match.groups()
    return ["space", path, *rest.split(".")[1:]]


def merged(base: Mapping[str, Any], over: Mapping[str, Any], extending: Collection[str] = ()) -> dict[str, Any]:
    """`base` with the fields of `over`, section by section. The lists under the keys `extending` are joined."""
    result = dict(base)
    for key, value in over.items():
        if isinstance(value, Mapping) and isinstance(result.get(key), Mapping):
            result[key] = merged(result[key], value, extending)
        elif key in extending and value and result.get(key):
            added = value if isinstance(value, list | tuple) else [value]
            result[key] = list(dict.fromkeys([*result[key], *added]))
        else:
            result[key] = value
    return result
