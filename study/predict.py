"""`python -m study.predict`: classify new rows or images with a study's model."""

import argparse
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from analysis.arrays import by_block
from study.config.spec import Spec
from study.errors import StudyError, exit_on_error
from study.readers.new_data import NewRows
from study.reporting.table_files import TABLE_FORMATS, write_table
from study.results.model import load_model, refitted
from study.results.snapshot import Snapshot
from study.storage.folder import StudyFolder
from study.storage.keys import Batch
from study.storage.safe_write import check_target, source_files
from study.wording import printable
from trainables.registry import FAMILIES

VOTING_TRIALS = 30


def _with_agreement(table: pd.DataFrame, rows: NewRows, study: Snapshot) -> pd.DataFrame:
    """Every fit of the best close-to-optimum trials classifies the rows, each with its own preprocessing."""
    classes, agreeing, solutions = np.array(study.folder.data.classes), np.zeros(len(table)), 0
    for trial in (study.trials[number] for number in study.close[:VOTING_TRIALS]):
        for part in study.folder.parts(Batch("search", trial.number)):
            for fit in study.folder.stored_fits(part).values():
                model = FAMILIES[trial.model].restore(fit.arrays, trial.params)
                predicted = by_block(model.predict, fit.preprocessor.transform(rows))
                agreeing, solutions = agreeing + (classes[predicted] == table["predicted"].to_numpy()), solutions + 1
    return table.assign(agreement=agreeing / solutions, solutions=solutions)


def main(arguments: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser("python -m study.predict", description="Classify new rows with a study's model.")
    add = parser.add_argument
    add("folder", type=Path, metavar="DIR", help="a study folder, or a model's .safetensors file")
    add("--data", required=True, metavar="PATH", help="a table with the study's feature columns, or images")
    add("--to", required=True, type=Path, metavar="FILE", help=f"a file ending in {', '.join(TABLE_FORMATS)}")
    add("--trial", type=int, metavar="N", help="refit this trial on all rows and use it (default: the recommended one)")
    add("--encoding", metavar="NAME", help="of a text table (default: as in the study)")
    add("--sheet", metavar="NAME", help="of a workbook (default: as in the study)")
    flags = parser.parse_args(arguments)
    with exit_on_error():
        folder, notes = None if flags.folder.expanduser().is_file() else StudyFolder(flags.folder), list[str]()
        if folder is None and flags.trial is not None:
            raise StudyError("--trial needs a study folder; a saved model is one trial")
        check_target(flags.to, TABLE_FORMATS, folder, *source_files(flags.data))
        study = folder and Snapshot(folder)
        model = refitted(study, flags.trial) if study else load_model(flags.folder)
        given = {name: value for name in ("encoding", "sheet") if (value := getattr(flags, name))}
        rows = model._read(flags.data, notes, Spec.parse({"table": model._card.spec.table.model_dump() | given}).table)
        table = model._table(rows)
        write_table(_with_agreement(table, rows, study) if study else table, flags.to)
        for note in notes:
            print(printable(f"! {note}"))


if __name__ == "__main__":
    main()
