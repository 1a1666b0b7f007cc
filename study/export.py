"""`python -m study.export`: one table of a study's results as a file."""

import argparse
from collections.abc import Sequence
from pathlib import Path

from study.errors import StudyError, exit_on_error
from study.results import Results
from study.snapshot import Snapshot
from study.store import Folder
from study.writing import check_target, write_table

OF_GROUPS = ("fairness", "gaps", "group_pairs")
TABLES = (
    *("pareto", "trials", "scores", "fits", "predictions", "prototypes", "epochs"),
    *("verdicts", "clusters", "orderings", "features", "profiles"),
    *("stability", "agreement", "variation", "strategies", "multiplicity", "cases", *OF_GROUPS),
)


def main(arguments: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser("python -m study.export", description="Write one table of a study's results.")
    parser.add_argument("folder", metavar="DIR", help="a study folder")
    parser.add_argument("--what", required=True, choices=TABLES)
    parser.add_argument("--to", required=True, type=Path, metavar="FILE", help="a .csv, .parquet or .json file")
    parser.add_argument("--epsilon", type=float, metavar="E", help="another ε for the close-to-optimum set")
    parser.add_argument("--axes", nargs="+", metavar="NAME", help="other objectives for the front")
    flags = parser.parse_args(arguments)
    with exit_on_error():
        folder = Folder(flags.folder)
        check_target(flags.to, folder)
        if flags.what in OF_GROUPS and not folder.manifest.roles.sensitive:
            raise StudyError("the study has no --sensitive column, so it has no fairness table")
        if flags.axes and flags.what != "pareto":
            raise StudyError("--axes goes with --what pareto")
        results = Results(Snapshot(folder))
        if flags.epsilon is not None:
            results = results.at(flags.epsilon)
        write_table(results.front(*flags.axes) if flags.axes else getattr(results, flags.what), flags.to)
        if flags.what in ("verdicts", "orderings") and (reason := results.summary["verdicts"]["reason"]):
            print(f"No feature gets a verdict: {reason}.")
        if not results.finished:
            print("The study is not finished, so this table may change.")


if __name__ == "__main__":
    main()
