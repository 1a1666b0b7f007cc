"""How quickly the dashboard answers on a study of 1,000 trials of 25 fits, measured in Chromium.

    python -m benchmarks.dashboard OUT

The study is of breast_cancer, with a random sensitive column, and takes some minutes. OUT is kept, so a second run only
measures. Each time runs from the click until every chart is drawn.
"""

import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
from sklearn.datasets import load_breast_cancer

import study
from study.storage.folder import REPORT
from tests.helpers.browser import PAGES, Reader, chromium, served
from tests.helpers.studies import QUICK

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
# For a page or a folded section, the labels of its own menus, each with an option to choose there.
CHOICES = {
    "The selected trial, fold by fold": {"Repeat": 1, "Features, by rank": 1},
    "How the settings bear on a measure": {"Measure": "explained"},
    "Other rates by group": {"Rate": "selection rate"},
    "Effects": {"What speaks for the class": 1},
    "Search": {"Across": "explained"},
    "Prototypes": {"Fold": 1, "Compare with": 3},
    "Cases": {"The most disputed": 1, "Look into the fit": 1, "Kind of Shapley value": "ShapCosts"},
}


def build(out: Path) -> None:
    """Run the study."""
    frame = load_breast_cancer(as_frame=True).frame
    frame["site"] = np.random.default_rng(0).choice(list("abc"), len(frame))
    study.run_study(frame, out=out, **QUICK | FIELDS)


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
        if reader.count('input[aria-label="Margin ε"]'):
            reader.page.get_by_label("Margin ε", exact=True).fill(f"{0.002 * position:.3f}")
            with timed("  Margin ε"), reader.acting():
                reader.page.keyboard.press("Enter")
        if reader.page.get_by_role("combobox", name="Selected trial").count():
            time_choice(reader, "Selected trial", 1 + position % 4)  # one that shows without scrolling
        for label, option in CHOICES.get(title, {}).items():
            time_choice(reader, label, option)
        for label in reader.folded_sections():
            with timed(f"  unfolding: {label}"):
                reader.unfold(label)
            for menu, option in CHOICES.get(label, {}).items():
                time_choice(reader, menu, option)
            reader.unfold(label)  # which folds it again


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
