"""Spec fields from a YAML file and from `--set`.

Every value is read as text and typed by the spec, since YAML's own typing would turn a column named `no`
into False, `010` into 8, and leave `1e-3` a string.
"""

from collections.abc import Hashable, Mapping
from pathlib import Path
from typing import Any

import yaml

from study.config.named_data import BUILTIN, IMAGE_SETS
from study.errors import StudyError

BY_NAME = ("keep_rows.", "drop_rows.", "bands.", "classes.")  # the user's own names follow, and may hold points
NULLS = ("null", "~", "")


class _Loader(yaml.BaseLoader):
    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Hashable, Any]:
        mapping = super().construct_mapping(node, deep)
        keys = [key.value for key, _ in node.value]
        for place, (key, value) in enumerate(node.value):
            if key.value in keys[:place]:
                raise yaml.MarkedYAMLError(problem=f"{key.value!r} is given twice", problem_mark=key.start_mark)
            if value.value in NULLS and not value.style:
                mapping[key.value] = None
        return mapping


def _parse(text: str | bytes, origin: str) -> Any:
    try:
        return yaml.load(text, _Loader)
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
    for key in ("data", "test", "out"):
        value = fields.get(key)
        if isinstance(value, str) and not (key == "data" and value in (*BUILTIN, *IMAGE_SETS)):
            fields[key] = str(path.parent / Path(value).expanduser())
    if isinstance(address := fields.get("address"), str) and address.endswith((".yaml", ".yml")):
        fields["address"] = str(path.parent / Path(address).expanduser())
    if isinstance(images := fields.get("images"), dict) and isinstance(images.get("root"), str):
        images["root"] = str(path.parent / Path(images["root"]).expanduser())
    return {key: value for key, value in fields.items() if value is not None}


def read_setting(setting: str) -> dict[str, Any]:
    """`a.b=1` as {"a": {"b": "1"}}. A value in brackets or braces is YAML."""
    key, equals, text = setting.partition("=")
    if not equals:
        raise StudyError(f"--set takes KEY=VALUE; got {setting!r}")
    value: Any = None if text in NULLS else text
    if text.startswith(("[", "{")) and key != "group_pattern":
        value = _parse(text, f"--set {key}")
    for part in reversed(key.strip().split(".", 1 if key.strip().startswith(BY_NAME) else -1)):
        value = {part: value}
    return dict(value)


def merged(base: Mapping[str, Any], over: Mapping[str, Any]) -> dict[str, Any]:
    """`base` with the fields of `over`, section by section."""
    result = dict(base)
    for key, value in over.items():
        both = isinstance(value, Mapping) and isinstance(result.get(key), Mapping)
        result[key] = merged(result[key], value) if both else value
    return result
