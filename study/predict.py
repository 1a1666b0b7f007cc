"""`python -m study.predict`: classify new rows with the recommended trial, refitted on all rows."""

import argparse
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from analysis.arrays import by_block
from study.coding import Coding
from study.columns import typed
from study.errors import StudyError, exit_on_error, printable
from study.image_reading import new_images
from study.matching import conform, read_like
from study.snapshot import Snapshot
from study.store import Folder
from study.values import as_text
from study.writing import check_target, source_files, write_table
from trainables.families import FAMILIES
from trainables.pixels import Pixels


def _predictions(folder: Folder, source: str, notes: list[str]) -> pd.DataFrame:
    study, roles = Snapshot(folder), folder.manifest.roles
    refits = [(batch, fit) for batch in study.of("refit") for fit in folder.stored_fits(batch).values()]
    if not refits:
        raise StudyError(f"{str(folder.path)!r} has no refitted model yet; let the study finish")
    batch, fit = refits[0]
    trial = study.trials[batch.trial]

    model = FAMILIES[trial.model].restore(fit.arrays, trial.params)
    classes = np.array(folder.manifest.classes)
    if not isinstance(fit.coding, Coding):
        names, images = new_images(source, fit.coding.shape, roles, folder.spec, notes)
        return pd.DataFrame(
            {"id": names, "predicted": classes[model.classify(by_block(model.embed, Pixels.of(images)))]}
        )

    table = read_like(roles, source, folder.spec.table, notes)
    features = typed(table, roles.features, [n for n in roles.features if n in roles.numeric], folder.spec.table, notes)
    features = conform(features, folder.data.own_features, table.name, notes)
    predicted = model.predict(fit.coding.apply(features))
    result = pd.DataFrame({"line": table.frame.index, "predicted": classes[predicted]})
    if roles.identifier is not None and roles.identifier in table.frame.columns:
        result.insert(1, "id", as_text(table.frame[roles.identifier], ()).array)
    return result.assign(missing_features=features.isna().sum(axis=1).to_numpy())


def main(arguments: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser("python -m study.predict", description="Classify new rows with a study's model.")
    parser.add_argument("folder", metavar="DIR", help="a finished study folder")
    parser.add_argument(
        "--data", required=True, metavar="PATH", help="a table with the study's feature columns, or images"
    )
    parser.add_argument("--to", required=True, type=Path, metavar="FILE", help="a .csv, .parquet or .json file")
    flags = parser.parse_args(arguments)
    with exit_on_error():
        folder, notes = Folder(flags.folder), list[str]()
        check_target(flags.to, folder, *source_files(flags.data))
        write_table(_predictions(folder, flags.data, notes), flags.to)
        for note in notes:
            print(printable(f"! {note}"))


if __name__ == "__main__":
    main()
