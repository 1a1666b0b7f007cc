"""How often features of equal effect are ordered, and how often a real feature is ordered above noise."""

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd

from analysis.arrays import Ints
from analysis.explanations.orderings import LEVEL, orderings
from benchmarks.error_rates.designs import BLOCK, DESIGNS, Design
from benchmarks.error_rates.features import fitted_profiles
from benchmarks.error_rates.features.fitted_profiles import DESIGNS_TO_HALVE, EQUAL, GRADED, N_PAIRS
from benchmarks.error_rates.lines import Line
from study.config.spec import Spec

FEW_EQUAL = Design("3 equal features", 200, (0.8,) * 3)


def lines(seeds: Sequence[int]) -> Iterator[Line]:
    for design in (FEW_EQUAL, *DESIGNS_TO_HALVE):
        yield from design_lines(design, seeds, N_PAIRS)
    for design in (EQUAL, DESIGNS[1]):
        yield from design_lines(design, seeds, Spec().halves)


def design_lines(design: Design, seeds: Sequence[int], n_pairs: int, model: str = "gmlvq") -> Iterator[Line]:
    """A table counts as wrong if any two features are wrongly ordered by any of the model's profiles."""
    name = f"{design.name}, {n_pairs} pairs"
    effects = np.array([*design.shifts, *[0.0] * len(design.text_levels)])
    kin = _kin(design)
    any_wrong = []
    found = []
    for seed in seeds:
        by_kind = fitted_profiles.of_halves(design, seed, n_pairs, model)
        table = pd.concat([orderings(profiles).assign(kind=kind) for kind, profiles in by_kind.items()])
        ordered = table[table["ordered"]]
        winner = ordered["feature"].to_numpy()
        loser = ordered["other"].to_numpy()
        is_wrong = effects[winner] < effects[loser] if design == GRADED else kin[winner] == kin[loser]
        any_wrong.append(bool(is_wrong.any()))

        is_real_over_noise = (effects[winner] > 0) & (effects[loser] == 0) & (ordered["kind"] == "pfi")
        found.append(int(is_real_over_noise.sum()))

    if design == GRADED:
        yield Line("any ordering the wrong way round", name, "none", any_wrong, high=LEVEL)
    else:
        yield Line("any ordering of equal features", name, "none", any_wrong, high=LEVEL)
    n_true = (effects > 0).sum() * (effects == 0).sum()
    if n_true:
        yield Line("share of real over noise found by PFI", name, "1", [count / n_true for count in found])


def _kin(design: Design) -> Ints:
    """A number for each column, which it shares with those that are truly as important.

    A correlated feature's importance depends on its neighbours' shifts too. Text columns are noise like any other.
    """
    traits = []
    for number, shift in enumerate(design.shifts):
        first_of_block = number - number % BLOCK
        of_block = sum(design.shifts[first_of_block : first_of_block + BLOCK]) if design.correlation else 0
        traits.append((shift, of_block))
    traits += [(0, 0)] * len(design.text_levels)
    return np.unique(traits, axis=0, return_inverse=True)[1]
