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

REAL, TRIALS = 10, 1000


def build(out: Path) -> None:
    rng, frame = np.random.default_rng(0), load_breast_cancer(as_frame=True).frame
    fields = {"data": frame.assign(site=rng.choice(list("abc"), len(frame))), "target": "target", "sensitive": "site"}
    fields |= {"folds": 5, "repeats": 5, "shuffles": 19, "yardsticks": True, "space": {"max_steps": 200}}
    fields["explain"] = {"background": 5, "pairs": 2, "pfi_repeats": 2}
    run_here(out, stop_after=REAL, trials=TRIALS, **fields)
    folder = StudyFolder(out)
    real = folder.trials()
    for number in range(REAL, TRIALS):
        trial, home = real[number % REAL], out / f"batches/search-{number:04d}"
        folder.write_trial(replace(trial, number=number, params=trial.params | {"logdet_weight": rng.uniform(0.01, 1)}))
        shutil.copytree(out / f"batches/search-{trial.number:04d}", home)
        fits = pd.read_parquet(home / "fits.parquet")
        fits[["accuracy", "diversity"]] *= rng.uniform(0.99, 1, 2)
        fits.to_parquet(home / "fits.parquet")
    run_here(out, trials=TRIALS, **fields)
    conclude(StudyFolder(out))


@contextmanager
def timed(label: str) -> Iterator[None]:
    start = time.perf_counter()
    yield
    print(f"{label}: {time.perf_counter() - start:.2f} s", flush=True)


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
            choices = {"Search": ("Across", "explained"), "Stability": ("Profile", "CIP")}
            choices |= {"Prototypes": ("By epoch", "accuracy"), "Fairness": ("Rate", "selection rate")}
            choices["Cases"] = ("Shapley game", "ShapCosts")
            for place, title in enumerate((*PAGES[1:], PAGES[0])):
                with timed(title):
                    reader.visit(title)
                with timed("  the slider"):
                    reader.slide("ArrowRight")
                for label, option in filter(None, [("Selected trial", place + 1), choices.get(title)]):
                    chosen = reader.option(label, option)
                    with timed(f"  {label}"), reader.acting():
                        chosen.click()


if __name__ == "__main__":
    main()
