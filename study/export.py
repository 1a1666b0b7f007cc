"""`python -m study.export`: a table, a figure, the report or a model as a file."""

import argparse
import inspect
from collections.abc import Collection, Mapping, Sequence
from enum import Enum, auto
from pathlib import Path
from typing import Any

import pandas as pd

from study.errors import StudyError, command_name, exit_on_error
from study.reporting.catalogue import FIGURES, OF_GROUPS, OTHERS, TABLES
from study.reporting.console.log import warnings_on_stderr
from study.reporting.figure_files import FORMATS, figure_file
from study.reporting.panels.base import StudyView
from study.reporting.panels.stored_fits import trial_with_prototypes
from study.reporting.report import report
from study.reporting.table_files import TABLE_FORMATS, write_table
from study.results.model_file import SUFFIX
from study.results.refit import refit_of
from study.results.snapshot import Snapshot
from study.results.topics import prototype_values
from study.results.topics.explanations.orderings import Orderings
from study.results.topics.explanations.verdicts import Verdicts
from study.storage.folder import StudyFolder
from study.storage.safe_write import check_target, write_file
from study.wording import hint

OPTIONS = ("axes", "trial", "profile", "attribute", "towards")  # each has a meaning for only some exports
OF_NAMED_COLUMNS = {"covariates": "covariates", "sites": "site"}  # each export, with the field that it needs
# Their values, such as "never important", would overstate in a paper. The `conclusion` beside them has the right words.
FOR_PROGRAMS = ["verdict", "cluster_verdict"]


class Kind(Enum):
    """What an export is. Some names stand for both a table and a figure, and then the suffix decides."""

    TABLE = auto()
    FIGURE = auto()
    TABLE_OF_FIGURE = auto()
    REPORT = auto()
    MODEL = auto()


def main(arguments: Sequence[str] | None = None) -> None:
    """Run the command, by default with the arguments of this process."""
    flags = _parser().parse_args(arguments)
    with exit_on_error(), warnings_on_stderr():
        _export(flags)


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        command_name("python -m study.export"),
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
    add("--trial", type=int, metavar="N", help="for a model, prototypes or a trial's figure (default: the recommended)")
    add("--profile", metavar="KIND", help="for the figures of features and strategies")
    add("--attribute", metavar="NAME", help="for the figures of recalls, fairness and representation")
    add("--towards", metavar="CLASS", help="for the beeswarm: the class that positive Shapley values speak for")
    return parser


def _export(flags: argparse.Namespace) -> None:
    what: str = flags.what
    path: Path = flags.to
    folder = StudyFolder(flags.folder)
    check_target(path, _suffixes_of(what), folder)
    kind = _kind_of(what, path.suffix.lower())

    options = {name: getattr(flags, name) for name in OPTIONS if getattr(flags, name) is not None}
    for name in options:
        if name not in _options_of(what, kind):
            raise StudyError(f"--{name} has no meaning for {what} as a {path.suffix} file")
    if what in OF_GROUPS and not folder.manifest.roles.sensitive:
        raise StudyError("the study has no --sensitive column, so it has no fairness table")
    if what in OF_NAMED_COLUMNS and not getattr(folder.spec, OF_NAMED_COLUMNS[what]):
        raise StudyError(f"the study was run without --{OF_NAMED_COLUMNS[what]}, so it has no table of {what}")

    study = Snapshot(folder)
    if flags.epsilon is not None:
        study = study.at(flags.epsilon)
    if kind in (Kind.TABLE, Kind.TABLE_OF_FIGURE):
        table = _table(StudyView(study), what, kind, options)
        if path.suffix.lower() == ".tex" and "conclusion" in table:
            table = table.drop(columns=FOR_PROGRAMS, errors="ignore")
        write_table(table, path)
        if what == "verdicts":
            _say_why_no_verdicts(study)
        if what == "orderings" and study.topic(Orderings).withheld:
            print(f"No two features are ordered: {study.topic(Orderings).withheld}.")
    else:
        _write_other(StudyView(study), what, kind, options, path)
        print(f"Wrote {path}")
    if not study.finished:
        print("The study is not finished, so this may change.")


def _suffixes_of(what: str) -> Collection[str]:
    """The formats in which that can be exported."""
    if what in OTHERS:
        return OTHERS[what]
    if what in FIGURES:
        return [*TABLE_FORMATS, *FORMATS]
    if what in TABLES:
        return TABLE_FORMATS
    raise StudyError(f"--what {what!r} is unknown. {hint(what, [*TABLES, *FIGURES, *OTHERS])}")


def _kind_of(what: str, suffix: str) -> Kind:
    if what == "report":
        return Kind.REPORT
    if what == "model":
        return Kind.MODEL
    if suffix in FORMATS:
        return Kind.FIGURE
    if what in ("pareto", "effects", "panels") and suffix == ".tex":
        return Kind.TABLE_OF_FIGURE  # a page has room for the figure's columns alone
    if what == "class_profiles":
        return Kind.TABLE_OF_FIGURE  # it is the same table, but takes --trial, and says why a study has none
    return Kind.TABLE if what in TABLES else Kind.TABLE_OF_FIGURE


def _options_of(what: str, kind: Kind) -> Collection[str]:
    """The options that have a meaning for that export."""
    if kind in (Kind.FIGURE, Kind.TABLE_OF_FIGURE):
        return inspect.signature(FIGURES[what]).parameters
    if kind is Kind.MODEL or what == "prototype_values":
        return ["trial"]
    return ["axes"] if what == "pareto" else []


def _table(view: StudyView, what: str, kind: Kind, options: Mapping[str, Any]) -> pd.DataFrame:
    if kind is Kind.TABLE_OF_FIGURE:
        return FIGURES[what](view, **options).table
    if what == "prototype_values" and "trial" in options:
        trial = trial_with_prototypes(view, options["trial"])
        return prototype_values.of_refit(view.snapshot, trial, refit_of(view.snapshot, trial))
    if "axes" in options:
        return view.results.front(*options["axes"])
    table: pd.DataFrame = getattr(view.results, what)
    return table


def _write_other(view: StudyView, what: str, kind: Kind, options: Mapping[str, Any], path: Path) -> None:
    if kind is Kind.MODEL:
        view.results.model(options.get("trial")).save(path.with_suffix(SUFFIX))
    elif kind is Kind.REPORT:
        write_file(path, report(view))
    else:
        write_file(path, figure_file(FIGURES[what](view, **options), path.suffix.lower()))


def _say_why_no_verdicts(study: Snapshot) -> None:
    withheld = study.topic(Verdicts).withheld
    if withheld is not None:
        print(f"No feature gets a verdict: {withheld}.")


if __name__ == "__main__":
    main()
