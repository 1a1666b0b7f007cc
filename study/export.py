"""`python -m study.export`: one table of a study's results as a file."""

import argparse
from collections.abc import Sequence
from pathlib import Path

from study.errors import StudyError, exit_on_error
from study.results import Results
from study.store import Folder
from study.writing import check_target, write_table

TABLES = (
    "pareto",
    "trials",
    "fits",
    "predictions",
    "profiles",
    "stability",
    "agreement",
    "features",
    "fairness",
    "prototypes",
    "epochs",
)


def main(arguments: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser("python -m study.export", description="Write one table of a study's results.")
    parser.add_argument("folder", metavar="DIR", help="a study folder")
    parser.add_argument("--what", required=True, choices=TABLES)
    parser.add_argument("--to", required=True, type=Path, metavar="FILE", help="a .csv, .parquet or .json file")
    flags = parser.parse_args(arguments)
    with exit_on_error():
        folder = Folder(flags.folder)
        check_target(flags.to, folder)
        if flags.what == "fairness" and not folder.manifest.roles.sensitive:
            raise StudyError("the study has no --sensitive column, so it has no fairness table")
        results = Results(folder)
        write_table(getattr(results, flags.what), flags.to)
        if not results.finished:
            print("The study is not finished, so this table may change.")


if __name__ == "__main__":
    main()
