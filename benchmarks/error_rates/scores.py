"""The intervals of scores, "shown to beat chance", and what the recommendation falls on.

The truth of a score is that of the refitted model, on the population from which the table was drawn.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import product

import numpy as np

from analysis.performance.score_intervals import (
    ScoreInterval,
    cross_validation_interval,
    held_out_interval,
    is_above_chance,
)
from analysis.performance.selection import COLLAPSED_RANK
from analysis.performance.selection_bias import corrected_scores
from benchmarks.error_rates.designs import DESIGNS, PERSON, TARGET, THREE_REAL, Design, leading
from benchmarks.error_rates.lines import Line
from benchmarks.error_rates.searches import SCORES, CrossValidation, Search, Setting, run_search
from study.metrics.registry import label_of

MIN_COVERAGE = 0.92
MAX_COVERAGE = 0.98
MAX_FALSE_CLAIMS = 0.05

# Where the two accuracies differ, both are measured.
SCORES_BY_DESIGN = {"unequal classes": SCORES, "three classes": SCORES[::-1], "grouped rows": SCORES[::-1]}
TWELVE_TRIALS = [
    {"prototypes_per_class": n_prototypes, "logdet_weight": weight}
    for n_prototypes, weight in product((1, 2, 3), (0.0, 0.03, 0.1, 1.0))
]
SETTINGS = (
    *(Setting(design, scores=SCORES_BY_DESIGN.get(design.name, SCORES[:1])) for design in DESIGNS),
    Setting(Design("60 people, 5 folds × 3", 60, THREE_REAL), folds=5, repeats=3),
    Setting(Design("16 people, grouped", 16, THREE_REAL, max_rows=20)),
    Setting(Design("near-perfect", 200, leading(2.6, 2.6, 2.6))),
    Setting(Design("one real feature", 200, leading(1))),
    Setting(Design("noise, 200 people", 200, leading())),
    Setting(Design("noise, 60 people, 12 trials", 60, leading()), trials=TWELVE_TRIALS),
)


def lines(seeds: Sequence[int]) -> Iterator[Line]:
    for setting in SETTINGS:
        yield from setting_lines(setting, seeds)


def setting_lines(setting: Setting, seeds: Sequence[int]) -> Iterator[Line]:
    """Every line of one setting."""
    searches = [run_search(setting, seed) for seed in seeds if _can_be_studied(setting.design, seed)]
    yield from coverage_lines(setting, searches)
    yield chance_line(setting, searches)
    if setting.design.real:
        yield from recommendation_lines(setting, searches)
    else:
        yield from luck_lines(setting, searches)


def _can_be_studied(design: Design, seed: int) -> bool:
    """A tiny table may have a class of one person, whom some fit would then never see."""
    table = design.draw(seed)
    people = table.drop_duplicates(PERSON) if PERSON in table else table
    return bool(people[TARGET].value_counts().min() > 1)


def coverage_lines(setting: Setting, searches: Sequence[Search]) -> Iterator[Line]:
    """How often each interval holds the true score."""
    covered: dict[tuple[str, str], list[bool]] = defaultdict(list)
    for number, search in enumerate(searches):
        corrected = _corrected(setting, search, np.random.default_rng(number))
        for score in setting.scores:
            for kind, (interval, truth) in _intervals(setting, search, score, corrected[score]).items():
                covered[score, kind].append(interval.low <= truth <= interval.high)

    for (score, kind), outcomes in covered.items():
        claim = f"interval of {label_of(score)}: {kind}"
        truth = f"{np.mean([search.true_scores[score] for search in searches]):.2f}"
        if kind.endswith("withheld"):
            yield Line(claim, setting.design.name, truth, outcomes)
        else:
            yield Line(claim, setting.design.name, truth, outcomes, MIN_COVERAGE, MAX_COVERAGE)


def chance_line(setting: Setting, searches: Sequence[Search]) -> Line:
    """How often the recommended trial is shown to beat chance: wrongly on noise, and else rightly."""
    shown = []
    for search in searches:
        rows = search.table.scored_by(setting.score)
        confirmation = search.confirmation
        shown.append(
            is_above_chance(rows, confirmation.correct, confirmation.scores["balanced_accuracy"], setting.folds)
        )
    if setting.design.real:
        return Line("shown to beat chance", setting.design.name, "it does", shown)
    return Line("shown to beat chance", setting.design.name, "it does not", shown, high=MAX_FALSE_CLAIMS)


def luck_lines(setting: Setting, searches: Sequence[Search]) -> Iterator[Line]:
    """The mean score of the best trial as the search saw it, and of the recommended one after the correction."""
    raw = [search.trials[search.selection.best].scores[setting.score] for search in searches]
    corrected = [
        _corrected(setting, search, np.random.default_rng(number))[setting.score].score
        for number, search in enumerate(searches)
    ]
    truth = f"{np.mean([search.true_scores[setting.score] for search in searches]):.2f}"
    yield Line("the best raw score", setting.design.name, truth, raw)
    yield Line("the corrected score", setting.design.name, truth, corrected)


def _corrected(setting: Setting, search: Search, rng: np.random.Generator) -> dict[str, ScoreInterval]:
    correct = np.stack([trial.correct for trial in search.trials])
    rows = search.table.scored_by(setting.score)
    intervals = corrected_scores(
        rows, correct, search.selection.rule.choose, search.selection.recommended, setting.folds, rng
    )
    return dict(zip(SCORES, intervals, strict=True))


def _intervals(
    setting: Setting, search: Search, score: str, corrected: ScoreInterval
) -> dict[str, tuple[ScoreInterval, float]]:
    """Each kind of interval, with the score that it should hold."""

    def interval_of(found: CrossValidation) -> ScoreInterval:
        return cross_validation_interval(
            search.table.scored_by(score), found.correct, found.scores[score], setting.folds
        )

    truth = search.true_scores[score]
    best = search.trials[search.selection.best]
    return {
        "corrected": (corrected, truth),
        "fresh splits": (interval_of(search.confirmation), truth),
        "test rows": (held_out_interval(search.test_table.scored_by(score), search.test_correct), truth),
        "logistic regression": (interval_of(search.logistic), search.true_scores_of_logistic[score]),
        "best trial in the search, withheld": (interval_of(best), search.true_scores_of_best[score]),
    }


def recommendation_lines(setting: Setting, searches: Sequence[Search]) -> Iterator[Line]:
    """What simplicity costs against the best trial, and on which matrices the ties fall."""
    name = setting.design.name
    score = setting.score
    shortfalls = [search.true_scores_of_best[score] - search.true_scores[score] for search in searches]
    yield Line("recommended: true score given up against the best trial", name, "", shortfalls)

    recommended = [search.figures.iloc[search.selection.recommended] for search in searches]
    is_collapsed = [bool(trial["effective_rank"] < COLLAPSED_RANK) for trial in recommended]
    yield Line("recommended: a collapsed matrix", name, "", is_collapsed)
    largest_weight = searches[0].figures["logdet_weight"].max()
    has_largest = [bool(trial["logdet_weight"] == largest_weight) for trial in recommended]
    yield Line("recommended: the largest log-det weight", name, "", has_largest)
