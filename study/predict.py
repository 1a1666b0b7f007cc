"""`python -m study.predict`: classify new rows or images with a study's model."""

import argparse
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from study.config.parsing import merged, read_setting
from study.errors import StudyError, command_name, exit_on_error
from study.readers.limits import refusing_what_does_not_fit
from study.reporting.console.log import warnings_on_stderr
from study.reporting.table_files import TABLE_FORMATS, write_table
from study.results.model import load_model
from study.results.tables import load
from study.storage.folder import StudyFolder
from study.storage.safe_write import check_target, source_files
from study.wording import printable


def main(arguments: Sequence[str] | None = None) -> None:
    """Run the command, by default with the arguments of this process."""
    flags = _parser().parse_args(arguments)
    with exit_on_error(), warnings_on_stderr(), refusing_what_does_not_fit():
        _predict(flags)


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        command_name("python -m study.predict"), description="Classify new rows with a study's model."
    )
    add = parser.add_argument
    add("folder", type=Path, metavar="DIR", help="a study folder, or a model's .safetensors file")
    add("--data", required=True, metavar="PATH", help="a table with the study's feature columns, or images")
    add("--to", required=True, type=Path, metavar="FILE", help=f"a file ending in {', '.join(TABLE_FORMATS)}")
    add("--trial", type=int, metavar="N", help="refit this trial on all rows and use it (default: the recommended one)")
    add("--encoding", metavar="NAME", help="of a text table (default: as in the study)")
    add("--sheet", metavar="NAME", help="of a workbook (default: as in the study)")
    add("--maps", type=Path, metavar="DIR", help="for images: a new folder, which gets each one's heat map")
    add("--encoder", metavar="NAME|FOLDER", help="where the study's encoder is now; other weights are refused")
    add("--transpose", action="store_true", help="the table has a column for each sample")
    add("--samples", metavar="FILE", help="a sample sheet, if the study took features from one")
    add(
        "--set",
        nargs="+",
        action="extend",
        default=[],
        metavar="KEY=VALUE",
        help="a field under table or images, such as table.limits=half (default: as in the study)",
    )
    return parser


def _settings(flags: argparse.Namespace) -> dict[str, Any]:
    settings: dict[str, Any] = {}
    for setting in flags.set:
        settings = merged(settings, read_setting(setting))
    for name in ("transpose", "samples", "encoder"):
        if getattr(flags, name):
            settings[name] = getattr(flags, name)
    return settings


def _predict(flags: argparse.Namespace) -> None:
    is_saved_model = flags.folder.expanduser().is_file()
    if is_saved_model and flags.trial is not None:
        raise StudyError("--trial needs a study folder; a saved model is one trial")
    folder = None if is_saved_model else StudyFolder(flags.folder)
    settings = _settings(flags)
    sources = [*source_files(flags.data), *(source_files(settings["samples"]) if settings.get("samples") else [])]
    check_target(flags.to, TABLE_FORMATS, folder, *sources)

    model = load_model(flags.folder) if is_saved_model else load(flags.folder).model(flags.trial)
    notes: list[str] = []
    table = model.predict_table(
        flags.data, encoding=flags.encoding, sheet=flags.sheet, settings=settings, maps=flags.maps, on_note=notes.append
    )
    write_table(table, flags.to)
    for note in notes:
        print(printable(f"! {note}"))


if __name__ == "__main__":
    main()
