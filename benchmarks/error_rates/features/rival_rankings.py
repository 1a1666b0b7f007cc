"""Reproducibility and orderings, as their own benchmarks measure them, for logistic regression and a small forest."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain, product

from benchmarks.error_rates.designs import Design
from benchmarks.error_rates.features import orderings, reproducibility
from benchmarks.error_rates.features.fitted_profiles import EQUAL, GRADED, N_PAIRS
from benchmarks.error_rates.lines import Line

MODELS = ("logistic", "forest")


def lines(
    seeds: Sequence[int], designs: Sequence[Design] = (EQUAL, GRADED), models: Sequence[str] = MODELS
) -> Iterator[Line]:
    for design, model in product(designs, models):
        ranges = reproducibility.range_lines(design, seeds, model)
        for line in chain(ranges, orderings.design_lines(design, seeds, N_PAIRS, model)):
            yield replace(line, claim=f"{model}: {line.claim}")
