"""Whether the corrected score stays honest where trials are stopped early.

Each table gets a full search of 30 trials, on which stopping is replayed. The truth is the accuracy of the recommended
trial's refitted model: one half on noise, and else as measured on a large fresh sample.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence

import numpy as np

from benchmarks.error_rates.designs import THREE_REAL, Design, leading
from benchmarks.error_rates.lines import Line
from benchmarks.error_rates.scores import MIN_COVERAGE
from benchmarks.error_rates.searches import POPULATION_SEED, STEPS
from benchmarks.stopping.full_searches import FullSearch, run_search
from benchmarks.stopping.replay import BOTH, in_full, with_stopping

POPULATION = 4000  # people
# Each with its repeats of five folds. With one, a stopped trial has not held out every row.
DESIGNS = (
    (Design("noise, 60 people", 60, leading()), 3),
    (Design("60 people, one repeat", 60, THREE_REAL), 1),
)


def lines(seeds: Sequence[int]) -> Iterator[Line]:
    """For each design, with the default objectives and with the score alone, which stops more."""
    for design, repeats in DESIGNS:
        searches = [_search(design, repeats, seed) for seed in seeds]
        for objectives in (BOTH, BOTH[:1]):
            outcomes = defaultdict(list)
            for seed, search in zip(seeds, searches, strict=True):
                for claim, outcome in _outcomes(search, objectives, seed).items():
                    outcomes[claim].append(outcome)
            for claim, found in outcomes.items():
                low = MIN_COVERAGE if claim.startswith("covers") else None
                yield Line(claim, f"{design.name}; {' and '.join(objectives)}", "", found, low)


def _search(design: Design, repeats: int, seed: int) -> FullSearch:
    fields = {
        "data": design.draw(seed),
        **design.fields,
        "space": {"max_steps": STEPS},
        "repeats": repeats,
        "seed": seed,
    }
    if design.real:
        fields["test"] = design.draw(POPULATION_SEED, POPULATION)
    return run_search(fields)


def _outcomes(search: FullSearch, objectives: tuple[str, ...], seed: int) -> dict[str, float]:
    full = in_full(search, objectives)
    stopped = with_stopping(search, objectives)
    ways = {
        "no stopping": (full, True),
        "stopping": (stopped, True),
        "stopping, complete trials only (not used)": (stopped, False),
    }
    excess = {}
    outcomes = {}
    for name, (replay, with_stopped) in ways.items():
        truth = search.test_accuracy[replay.selection.recommended] if len(search.test_accuracy) else 0.5
        interval = replay.corrected(np.random.default_rng(seed), with_stopped)
        excess[name] = interval.score - truth
        outcomes[f"corrected less true: {name}"] = excess[name]
        outcomes[f"covers: {name}"] = bool(interval.low <= truth <= interval.high)
        if replay is stopped:
            outcomes[f"the same against no stopping: {name}"] = excess[name] - excess["no stopping"]
    return outcomes
