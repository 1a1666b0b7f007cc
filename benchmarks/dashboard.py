"""How quickly the dashboard answers on a study of 1,000 trials of 25 fits, measured in Chromium.

    python -m benchmarks.dashboard OUT

Ten trials on breast_cancer, with a random sensitive column, really run. The others are copies of them with other
parameters and a little noise in their scores. OUT is kept, so a second run only measures.
"""

import shutil
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.datasets import load_breast_cancer

from study.reporting.outputs import conclude
from study.storage.folder import REPORT, StudyFolder
from tests.helpers.browser import PAGES, Reader, chromium, served
from tests.helpers.studies import run_here

REAL_TRIALS = 10
TRIALS = 1000
FIELDS = {
    "target": "target",
    "sensitive": "site",
    "trials": TRIALS,
    "stop_early": False,
    "folds": 5,
    "repeats": 5,
    "shuffles": 19,
    "yardsticks": True,
    "space": {"max_steps": 200},
    "explain": {"background": 5, "pairs": 2, "pfi_repeats": 2},
}
# For each page, the label of one of its menus and an option to choose there.
CHOICES = {
    "Search": ("Across", "explained"),
    "Stability": ("Profile", "CIP"),
    "Prototypes": ("By epoch", "accuracy"),
    "Fairness": ("Rate", "selection rate"),
    "Cases": ("Shapley game", "ShapCosts"),
}


def build(out: Path) -> None:
    """Run the real trials, copy them until there are enough, and finish the study."""
    rng = np.random.default_rng(0)
    frame = load_breast_cancer(as_frame=True).frame
    frame["site"] = rng.choice(list("abc"), len(frame))
    run_here(out, data=frame, stop_after=REAL_TRIALS, **FIELDS)

    folder = StudyFolder(out)
    real_trials = folder.trials()
    for number in range(REAL_TRIALS, TRIALS):
        original = real_trials[number % REAL_TRIALS]
        params = original.params | {"logdet_weight": rng.uniform(0.01, 1)}
        folder.write_trial(replace(original, number=number, params=params))
        batch = out / f"batches/search-{number:04d}"
        shutil.copytree(out / f"batches/search-{original.number:04d}", batch)
        fits = pd.read_parquet(batch / "fits.parquet")
        fits[["accuracy", "diversity"]] *= rng.uniform(0.99, 1, 2)
        fits.to_parquet(batch / "fits.parquet")

    run_here(out, data=frame, **FIELDS)
    conclude(StudyFolder(out))


@contextmanager
def timed(label: str) -> Iterator[None]:
    """Print how long the block takes."""
    start = time.perf_counter()
    yield
    print(f"{label}: {time.perf_counter() - start:.2f} s", flush=True)


def time_choice(reader: Reader, label: str, option: str | int) -> None:
    """Time the answer to choosing an option, without the opening of its menu."""
    entry = reader.option(label, option)
    with timed(f"  {label}"), reader.acting():
        entry.click()


def time_pages(reader: Reader) -> None:
    """Visit each page, ending on the first one, and time it and its controls."""
    for position, title in enumerate([*PAGES[1:], PAGES[0]], start=1):
        with timed(title):
            reader.visit(title)
        with timed("  the slider"):
            reader.slide("ArrowRight")
        time_choice(reader, "Selected trial", position)
        if title in CHOICES:
            time_choice(reader, *CHOICES[title])


def main() -> None:
    out = Path(sys.argv[1])
    if not (out / REPORT).exists():
        build(out)
    start = time.perf_counter()
    with served(out) as (address, _):
        print(f"the server's start: {time.perf_counter() - start:.2f} s")
        with chromium() as browser:
            with timed("Overview, in a new browser"):
                reader = Reader(browser, address)
            time_pages(reader)


if __name__ == "__main__":
    main()
