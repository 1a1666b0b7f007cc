"""How often predict flags ordinary rows of real tables, and how often it flags rows in another unit.

    python -m benchmarks.flags FOLDER [EXAMPLE ...]

FOLDER holds the data that the specs in examples/ name. A study of one trial runs on three quarters of each table.
"""

import argparse
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

import study
from study.config.parsing import read_spec
from study.prepare import prepared
from study.results.flags import FAR_FROM_PROTOTYPES
from study.search.orders import carry_out
from study.search.scheduler import Scheduler

EXAMPLES = Path(__file__).parents[1] / "examples"
TABLES = ("cachexia", "hepatitis", "wine-quality", "gastric", "mice", "parkinsons", "german", "breast-tissue")
TABLES += ("thyroid", "cleveland", "students")
BRIEF = {"trials": 1, "folds": 3, "repeats": 1}
UNIT_FACTOR = 1000


def in_another_unit(rows: pd.DataFrame, factor: float) -> pd.DataFrame:
    """Multiply one random measurement of each row, which is not 0, by the factor."""
    numbers = rows.select_dtypes("number")
    chances = np.random.default_rng(0).random(numbers.shape) * (numbers.abs() > 0)
    is_changed = chances.eq(chances.max(axis="columns"), axis="index")
    return rows.assign(**numbers.mask(is_changed, numbers * factor))


def measure(name: str, data_folder: Path, out: Path) -> str:
    """Return the table's line."""
    fields = read_spec(EXAMPLES / f"{name}.yaml")
    fields |= {"data": data_folder / Path(fields["data"]).name, "test": 0.25, "out": out}
    with prepared(fields | BRIEF) as folder:
        search = Scheduler(folder, lambda done, total: None)
        job = search.take()  # the model needs no later stage
        search.deliver(job, carry_out(folder, job))
        search.flush()
    model = study.load(out).model(trial=0)
    data = folder.data
    held_back = data.features.iloc[data.n_study_rows :]

    def flags(rows: pd.DataFrame) -> pd.Series:
        return model.predict_table(rows, on_note=lambda note: None)["flag"]

    ordinary = flags(held_back)
    cells = [name, f"{data.n_study_rows:,} × {held_back.shape[1]}", f"{(ordinary != '').sum()} of {len(ordinary):,}"]
    cells.append(str((ordinary == FAR_FROM_PROTOTYPES).sum()))
    for factor in (UNIT_FACTOR, 1 / UNIT_FACTOR):
        cells.append(f"{(flags(in_another_unit(held_back, factor)) != '').mean():.0%}")
    return f"| {' | '.join(cells)} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("tables", nargs="*", default=TABLES, metavar="EXAMPLE")
    arguments = parser.parse_args()
    print(
        "| table | study | ordinary rows flagged | by distance alone | × 1,000 | ÷ 1,000 |\n|---|---|---|---|---|---|"
    )
    for name in arguments.tables:
        with tempfile.TemporaryDirectory() as scratch:
            print(measure(name, arguments.folder, Path(scratch, "study")), flush=True)


if __name__ == "__main__":
    main()
