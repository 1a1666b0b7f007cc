"""How often a study of several families is wrong: about each rival alone, and about how the families compare.

Each family has two trials on the same folds, and its better one is tested. The truth of a score is that of the
refitted model on a large fresh sample, and the truth of a reliance is what the same fits do on new people.
"""

from collections.abc import Iterator, Sequence
from functools import cached_property

import numpy as np
import pandas as pd

from analysis.effects.association import association
from analysis.explanations import verdicts
from analysis.explanations.family_agreement import Across, compare_families
from analysis.explanations.reliance import Reliance, total
from analysis.fairness.gaps import DETECTED, gaps
from analysis.performance.diversity_cost import SMALL_COST, CostVerdict
from analysis.performance.family_scores import BestOf, prototype_cost
from analysis.performance.score_intervals import ScoredRows
from benchmarks.error_rates.designs import DESIGNS, TARGET, THREE_REAL, Design, leading
from benchmarks.error_rates.fairness import GROUP, as_sample
from benchmarks.error_rates.features.verdict_studies import SmallStudy
from benchmarks.error_rates.features.verdicts import LEVEL, MIN_COVERAGE, PLANTED, Case
from benchmarks.error_rates.lines import Claim, Line, Outcomes, lines_by_claim
from benchmarks.error_rates.scores import MAX_COVERAGE
from study.data.dataset import Dataset
from study.fitting.split import Split
from study.seeds import Stream
from trainables.core.protocols import Params, TrainingData
from trainables.registry import FAMILIES

N_TREES = 20  # a study grows 200
TRIALS: dict[str, tuple[Params, ...]] = {
    "gmlvq": ({"logdet_weight": 0.1, "max_steps": 60}, {"logdet_weight": 1.0, "max_steps": 60}),
    "logistic": ({}, {"C": 0.3, "l1_ratio": 0.5}),
    "plsda": ({}, {"n_components": 1}),
    "forest": ({"n_estimators": N_TREES}, {"n_estimators": N_TREES, "min_samples_leaf": 5}),
}
RIVALS = ("logistic", "plsda", "forest")
SCORED_ROWS = 5000  # of the population
NEW_PEOPLE = 10  # for each person of a table
SECOND_GROUP = 0.4  # its share of the people
SPREAD = "spread"  # its mean is the same in both classes, so only the forest can use it
N_REAL = 3  # of the features in `THREE_REAL`
NOISE_CORRELATION = 0.9
BORDERLINE_SHIFT = 0.6  # gives the linear families about a quarter of the forest's reliance on it


def with_spread(table: pd.DataFrame, rng: np.random.Generator) -> pd.DataFrame:
    return table.assign(**{SPREAD: rng.normal(scale=np.where(table[TARGET] == "a", 1, 4))})


def with_shifted_spread(table: pd.DataFrame, rng: np.random.Generator) -> pd.DataFrame:
    table = with_spread(table, rng)
    return table.assign(**{SPREAD: table[SPREAD] + BORDERLINE_SHIFT * (table[TARGET] == "a")})


def with_correlated_noise(table: pd.DataFrame, rng: np.random.Generator) -> pd.DataFrame:
    """Scrambling one of these makes a row unusual, which can cost a forest some margin."""
    noise = table.filter(like="x").iloc[:, N_REAL:]
    common = rng.normal(size=(len(table), 1))
    return table.assign(**(np.sqrt(1 - NOISE_CORRELATION) * noise + np.sqrt(NOISE_CORRELATION) * common))


USUAL = {design.name: design for design in DESIGNS}
CASES = (
    Case(USUAL["200 people"], folds=5, min_power=0.95),
    Case(Design("correlated noise", 200, THREE_REAL), with_correlated_noise),
    Case(USUAL["grouped rows"]),
    Case(USUAL["wide"]),
    Case(Design("0.8 beside 3", 600, leading(3, 0.8, 0.8)), min_power=0.9),
    Case(Design("unequal spread", 200, leading(1, 1, among=8)), with_spread),
    Case(Design("unequal spread and means", 200, leading(1, 1, among=8)), with_shifted_spread),
)

COST_COVERS = Claim("the cost's interval covers", "the refitted models on new people", low=MIN_COVERAGE)
WRONG_COST = Claim("the answer on the cost is wrong", "the refitted models on new people", high=LEVEL)
FALSE_ONE = Claim("some feature wrongly matters to one family only", "the reliance on new people", high=LEVEL)
FALSE_ALL = Claim("some noise feature matters to all families", "none does", high=LEVEL)
FALSE_SOME = Claim("some noise feature is shown for any family", "none matters")
ONE_FOUND = Claim("the spread matters to one family only", "in the first such design it does")
ALL_FOUND = Claim("share of the real features that matter to all", "all do")
FALSE_VERDICT = Claim("some noise feature or cluster matters", "none does", high=LEVEL)
UNGUARDED_VERDICT = Claim("the same, were it not asked to differ between the classes", "none does")
FALSE_DISCOVERIES = Claim("share of noise among the candidates", "noise is known", high=verdicts.FALSE_DISCOVERY_RATE)
FOUND = Claim("share of the weakest real features found", "all matter")
PLANTED_FOUND = Claim("a feature of the stated size is found", "it matters", low=verdicts.POWER)
EFFECTS_COVER = Claim("share of real features' intervals that cover", "the effect on new people", low=MIN_COVERAGE)
SCORE_COVERS = Claim("the score's interval covers", "the refitted model on new people", MIN_COVERAGE, MAX_COVERAGE)
FALSE_GAP = Claim("any gap is detected", "equal groups", high=LEVEL)


class FamilyStudy(SmallStudy):
    """One family's part of a study. Given `splits`, it shares them with another family."""

    def __init__(self, case: Case, data: Dataset, seed: int, model: str, splits: list[Split] | None) -> None:
        self._shared_splits = splits
        self._population = case.population
        super().__init__(
            data, case.spec.model_copy(update={"seed": seed, "model": (model,), "space": {}}), TRIALS[model]
        )

    @cached_property
    def predicted(self) -> np.ndarray:
        """(trials, rows)."""
        predicted = np.zeros((len(self.trials), self.data.n_study_rows), np.int64)
        for trial, models in enumerate(self.models):
            for split, model in zip(self.splits, models, strict=True):
                predicted[trial, split.plan.held_out] = model.predict(split.held_out[:])
        return predicted

    @cached_property
    def correct(self) -> np.ndarray:
        """(trials, rows)."""
        return (self.predicted == self.data.labels).astype(float)

    @cached_property
    def close(self) -> list[int]:
        """Only the best trial is tested."""
        return [int(self.correct.mean(axis=1).argmax())]

    @cached_property
    def reliance(self) -> Reliance:
        [fits] = self._measured
        return total([reliance for reliance, _ in fits])

    @cached_property
    def association(self) -> np.ndarray | None:
        """The further test that a study asks of a family without a linear margin."""
        if FAMILIES[self.spec.model[0]].linear_margin:
            return None
        clusters = self.questions.feature_sets[self.questions.n_features :]
        return association(self.data.features, self.data.labels, self.data.groups, map(list, clusters))

    @cached_property
    def true_score(self) -> float:
        """Of the best trial, refitted on all rows."""
        preprocessor = self.data.fit_preprocessor(np.arange(self.data.n_study_rows))
        problem = TrainingData(preprocessor.transform(self.data), self.data.labels, self.spec.seed)
        [fitted] = FAMILIES[self.spec.model[0]].train([problem], self.trials[self.close[0]], "cpu")
        assert fitted.model is not None
        rows = np.arange(SCORED_ROWS)
        predicted = fitted.model.predict(preprocessor.transform(self._population, rows))
        return float(np.mean(predicted == self._population.labels[rows]))

    def _splits(self, stream: Stream) -> list[Split]:
        return self._shared_splits or super()._splits(stream)


def lines(seeds: Sequence[int], cases: Sequence[Case] = CASES) -> Iterator[Line]:
    for case in cases:
        yield from lines_by_claim(case.design.name, (_outcomes(case, seed) for seed in seeds))


def _outcomes(case: Case, seed: int) -> Outcomes:
    data = case.draw(seed, case.planted_shift)
    rows = ScoredRows(data.labels, data.groups, balanced=False)
    studies: dict[str, FamilyStudy] = {}
    for model in TRIALS:
        studies[model] = FamilyStudy(case, data, seed, model, studies["gmlvq"].splits if studies else None)
    best = {model: _best_of(case, rows, study.correct, seed) for model, study in studies.items()}
    on_new_people = {
        model: study.reliance_on(case.population, NEW_PEOPLE * case.design.n_people)[0]
        for model, study in studies.items()
    }
    names = data.features.columns.to_numpy(object)
    sets = [set(names[members]) for members in studies["gmlvq"].questions.feature_sets]

    yield from _about_the_cost(case, rows, studies, best["gmlvq"], seed)
    compared = [model for model in TRIALS if best[model].beats_chance]
    true_reliances = [on_new_people[model] for model in compared]
    yield from _about_the_agreement(case, sets, [studies[model] for model in compared], true_reliances)
    for model in RIVALS:
        for claim, outcome in _about_one(case, sets, studies[model], best[model], on_new_people[model]):
            yield claim._replace(name=f"{model}: {claim.name}"), outcome


def _best_of(case: Case, rows: ScoredRows, correct: np.ndarray, seed: int) -> BestOf:
    return BestOf.among(rows, correct, int(correct.mean(axis=1).argmax()), case.folds, np.random.default_rng(seed))


def _about_the_cost(
    case: Case, rows: ScoredRows, studies: dict[str, FamilyStudy], with_prototypes: BestOf, seed: int
) -> Outcomes:
    without = _best_of(case, rows, np.vstack([studies[model].correct for model in RIVALS]), seed)
    best_rival = max(RIVALS, key=lambda model: studies[model].correct.mean(axis=1).max())
    truth = studies[best_rival].true_score - studies["gmlvq"].true_score
    found = prototype_cost(rows, with_prototypes, without)
    yield COST_COVERS, found.low <= truth <= found.high
    is_wrongly_free = found.verdict is CostVerdict.NEARLY_FREE and truth > SMALL_COST
    is_wrongly_costly = found.verdict is CostVerdict.COSTS and truth <= 0
    yield WRONG_COST, is_wrongly_free or is_wrongly_costly


def _about_the_agreement(
    case: Case, sets: list[set[str]], studies: list[FamilyStudy], on_new_people: list[Reliance]
) -> Outcomes:
    """A table on which fewer than two families beat chance says nothing, and so makes no error."""
    across = np.full(len(sets), Across.NONE, object)
    is_wrongly_of_one = False
    is_noise = np.array([features <= set(case.design.noise) for features in sets])
    if len(studies) > 1:
        agreement = compare_families([study.reliance for study in studies], [study.association for study in studies])
        across = np.array(agreement.across, object)
        true_reliance = np.array([family.plain.sum(axis=1) for family in on_new_people])
        for position in np.flatnonzero(across == Across.ONE):
            lone = np.argmax([table["verdict"][position] != verdicts.NEVER for table in agreement.by_family])
            of_others = np.delete(true_reliance[:, position], lone)
            is_true = of_others.max() < verdicts.MAX_WEAKER_RELIANCE * true_reliance[lone, position]
            is_wrongly_of_one |= bool(is_noise[position] or not is_true)
    yield FALSE_ONE, is_wrongly_of_one
    yield FALSE_ALL, (across[is_noise] == Across.ALL).any()
    yield FALSE_SOME, (across[is_noise] != Across.NONE).any()
    yield ALL_FOUND, np.mean([across[sets.index({name})] == Across.ALL for name in case.design.real])
    if {SPREAD} in sets:
        yield ONE_FOUND, across[sets.index({SPREAD})] == Across.ONE


def _about_one(case: Case, sets: list[set[str]], study: FamilyStudy, best: BestOf, on_new_people: Reliance) -> Outcomes:
    """Every table counts, whether or not chance is beaten. So a study makes fewer false claims, and finds less."""
    table = verdicts.judge([study.reliance], study.association)
    is_shown = table["verdict"] != verdicts.NEVER
    is_noise = np.array([features <= set(case.design.noise) for features in sets])
    real = [sets.index({name}) for name in case.design.real]
    yield FALSE_VERDICT, is_shown[is_noise].any()
    if study.association is not None:
        yield UNGUARDED_VERDICT, (verdicts.judge([study.reliance])["verdict"] != verdicts.NEVER)[is_noise].any()
    is_candidate = table["q_value"] <= verdicts.FALSE_DISCOVERY_RATE
    yield FALSE_DISCOVERIES, is_candidate[is_noise].sum() / max(1, is_candidate.sum())
    shifts = np.array([shift for shift in case.design.shifts if shift])
    yield FOUND._replace(low=case.min_power), is_shown[real][shifts == shifts.min()].mean()
    if {PLANTED} in sets and FAMILIES[study.spec.model[0]].linear_margin:  # only then is a size stated
        yield PLANTED_FOUND, is_shown[sets.index({PLANTED})]
    if best.beats_chance:  # or else no interval is printed
        true_effects = on_new_people.plain.sum(axis=1) / on_new_people.separation.sum()
        covers = (table["effect_low"] <= true_effects) & (true_effects <= table["effect_high"])
        yield EFFECTS_COVER, covers[real].mean()
    yield SCORE_COVERS, best.score.low <= study.true_score <= best.score.high
    yield FALSE_GAP, _finds_a_gap(study)


def _finds_a_gap(study: FamilyStudy) -> bool:
    """The two groups are random. Where people differ in their number of rows, those with many form one group."""
    data = study.data
    rng = np.random.default_rng([study.spec.seed, 2])
    n_rows = np.bincount(data.groups)
    is_second = n_rows > np.median(n_rows) if n_rows.max() > 1 else rng.random(len(n_rows)) < SECOND_GROUP
    sensitive = pd.DataFrame({GROUP: is_second[data.groups].astype(int)})
    [found] = gaps([as_sample(sensitive, data.groups, data.labels, study.predicted[study.close[0]])], rng)
    return bool((found["verdict"] == DETECTED).any())
