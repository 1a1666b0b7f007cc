"""`python -m study.run`: run, resume or extend a study."""

import argparse
import signal
from collections.abc import Sequence
from pathlib import Path

from study.config.named_data import BUILTIN, IMAGE_SETS
from study.config.parsing import merged, read_setting, read_spec
from study.errors import exit_on_error
from study.wording import printable


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        "python -m study.run",
        description="Search a prototype classifier's settings and measure how stable its explanations are. "
        "Without arguments: a demo on the wine data.",
        epilog="COL is a column's name, or its number from 1. docs/spec.md lists every field.",
        argument_default=argparse.SUPPRESS,
        allow_abbrev=False,
    )
    add = parser.add_argument
    add("spec", nargs="?", default=None, metavar="SPEC.yaml", help="a spec file; flags override its fields")
    add(
        "--data",
        metavar="PATH|NAME",
        help="a CSV, Excel, ODS or Parquet table (also .gz), a folder or file of images, or: "
        + ", ".join(BUILTIN + IMAGE_SETS),
    )
    add("--sheet", metavar="NAME", help="of a workbook (default: the largest)")
    add("--encoding", metavar="NAME", help="of a text table (default utf-8); Excel on Windows writes cp1252")
    add("--target", metavar="COL", help="the column of classes")
    add("--drop", nargs="+", action="extend", metavar="COL", help="columns to leave out")
    add(
        "--sensitive",
        nargs="+",
        action="extend",
        metavar="COL",
        help="columns to report fairness by; not features",
    )
    add("--id", metavar="COL", help="the column that names each row in the results")
    add("--group", metavar="COL", help="rows that share a value here stay in one fold")
    add("--test", metavar="PATH", help="rows that the search never sees")
    add(
        "--model",
        nargs="+",
        action="extend",
        metavar="NAME",
        help="gmlvq (default), glvq, panvae (default for images), protovae, protopnet, blackbox; or several",
    )
    add("--trials", metavar="N", help="configurations to try (default 30, for images 10, or a whole grid)")
    add("--folds", metavar="K", help="folds of a cross-validation (default 5, for images 3)")
    add("--repeats", metavar="R", help="cross-validations a trial (default 3, for images 1)")
    add("--seeds", metavar="S", help="fits a split (default 1)")
    add("--seed", metavar="N", help="the source of every random number (default 0)")
    add("--workers", metavar="N", help="batches that run at once (default: one a core, up to the window)")
    add("--address", metavar="WHERE", help="local, a cluster's YAML file, or on one of its nodes auto or HOST:PORT")
    add("--time-budget", metavar="MINUTES", help="start no trial after this time, and then finish the study")
    add("--set", nargs="+", action="extend", metavar="KEY=VALUE", help="any other field, such as space.rank=2")
    add(
        "--out",
        metavar="DIR",
        help="the study folder; the same command again resumes, a larger --trials extends",
    )
    add("--dry-run", action="store_true", help="say what was read and left out, and stop")
    return parser


def main(arguments: Sequence[str] | None = None) -> None:
    flags = vars(_parser().parse_args(arguments))
    with exit_on_error():
        fields = read_spec(Path(path)) if (path := flags.pop("spec")) else {}
        for setting in flags.pop("set", ()):
            fields = merged(fields, read_setting(setting))
        if table := {name: flags.pop(name) for name in ("sheet", "encoding") if name in flags}:
            fields = merged(fields, {"table": table})
        dry = flags.pop("dry_run", False)

        # Each stage imports what it needs, so that --help and refusals are quick.
        from study.config.spec import Spec

        Spec.parse(fields | flags)
        if dry:
            from study.api import dry_run

            print(*map(printable, dry_run(fields | flags)), sep="\n")
            return

        from study.api import run

        folder, results = run(fields | flags)

        from study.reporting.console.summary import closing

        closing(results.summary, folder)


if __name__ == "__main__":
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # a scheduler's stop is as clean as Ctrl-C
    main()
