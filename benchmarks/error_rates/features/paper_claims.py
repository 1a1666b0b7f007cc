"""How often the answers to the two claims of Panda, Kaden and Villmann (2025) are wrong.

Three GMLVQ trials from the corners of the default space are cross-validated once, and all count as close to optimum.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from analysis.explanations.paper_claims import MIN_SPEARMAN, mean_shares, stands_in, strategies_differ
from analysis.explanations.profiles import GAMES, cip
from analysis.explanations.stability import agreement
from analysis.explanations.variance_sources import moved, shares
from benchmarks.error_rates.designs import DESIGNS, PERSON, TARGET, Design, leading, people_of
from benchmarks.error_rates.lines import Line
from study.config.spec import Explain
from study.data.preprocessing.table import TablePreprocessor
from study.data.splits import assign_folds
from study.fitting.explain import shapley_values
from study.seeds import sample
from trainables.core.fit import TrainingData
from trainables.registry import FAMILIES

TRIALS = (
    {"prototypes_per_class": 1, "logdet_weight": 0.03},
    {"prototypes_per_class": 1, "logdet_weight": 1.0},
    {"prototypes_per_class": 4, "logdet_weight": 0.1},
)
FOLDS = 5
EXPLAIN = Explain(background=10, pairs=2, exact_features=0)
MAX_HELD_OUT_ROWS = 40
POPULATION = 100  # fresh people, on whom a fit's true Shapley profile is measured
MARGIN = 0.05  # an answer is wrong if the true correlation is this far on the other side of its threshold
CHESSBOARD = Design("two routes", 200, leading(5, among=8))
# Those in which fits differ most by luck, or in which CIP and Shapley values have most reason to part.
HARDEST = [design for design in DESIGNS if design.name in ("60 people", "correlated", "unequal classes")]


@dataclass(frozen=True)
class Fold:
    """One fitted model, with what it takes to explain it."""

    model: object
    preprocessor: TablePreprocessor
    training: np.ndarray

    def shapley_profiles(self, table: pd.DataFrame, rng: np.random.Generator) -> list[np.ndarray]:
        """The profile of each game over the table's rows."""
        rows = self.preprocessor.apply(table)
        feature_of = self.preprocessor.feature_of
        found = shapley_values(self.model, feature_of, rows, class_numbers(table), self.training, EXPLAIN, rng)
        return [np.abs(found.values_and_errors(game)[0]).mean(axis=0) for game in GAMES]


def class_numbers(table: pd.DataFrame) -> np.ndarray:
    return np.array([ord(name) - ord("a") for name in table[TARGET]])


def two_routes(seed: int, n_people: int | None = None) -> pd.DataFrame:
    """x0 tells the class. So does a chessboard of x1 to x3 against x4 to x6, which needs several prototypes a class."""
    table = CHESSBOARD.draw(seed, n_people)
    side = np.random.default_rng([seed, 1]).choice([-6, 6], len(table))
    for name in ("x1", "x2", "x3"):
        table[name] += side
    for name in ("x4", "x5", "x6"):
        table[name] += side * (2 * class_numbers(table) - 1)
    return table


def fit_fold(training: pd.DataFrame, params: dict, seed: int) -> Fold:
    preprocessor = TablePreprocessor.fit(training.drop(columns=[TARGET, PERSON], errors="ignore"))
    rows = preprocessor.apply(training)
    family = FAMILIES["gmlvq"]
    if rows.shape[1] > len(rows):
        params = {**family.wide_defaults, **params}
    [fitted] = family.train([TrainingData(rows, class_numbers(training), seed)], params, "cpu")
    return Fold(fitted.model, preprocessor, rows)


def answers(draw: Callable[..., pd.DataFrame], seed: int) -> dict[str, object]:
    """Both answers for one table, and the true correlation behind the second."""
    table = draw(seed)
    population = draw(seed + 10**6, POPULATION).drop_duplicates(PERSON if PERSON in table else None)
    rng = np.random.default_rng(seed)
    people = people_of(table)
    fold_of = assign_folds(class_numbers(table), people, FOLDS, rng)

    by_trial = [[] for _ in TRIALS]
    again, true, cips = [], [], []
    for fold in range(FOLDS):
        held_out = table[fold_of == fold]
        held_out = held_out.iloc[sample(len(held_out), MAX_HELD_OUT_ROWS, rng)]
        fits = [fit_fold(table[fold_of != fold], params, seed * FOLDS + fold) for params in TRIALS]
        for profiles, fit in zip(by_trial, fits, strict=True):
            profiles.append(fit.shapley_profiles(held_out, np.random.default_rng([seed, fold])))
        again.append(fits[0].shapley_profiles(held_out, rng))
        true.append(fits[0].shapley_profiles(population, rng))
        cips.append(cip(fits[0].model.relevance_factor(), fits[0].preprocessor.feature_of))

    by_trial = np.array(by_trial)  # (trials, folds, games, features)
    costs = by_trial[:, :, GAMES.index("shap_cost")]
    of_trials = np.array([mean_shares(profiles) for profiles in costs])
    of_fits = shares(np.vstack(costs))
    by_sampling = moved(shares(costs[0]), shares(np.array(again)[:, GAMES.index("shap_cost")])).diagonal().mean()
    return {
        "strategies": strategies_differ(moved(of_trials, of_trials).max(), moved(of_fits, of_fits).max(), by_sampling),
        "stands_in": stands_in(correlations(np.array(cips), by_trial[0])),
        "true_spearman": min(correlations(np.array(cips), np.array(true))),
    }


def correlations(cips: np.ndarray, shapley: np.ndarray) -> list[float]:
    """For each game of (folds, games, features)."""
    return [agreement(cips, shapley[:, game]).mean for game in range(len(GAMES))]


def wrong_stand_in(found: pd.DataFrame) -> list[bool]:
    wrong_yes = (found["stands_in"] == "yes") & (found["true_spearman"] < MIN_SPEARMAN["yes"] - MARGIN)
    wrong_no = (found["stands_in"] == "no") & (found["true_spearman"] > MIN_SPEARMAN["partly"] + MARGIN)
    return (wrong_yes | wrong_no).tolist()


def lines(seeds: Sequence[int], designs: Sequence[Design] = HARDEST) -> Iterator[Line]:
    planted = pd.DataFrame([answers(two_routes, seed) for seed in seeds])["strategies"]
    yield Line("different strategies: yes", CHESSBOARD.name, "two", (planted == "yes").tolist(), low=0.8)
    yield Line("different strategies: no", CHESSBOARD.name, "two", (planted == "no").tolist(), high=0.05)
    for design in designs:
        found = pd.DataFrame([answers(design.draw, seed) for seed in seeds])
        yield Line("different strategies: yes", design.name, "one", (found["strategies"] == "yes").tolist(), high=0.05)
        yield Line("CIP stands in: a wrong yes or no", design.name, "on fresh rows", wrong_stand_in(found), high=0.05)
