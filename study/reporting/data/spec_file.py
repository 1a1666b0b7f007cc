"""Write the spec of a dry run as a file to edit. As it stands, it runs the same study as the command that wrote it."""

import math
import os
import textwrap
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import yaml
from pydantic import BaseModel

from study.config.held_back import held_back
from study.config.named_data import BUILTIN, IMAGE_SETS
from study.config.sections import SpecSection
from study.config.spec import Spec, TableOptions
from study.data.names import column_name
from study.errors import StudyError
from study.readers.remarks import Remark
from study.reporting.data.columns import ColumnAccount
from study.storage.safe_write import write_file
from study.wording import printable

SUFFIXES = (".yaml", ".yml")
WIDTH = 120
INDENT = "  "
OPENING = (
    "A spec of protostudy. A line that starts with # does nothing: a setting there shows its default, or mends a "
    "doubt. Take the # away to use it, and check the result with --dry-run. Paths start from this file's folder."
)


def check_spec_file(path: Path) -> None:
    """Refuse a name that is no spec's, and a file that is there, which the user may have edited."""
    if path.suffix.lower() not in SUFFIXES:
        raise StudyError(f"--write-spec must end in {' or '.join(SUFFIXES)}; got {path.name!r}")
    if path.exists():
        raise StudyError(f"--write-spec: {str(path)!r} is there already; choose another name")


def write_spec(
    path: Path, fields: Mapping[str, Any], settled: Spec, columns: Sequence[ColumnAccount], remarks: Sequence[Remark]
) -> None:
    """Write the `fields` that the user gave; and as comments the other fields of the `settled` spec, and the doubts."""
    given = _with_paths_from(path.parent, Spec.parse(fields).model_dump(exclude_unset=True))
    lines = _comment(OPENING, "")
    for name, field in Spec.model_fields.items():
        value = getattr(settled, name)
        lines += ["", *_comment(field.description or "", "")]
        if isinstance(value, SpecSection):
            lines += _section(name, value, given.get(name, {}))
        else:
            lines.append(_setting(name, given, settled, ""))
        if isinstance(value, TableOptions):
            lines += _columns(columns, remarks, given.get(name, {}).get("columns", {}))
    write_file(path, "\n".join([*lines, ""]).encode())


def spec_of_study(settled: Spec) -> str:
    """Return a spec file that repeats a study. It has every field, since a default may change with the release."""
    fields = settled.model_dump(mode="json", exclude={"out", "address", "workers"})
    files = []
    for section, key in (*((fields, key) for key in ("data", "test", "samples")), (fields["table"], "feature_names")):
        is_path = key != "test" or held_back(section[key]) is None
        if is_path and section[key] is not None and os.sep in section[key]:
            section[key] = Path(section[key]).name  # where it lay says nothing on another machine
            files.append(section[key])
    advice = f"Put {', '.join(files)} beside this file. " if files else ""
    if "DataFrame" in (settled.data, settled.test, settled.samples):
        advice += "Where it says DataFrame, the rows came from Python: save them as a file, and name that there. "
    opening = _comment(f"A spec of protostudy. {advice}Run it with: protostudy run THIS_FILE --out DIR", "")
    return "\n".join([*opening, *(f"{name}: {_as_yaml(value)}" for name, value in fields.items()), ""])


def _with_paths_from(folder: Path, given: dict[str, Any]) -> dict[str, Any]:
    def move(section: dict[str, Any], key: str, is_path: bool) -> None:
        if is_path and section.get(key) is not None:
            section[key] = os.path.relpath(Path(section[key]).expanduser().resolve(), folder.resolve())

    def is_file(section: Mapping[str, Any], key: str) -> bool:
        return os.path.isfile(os.path.expanduser(section.get(key) or ""))  # noqa: PTH111, PTH113

    move(given, "data", given.get("data") not in (*BUILTIN, *IMAGE_SETS))
    move(given, "test", held_back(given.get("test")) is None)
    move(given, "out", True)
    move(given, "encoder", os.path.isdir(os.path.expanduser(given.get("encoder") or "")))  # noqa: PTH111, PTH112
    move(given.get("images", {}), "root", True)
    for section, key in ((given, "samples"), (given, "address"), (given.get("table", {}), "feature_names")):
        move(section, key, is_file(section, key))
    return given


def _section(name: str, settled: SpecSection, given: Mapping[str, Any]) -> Iterator[str]:
    yield f"{name}:"
    for key, field in type(settled).model_fields.items():
        yield from _comment(field.description or "", INDENT)
        yield f"{INDENT}columns:" if key == "columns" else _setting(key, given, settled, INDENT)


def _setting(key: str, given: Mapping[str, Any], settled: BaseModel, indent: str) -> str:
    if key in given:
        return f"{indent}{key}: {_as_yaml(given[key])}"
    return f"{indent}# {key}: {_as_yaml(settled.model_dump(include={key})[key])}"


def _columns(
    columns: Sequence[ColumnAccount], remarks: Sequence[Remark], given: Mapping[str, Mapping[str, Any]]
) -> Iterator[str]:
    """A line for each column, with its doubts and their remedies below it."""
    indent = 2 * INDENT
    names = [column.name for column in columns]
    settings_by_name = {column_name(names, reference) or reference: settings for reference, settings in given.items()}
    shown: set[int] = set()
    for column in columns:
        settings = settings_by_name.pop(column.name, {})
        facts = [column.role, column.kind, column.values, f"gaps: {column.gaps:,}" if column.gaps else ""]
        yield f"{indent}{_as_yaml(column.name)}:  # {printable('; '.join(filter(None, facts)))}"
        for key, value in settings.items():
            yield f"{indent}{INDENT}{key}: {_as_yaml(value)}"
        for number in column.remarks:
            remark = remarks[number - 1]
            if number not in shown:
                yield from _comment(f"! {remark}", indent + INDENT)
                shown.add(number)
            for key, value in remark.remedy.get(column.name, {}).items():
                yield f"{indent}{INDENT}# {key}: {_as_yaml(value)}"
    for alias, settings in settings_by_name.items():
        yield f"{indent}{_as_yaml(alias)}: {_as_yaml(settings)}"
    for number, remark in enumerate(remarks, start=1):
        if number not in shown:
            yield from _comment(f"! {remark}", "")


def _as_yaml(value: Any) -> str:
    """A value on one line, whatever the user's text in it holds."""
    text = yaml.dump(
        [value], Dumper=_OneLineDumper, default_flow_style=True, allow_unicode=True, width=math.inf, sort_keys=False
    )
    return text.strip()[1:-1]


class _OneLineDumper(yaml.SafeDumper):
    """Writes text with a line break in it between double quotation marks, where the break is an escape."""

    def choose_scalar_style(self) -> str:
        assert isinstance(self.event, yaml.ScalarEvent)
        return super().choose_scalar_style() if self.event.value.isprintable() else '"'


def _comment(text: str, indent: str) -> list[str]:
    start = f"{indent}# "
    return textwrap.wrap(
        " ".join(printable(text).split()),
        WIDTH,
        initial_indent=start,
        subsequent_indent=start,
        break_on_hyphens=False,
        break_long_words=False,
    )
