"""`python -m study.run`: run, resume or extend a study.

Each step imports what it needs, so that --help and refusals are quick.
"""

import argparse
import gc
import signal
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from study.config.named_data import BUILTIN, IMAGE_SETS
from study.config.parsing import merged, read_setting, read_spec
from study.errors import command_name, exit_on_error
from study.reporting.console.log import warnings_on_stderr
from study.wording import printable

TABLE_FLAGS = ("sheet", "encoding")  # these set fields of the spec's section `table`


def main(arguments: Sequence[str] | None = None) -> None:
    """Run the command with those arguments, or else with the arguments of this process."""
    flags = vars(_parser().parse_args(arguments))
    spec_to_write = flags.pop("write_spec", None)
    with_details = flags.pop("details", False)
    is_dry_run = flags.pop("dry_run", False) or spec_to_write is not None
    with exit_on_error(), warnings_on_stderr():
        fields = _spec_fields(flags)

        if is_dry_run:
            _check_values(fields)
            _print_dry_run(fields, spec_to_write)
        else:
            _run_and_print_summary(fields, with_details)


def _check_values(fields: Mapping[str, Any]) -> None:
    """Refuse a bad value before the slow imports."""
    from study.config.spec import Spec

    Spec.parse(fields)


def _spec_fields(flags: Mapping[str, Any]) -> dict[str, Any]:
    """Merge the spec file, the settings of --set and the other flags. Each overrides those before it."""
    plain_flags = dict(flags)
    spec_file = plain_flags.pop("spec")
    fields = read_spec(Path(spec_file)) if spec_file else {}
    for setting in plain_flags.pop("set", ()):
        fields = merged(fields, read_setting(setting))
    for name in TABLE_FLAGS:
        if name in plain_flags:
            fields = merged(fields, {"table": {name: plain_flags.pop(name)}})
    return fields | plain_flags


def _print_dry_run(fields: Mapping[str, Any], spec_to_write: Path | None) -> None:
    from study.api import dry_run

    lines = [printable(line) for line in dry_run(fields, spec_to_write)]
    print("\n".join(lines))


def _run_and_print_summary(fields: Mapping[str, Any], with_details: bool) -> None:
    from study.execution.driver_process import started_driver

    with started_driver() as waiting:  # it loads its libraries on another core meanwhile
        _check_values(fields)

        from study.api import run

        run(fields, prints_summary=True, waiting=waiting, with_details=with_details)


def _parser() -> argparse.ArgumentParser:
    """Build the parser. It has no defaults and checks no values, since the spec does both."""
    parser = argparse.ArgumentParser(
        command_name("python -m study.run"),
        description="Search a prototype classifier's settings and measure how stable its explanations are. "
        "Without arguments: a demo on the wine data.",
        epilog="COL is a column's name, or its number from 1. docs/spec.md lists every field.",
        argument_default=argparse.SUPPRESS,
        allow_abbrev=False,
    )

    def add_value(flag: str, metavar: str, meaning: str) -> None:
        parser.add_argument(flag, metavar=metavar, help=meaning)

    def add_list(flag: str, metavar: str, meaning: str) -> None:
        parser.add_argument(flag, nargs="+", action="extend", metavar=metavar, help=meaning)

    parser.add_argument(
        "spec", nargs="?", default=None, metavar="SPEC.yaml", help="a spec file; flags override its fields"
    )

    # What to read
    data_names = ", ".join(BUILTIN + IMAGE_SETS)
    add_value(
        "--data",
        "PATH|NAME",
        f"a table (CSV, Excel, ODS, SPSS, Stata, SAS, Parquet), a folder or file of images, or: {data_names}",
    )
    add_value("--sheet", "NAME", "of a workbook (default: the largest)")
    add_value("--encoding", "NAME", "of a text table (default utf-8); Excel on Windows writes cp1252")
    parser.add_argument("--transpose", action="store_true", help="the table has a column for each sample")
    add_value("--samples", "FILE|SHEET", "a sample sheet to join, with the classes and what else is known of each")
    add_value("--encoder", "NAME|FOLDER", "a frozen pretrained model for photographs, such as facebook/dinov2-small")
    add_value("--target", "COL", "the column of classes")
    add_list("--features", "COL", "the only columns to use as features")
    add_list("--drop", "COL", "columns to leave out")
    add_list("--sensitive", "COL", "columns to report fairness by; not features")
    add_value("--id", "COL", "the column that names each row in the results")
    add_value("--group", "COL", "rows that share a value here stay in one fold")
    add_list("--covariates", "COL", "known predictors, such as age: tell what the features add to them")
    add_value("--site", "COL", "the site or batch: warn if it predicts the class, and leave each out in turn")
    add_value("--test", "PATH|SHARE|COL=VALUE", "rows that the search never sees: a file, 0.2 of the people, or site=B")

    # What to search
    add_value("--preset", "quick|standard|thorough", "a first look, the default, or more of every kind of evidence")
    add_list(
        "--model",
        "NAME",
        "gmlvq (default), lgmlvq, glvq, panvae (default for images), protovae, protopnet, blackbox, "
        "logistic, plsda, forest, boosting, or your own as package.module:object; or several",
    )
    add_value("--trials", "N", "configurations to try (default 30, for images 10, or a whole grid)")
    add_value("--folds", "K", "folds of a cross-validation (default 5, for images 3)")
    add_value("--repeats", "R", "cross-validations a trial (default 3, for images 1)")
    add_value("--seeds", "S", "fits a split (default 1)")
    add_value("--seed", "N", "the source of every random number (default 0)")

    # How to run
    add_value(
        "--engine",
        "auto|local|ray",
        "what runs the fits (default auto: local processes for tables on CPUs; Ray for images, GPUs and clusters)",
    )
    add_value("--workers", "N", "batches that run at once (default: one a core, up to 6)")
    add_value("--address", "WHERE", "local, a cluster's YAML file, or on one of its nodes auto or HOST:PORT")
    add_value("--time-budget", "MINUTES", "start no trial after this time, and then finish the study")
    add_list("--set", "KEY=VALUE", "any other field, such as space.rank=2")
    add_value("--out", "DIR", "the study folder; the same command again resumes, a larger --trials extends")
    parser.add_argument("--details", action="store_true", help="print every finding and warning after the answers")
    parser.add_argument(
        "--dry-run", action="store_true", help="list each column and each doubt about the data, and stop"
    )
    parser.add_argument(
        "--write-spec", type=Path, metavar="FILE.yaml", help="make a dry run, and write its spec with comments to edit"
    )
    return parser


if __name__ == "__main__":
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # a scheduler's stop is as clean as Ctrl-C
    main()
    gc.freeze()  # or Python spends half a second on collecting what the exit frees anyway
