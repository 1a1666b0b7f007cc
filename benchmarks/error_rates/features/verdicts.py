"""How often verdicts are wrong, and how often they find what is there."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from analysis.explanations import verdicts
from analysis.explanations.reliance import total
from analysis.explanations.verdicts import ALWAYS, NEVER, SOMETIMES
from benchmarks.error_rates.designs import DESIGNS, TARGET, THREE_REAL, Design, leading, people_of
from benchmarks.error_rates.features.verdict_studies import SmallStudy, as_dataset
from benchmarks.error_rates.lines import Claim, Line, Outcomes, lines_by_claim
from study.config.defaults import with_defaults
from study.config.spec import Spec
from study.data.dataset import Dataset
from study.fitting.reliance import Questions
from trainables.core.protocols import Params

MAX_STEPS = 60  # about 40% of what a fit would take
TRIALS = ({"logdet_weight": 0.03}, {"logdet_weight": 0.6, "prototypes_per_class": 3})
PLANTED = "planted"  # a further feature, of the size that the study says it could find
PROXY = "proxy"  # correlates with x0, and says nothing more about the class
PROXY_CORRELATION = 0.75
CHESSBOARD = {"across", "down"}  # together they tell the class, to a model with several prototypes a class
POPULATION = 40_000
NEW_PEOPLE = 10  # of the population for each person of a table, on whom the true effects are measured
MIN_COVERAGE = 0.92

Change = Callable[[pd.DataFrame, np.random.Generator], pd.DataFrame]


def with_proxy(table: pd.DataFrame, rng: np.random.Generator) -> pd.DataFrame:
    scatter = np.sqrt(1 - PROXY_CORRELATION**2) * rng.normal(size=len(table))
    return table.assign(**{PROXY: PROXY_CORRELATION * table["x0"] + scatter})


def with_chessboard(table: pd.DataFrame, rng: np.random.Generator) -> pd.DataFrame:
    across = rng.choice([-1, 1], len(table))
    down = np.where(table[TARGET] == "a", across, -across)
    return table.assign(across=rng.normal(2 * across), down=rng.normal(2 * down))


def log_normal(table: pd.DataFrame, rng: np.random.Generator) -> pd.DataFrame:
    return table.assign(**np.exp(table.filter(like="x")))


@dataclass(frozen=True)
class Case:
    """A design, any change to its tables, the settings of its studies, and the power that is asked of them."""

    design: Design
    change: Change | None = None
    folds: int = 3
    repeats: int = 1
    trials: Sequence[Params] = TRIALS
    epsilon: float | None = None
    min_power: float | None = None

    @cached_property
    def spec(self) -> Spec:
        fields = {"folds": self.folds, "repeats": self.repeats, "epsilon": self.epsilon}
        return with_defaults({**fields, "space": {"max_steps": MAX_STEPS}}, self.draw(0, None).size)

    @cached_property
    def planted_shift(self) -> float | None:
        """The size that a study of this design says it could find. Changed designs and pure noise get none."""
        if self.change is not None or not self.design.real:
            return None
        n_tests = Questions.for_data(self.draw(0, planted_shift=0), self.spec.explain).n_tests
        n_shuffles = self.repeats * self.spec.explain.pfi_repeats
        return verdicts.detectable_shift(np.array(self.design.class_shares), self.design.n_people, n_tests, n_shuffles)

    @cached_property
    def population(self) -> Dataset:
        return self.draw(10**9, self.planted_shift, POPULATION)

    def draw(self, seed: int, planted_shift: float | None, n_people: int | None = None) -> Dataset:
        table = self.design.draw(seed, n_people)
        rng = np.random.default_rng([seed, 1])
        if self.change is not None:
            table = self.change(table, rng)
        if planted_shift is not None:
            person = people_of(table)
            is_largest_class = table[TARGET] == "a"  # or as large as any
            table[PLANTED] = rng.normal(size=person.max() + 1)[person] + planted_shift * is_largest_class
        return as_dataset(table)


SETTINGS = {
    "60 people": {"folds": 5},
    "200 people": {"folds": 5, "min_power": 0.95},
    "600 people": {"min_power": 0.95},
    "unequal classes": {"folds": 5},
}
CASES = (
    *(Case(design, **SETTINGS.get(design.name, {})) for design in DESIGNS),
    Case(Design("0.8 beside 3, 600 people", 600, leading(3, 0.8, 0.8)), min_power=0.9),
    Case(Design("pure noise, 60 people", 60, leading())),
    Case(Design("pure noise, wide, 2 folds", 40, leading(among=100)), folds=2),
    Case(Design("24 people, 2 folds", 24, leading(2, 2, among=5)), folds=2),
    Case(Design("clusters", 200, leading(1, 1, 1, 1), correlation=0.9)),
    Case(Design("log-normal, unequal classes", 200, leading(2, 2), class_shares=(0.8, 0.2)), log_normal),
    Case(Design("proxy, 60 people, 5 folds, 3 repeats", 60, leading(2, 1, 1)), with_proxy, 5, 3, TRIALS[:1]),
    Case(Design("proxy, 200 people, 10 folds", 200, THREE_REAL), with_proxy, folds=10, trials=TRIALS[:1]),
    Case(
        Design("chessboard", 200, leading(1.5, among=3)),
        with_chessboard,
        trials=({"logdet_weight": 0.3}, {"logdet_weight": 0.3, "prototypes_per_class": 4}),
        epsilon=1,
    ),
)


LEVEL = verdicts.SIGNIFICANCE_LEVEL
FALSE_VERDICT = Claim("some noise feature or cluster matters", "none does", high=LEVEL)
UNGATED_VERDICT = Claim("the same, were chance always beaten", "none does", high=LEVEL)
FALSE_IN_FORMAT_1 = Claim("the same, in a folder of format 1", "none does", high=LEVEL)
FALSE_DISCOVERIES = Claim("share of noise among the candidates", "noise is known", high=verdicts.FALSE_DISCOVERY_RATE)
FOUND = Claim("share of the weakest real features found", "all matter")
CLUSTER_FOUND = Claim("a cluster of real features matters", "it does")
PLANTED_FOUND = Claim("a feature of the stated size is found", "it matters", low=verdicts.POWER)
COVERS_REAL = Claim("share of real features' intervals that cover", "the effect on new people", low=MIN_COVERAGE)
COVERS_NOISE = Claim("share of noise features' intervals that cover", "the effect on new people", low=MIN_COVERAGE)
FALSE_DEPENDENCE = Claim("some verdict wrongly depends on the model", "the reliance on new people", high=LEVEL)
DEPENDENCE_FOUND = Claim("both chessboard features depend on the model", "they do", low=0.9)
PROXY_ADDS = Claim("a proxy adds to the others", "it does not", high=LEVEL)
PROXY_MATTERS = Claim("a proxy matters", "models may use it")
REAL_ADDS = Claim("share of the weakest real features shown to add", "all add")


def lines(seeds: Sequence[int], cases: Sequence[Case] = CASES) -> Iterator[Line]:
    for case in cases:
        yield from lines_by_claim(case.design.name, (_outcomes(case, seed) for seed in seeds))


def _outcomes(case: Case, seed: int) -> Outcomes:
    """What the study of one table gets right and wrong."""
    spec = case.spec.model_copy(update={"seed": seed})
    study = SmallStudy(case.draw(seed, case.planted_shift), spec, case.trials)
    table = study.judged()
    table["is_noise"] = [features <= set(case.design.noise) for features in table["features"]]
    table["is_printed"] = study.beats_chance
    table["is_shown"] = table["is_printed"] & (table["verdict"] != NEVER)

    yield from _false_claims(case, study, table)
    if case.design.real:
        yield from _discoveries(case, table)
        yield from _against_new_people(case, study, table)


def _false_claims(case: Case, study: SmallStudy, table: pd.DataFrame) -> Outcomes:
    noise = table[table["is_noise"]]
    yield FALSE_VERDICT, noise["is_shown"].any()
    if not case.design.real:
        yield UNGATED_VERDICT, (noise["verdict"] != NEVER).any()
    matters_by_fold = np.array(study.judged_by_fold()) == ALWAYS
    yield FALSE_IN_FORMAT_1, (matters_by_fold & table["is_noise"] & table["is_printed"]).any()

    is_candidate = table["is_printed"] & (table["q_value"] <= verdicts.FALSE_DISCOVERY_RATE)
    yield FALSE_DISCOVERIES, (is_candidate & table["is_noise"]).sum() / max(1, is_candidate.sum())


def _discoveries(case: Case, table: pd.DataFrame) -> Outcomes:
    design = case.design
    weakest_shift = min(shift for shift in design.shifts if shift)
    weakest = _singly(table, {f"x{number}" for number, shift in enumerate(design.shifts) if shift == weakest_shift})
    yield FOUND._replace(low=case.min_power), weakest["is_shown"].mean()
    if weakest["adds_to_others"].notna().all():
        yield REAL_ADDS, (weakest["is_printed"] & weakest["adds_to_others"]).mean()

    if design.correlation > case.spec.explain.correlation:
        is_real_cluster = [len(features) > 1 and features <= set(design.real) for features in table["features"]]
        yield CLUSTER_FOUND, table.loc[is_real_cluster, "is_shown"].any()
    if case.planted_shift is not None:
        # A study states the size only once it has beaten chance, so that hurdle does not count here.
        yield PLANTED_FOUND, (_singly(table, {PLANTED})["verdict"] != NEVER).all()
    if case.change is with_proxy:
        proxy = _singly(table, {PROXY})
        yield PROXY_ADDS, (proxy["is_printed"] & proxy["adds_to_others"]).all()
        yield PROXY_MATTERS, proxy["is_shown"].all()
    if case.change is with_chessboard:
        board = _singly(table, CHESSBOARD)
        yield DEPENDENCE_FOUND, (board["is_printed"] & (board["verdict"] == SOMETIMES)).all()


def _against_new_people(case: Case, study: SmallStudy, table: pd.DataFrame) -> Outcomes:
    """Intervals are rated only in the tables that print them."""
    if not study.beats_chance:
        if len(case.trials) > 1:
            yield FALSE_DEPENDENCE, False
        return
    trials = study.reliance_on(case.population, NEW_PEOPLE * case.design.n_people)
    if len(case.trials) > 1:
        by_trial = np.array([trial.plain.sum(axis=1) for trial in trials])
        does_depend = by_trial.min(axis=0) < verdicts.MAX_WEAKER_RELIANCE * by_trial.max(axis=0)
        yield FALSE_DEPENDENCE, ((table["verdict"] == SOMETIMES) & ~does_depend).any()

    pooled = total(trials)
    true_effects = pooled.plain.sum(axis=1) / pooled.separation.sum()
    table = table.assign(covers=(table["effect_low"] <= true_effects) & (true_effects <= table["effect_high"]))
    yield COVERS_REAL, _singly(table, set(case.design.real))["covers"].mean()
    yield COVERS_NOISE, table.loc[table["is_noise"], "covers"].mean()


def _singly(table: pd.DataFrame, names: set[str]) -> pd.DataFrame:
    """The rows of those features, without any cluster's."""
    return table[[len(features) == 1 and features <= names for features in table["features"]]]
