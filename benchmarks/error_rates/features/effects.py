"""The table of effects: false discoveries, and how often its intervals hold the truth. No model is fitted."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import stats

from analysis.arrays import Floats, Ints
from analysis.effects.differences import EFFECT, FALSE_DISCOVERY_RATE, FOLD_CHANGE, Statistic, differences
from benchmarks.error_rates.lines import Line

N_FEATURES = 100
N_REAL = 20  # the first features, which are shifted in class 0
SHIFT = 1.0
LEVEL = 20.0  # of normal features, so that they are positive and have a fold change
SHARED_VARIANCE = 0.7  # between the rows of one person
CATEGORY_CUTS = stats.norm.ppf([0.5, 0.8, 0.95])  # so the rarest of four categories has 5%
MIN_COVERAGE = 0.92


@dataclass(frozen=True)
class Design:
    """Normal features of variance 1, which `form` may turn into skewed ones or categories.

    Attributes
    ----------
    sizes
        The people of each class.
    form
        "normal"; "skewed" for their exponentials; "signed" for those less 1, which have no logarithms; or "text".
    max_rows
        A person has from 1 to so many rows in a class.
    n_paired
        How many people of class 0 are in class 1 too.
    spread
        The standard deviation in class 0.
    correlation, gaps
        Between any two features, and the share of cells that are missing.
    """

    name: str
    sizes: tuple[int, ...]
    form: str = "normal"
    max_rows: int = 1
    n_paired: int = 0
    spread: float = 1.0
    correlation: float = 0.0
    gaps: float = 0.0

    def table(self, seed: int, n_real: int) -> pd.DataFrame:
        """Draw a sample, and return its effects."""
        rng = np.random.default_rng([seed, n_real])
        labels, people = self._rows(rng)
        of_person = self._noise(rng, people.max() + 1)[people]
        values = np.sqrt(SHARED_VARIANCE) * of_person + np.sqrt(1 - SHARED_VARIANCE) * self._noise(rng, len(people))
        values[labels == 0] *= self.spread
        values[labels == 0, :n_real] += SHIFT

        names = [f"x{number}" for number in range(N_FEATURES)]
        if self.form == "text":
            features = pd.DataFrame(np.digitize(values, CATEGORY_CUTS), columns=names).astype("str")
        else:
            values = {"normal": values + LEVEL, "skewed": np.exp(values), "signed": np.exp(values) - 1}[self.form]
            features = pd.DataFrame(np.where(rng.random(values.shape) < self.gaps, np.nan, values), columns=names)
        return differences(features, labels, people)

    def truth(self, table: pd.DataFrame) -> tuple[Floats, Floats]:
        """The true effect and fold change, between the classes and in the category that each row of the table names."""
        in_class_0 = table[["direction", "against"]].to_numpy().T == 0
        shifts = SHIFT * (in_class_0 & (table.index < N_REAL))
        spreads = np.where(in_class_0, self.spread, 1.0)
        if self.form == "text":
            cuts = np.array([-np.inf, *CATEGORY_CUTS, np.inf])
            category = table["category"].astype(int).to_numpy()
            high, low = stats.norm.cdf(cuts[category + 1], shifts) - stats.norm.cdf(cuts[category], shifts)
            return 2 * np.arcsin(np.sqrt(high)) - 2 * np.arcsin(np.sqrt(low)), high / low

        is_logged = (table["statistic"] == Statistic.GEOMETRIC_MEAN).to_numpy()
        means = shifts + LEVEL
        variances = spreads**2
        if self.form != "normal":
            of_exponentials = stats.lognorm.stats(spreads, scale=np.exp(shifts))
            means, variances = np.where(is_logged, [means, variances], of_exponentials)
        difference = means[0] - means[1]
        fold_change = np.where(is_logged, np.exp(difference), means[0] / means[1])
        return difference / np.sqrt(variances.mean(axis=0)), fold_change

    def _rows(self, rng: np.random.Generator) -> tuple[Ints, Ints]:
        labels = np.repeat(np.arange(len(self.sizes)), self.sizes)
        people = np.arange(len(labels))
        people[self.sizes[0] : self.sizes[0] + self.n_paired] = np.arange(self.n_paired)
        n_rows = rng.integers(1, self.max_rows + 1, len(labels))
        return labels.repeat(n_rows), people.repeat(n_rows)

    def _noise(self, rng: np.random.Generator, n_rows: int) -> Floats:
        common = np.sqrt(self.correlation) * rng.normal(size=(n_rows, 1))
        return common + np.sqrt(1 - self.correlation) * rng.normal(size=(n_rows, N_FEATURES))


DESIGNS = (
    Design("40 and 40 people", (40, 40)),
    Design("10 and 10", (10, 10)),
    Design("15 and 85, the 15 twice as spread", (15, 85), spread=2),
    Design("40 and 40, correlated at 0.5, 20% gaps", (40, 40), correlation=0.5, gaps=0.2),
    Design("30 and 30, with 1 to 8 rows each", (30, 30), max_rows=8),
    Design("30 and 30, of whom 20 in both, with 1 to 3 rows", (30, 30), max_rows=3, n_paired=20),
    Design("20, 30, 40 and 10 in four classes", (20, 30, 40, 10)),
    Design("20 and 80, log-normal", (20, 80), "skewed"),
    Design("20 and 80, as skewed but with negative values", (20, 80), "signed"),
    Design("20 and 80, text of four categories", (20, 80), "text"),
)


def lines(seeds: Sequence[int]) -> Iterator[Line]:
    for design in DESIGNS:
        yield from design_lines(design, seeds)


def design_lines(design: Design, seeds: Sequence[int]) -> Iterator[Line]:
    """The lines of one design."""
    any_found = [bool(_is_found(design.table(seed, n_real=0)).any()) for seed in seeds]
    yield Line("some feature differs", design.name, "none does", any_found, high=FALSE_DISCOVERY_RATE)

    tables = [design.table(seed, N_REAL) for seed in seeds]
    found = np.array([_is_found(table) for table in tables])
    false_shares = found[:, N_REAL:].sum(axis=1) / found.sum(axis=1).clip(min=1)
    truth = f"{N_REAL} of {N_FEATURES} differ"
    yield Line("share of false finds", design.name, truth, false_shares.tolist(), high=FALSE_DISCOVERY_RATE)
    yield Line("share of real ones found", design.name, truth, found[:, :N_REAL].mean(axis=1).tolist())

    sizes = [EFFECT] if design.form == "signed" else [EFFECT, FOLD_CHANGE]
    for position, columns in enumerate(sizes):
        name, low, high = columns
        true_values = np.array([design.truth(table)[position] for table in tables])
        lows = np.array([table[low] for table in tables])
        highs = np.array([table[high] for table in tables])
        covers = (lows <= true_values) & (true_values <= highs)
        for kind, part in (("it differs", covers[:, :N_REAL]), ("it does not", covers[:, N_REAL:])):
            yield Line(f"coverage of `{name}`", design.name, kind, part.mean(axis=1).tolist(), low=MIN_COVERAGE)


def _is_found(table: pd.DataFrame) -> pd.Series:
    return table["q_value"] <= FALSE_DISCOVERY_RATE
