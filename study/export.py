"""`python -m study.export`: a table, a figure, the report or a model as a file."""

import argparse
import inspect
from collections.abc import Sequence
from pathlib import Path

from study.errors import StudyError, exit_on_error
from study.reporting.catalogue import FIGURES, OF_GROUPS, OTHERS, TABLES
from study.reporting.figure_files import FORMATS, figure_file
from study.reporting.panels.base import StudyView
from study.reporting.report import report
from study.reporting.table_files import TABLE_FORMATS, write_table
from study.results.model import SUFFIX
from study.results.snapshot import Snapshot
from study.storage.folder import StudyFolder
from study.storage.safe_write import check_target, write_file
from study.wording import hint

OPTIONS = ("axes", "trial", "profile", "attribute")


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        "python -m study.export",
        description="Write a table, a figure, the report or a model. The file's suffix decides the format.",
        epilog=f"Tables ({', '.join(TABLE_FORMATS)}): {', '.join(TABLES)}. Figures ({', '.join(FORMATS)}): "
        f"{', '.join(FIGURES)}. Also report (.html) and model ({SUFFIX}).",
    )
    add = parser.add_argument
    add("folder", metavar="DIR", help="a study folder")
    add("--what", required=True, metavar="NAME", help="see below")
    add("--to", required=True, type=Path, metavar="FILE")
    add("--epsilon", type=float, metavar="E", help="another ε for the close-to-optimum set")
    add("--axes", nargs="+", metavar="NAME", help="other objectives for the front")
    add("--trial", type=int, metavar="N", help="for a model, or a figure of one trial (default: the recommended one)")
    add("--profile", metavar="KIND", help="for the figures of features and strategies")
    add("--attribute", metavar="NAME", help="for the figures of fairness and representation")
    return parser


def _export(flags: argparse.Namespace) -> None:
    what, path, folder = flags.what, flags.to, StudyFolder(flags.folder)
    if what not in (known := [*TABLES, *FIGURES, *OTHERS]):
        raise StudyError(f"--what {what!r} is unknown. {hint(what, known)}")
    check_target(
        path,
        OTHERS.get(
            what, [*(TABLE_FORMATS if what in (*TABLES, *FIGURES) else ()), *(FORMATS if what in FIGURES else ())]
        ),
        folder,
    )
    printed = (what, path.suffix.lower()) == ("pareto", ".tex")  # a page has room for the figure's columns alone
    drawn = what in FIGURES and (path.suffix.lower() in FORMATS or what not in TABLES or printed)
    taken = (
        inspect.signature(FIGURES[what]).parameters if drawn else {"model": ["trial"], "pareto": ["axes"]}.get(what, [])
    )
    options = {name: value for name in OPTIONS if (value := getattr(flags, name)) is not None}
    if idle := [name for name in options if name not in taken]:
        raise StudyError(f"--{idle[0]} has no meaning for {what} as a {path.suffix} file")
    if what in OF_GROUPS and not folder.manifest.roles.sensitive:
        raise StudyError("the study has no --sensitive column, so it has no fairness table")
    study = Snapshot(folder)
    opened = StudyView(study if flags.epsilon is None else study.at(flags.epsilon))
    if path.suffix.lower() in TABLE_FORMATS:
        results = opened.results
        table = FIGURES[what](opened, **options).table if drawn else getattr(results, what)
        write_table(results.front(*flags.axes) if flags.axes and not drawn else table, path)
        if what in ("verdicts", "orderings") and (reason := results.summary["verdicts"]["reason"]):
            print(f"No feature gets a verdict: {reason}.")
    else:
        if what == "model":
            opened.results.model(flags.trial).save(path.with_suffix(SUFFIX))
        else:
            write_file(
                path, figure_file(FIGURES[what](opened, **options), path.suffix.lower()) if drawn else report(opened)
            )
        print(f"Wrote {path}")
    if not study.finished:
        print("The study is not finished, so this may change.")


def main(arguments: Sequence[str] | None = None) -> None:
    flags = _parser().parse_args(arguments)
    with exit_on_error():
        _export(flags)


if __name__ == "__main__":
    main()
