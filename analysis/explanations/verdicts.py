"""Which features the close-to-optimum trials rely on: one test over all people, and what it could have found."""

import math
from collections.abc import Sequence

import numpy as np
import pandas as pd
from scipy import stats

from analysis.arrays import Floats, Ints, Mask
from analysis.explanations.permutation import MIN_STANDARD_ERROR
from analysis.explanations.reliance import Reliance, total
from analysis.explanations.stability import defined_ranks
from analysis.intervals import holm

# The values of the column `verdict`, which programs read, and the words for each that people read.
ALWAYS = "always important"
SOMETIMES = "important in some solutions"
NEVER = "never important"
MATTERS = "matters"
DEPENDS = "depends on the model"
NOT_SHOWN = "not shown to matter"
CONCLUSIONS = {ALWAYS: MATTERS, SOMETIMES: DEPENDS, NEVER: NOT_SHOWN}

SIGNIFICANCE_LEVEL = 0.05
FALSE_DISCOVERY_RATE = 0.1
# A person is scored by models that were trained on the others, so people's losses are not quite independent. Every
# standard error is multiplied by this. It and the next were chosen by simulation: see docs/error-rates.md.
FOLD_DEPENDENCE = 1.2
# A feature whose ideal z lies this far above the test's threshold is found in at least `POWER` of studies. Less would
# do for a plain t-test, but a model must also learn to use the feature.
POWER_ALLOWANCE = 2.5
POWER = 0.8
# A verdict depends on the model if one trial is shown to rely on the feature less than this share as much as another.
MAX_WEAKER_RELIANCE = 0.25

# The rule within one solution, which is one fit of a close-to-optimum trial.
MIN_SHARE_OF_LARGEST = 0.1  # an importance under this share of its solution's largest is negligible
MIN_ALWAYS_SHARE = 0.9  # of the solutions
ROUNDING = 1e-12

EFFECT = ["effect", "effect_low", "effect_high"]
CONDITIONAL_EFFECT = [f"conditional_{name}" for name in EFFECT]
EVIDENCE = [*EFFECT, "p_value", "p_holm", "q_value", "models_differ_p_holm"]
CONDITIONAL_EVIDENCE = ["adds_to_others", *CONDITIONAL_EFFECT, "conditional_p_holm"]


def judge(trials: Sequence[Reliance], association: Floats | None = None) -> pd.DataFrame:
    """Test whether the trials, taken together, rely on each feature and on each cluster of features.

    All tests of features and clusters, plain and conditional, are one family for Holm's correction. A set matters if
    either of its tests is significant: a feature that only corrects another shows in the conditional one alone.

    Parameters
    ----------
    trials : sequence of Reliance
        One for each trial, all measured on the same people.
    association : array of shape (sets,), optional
        For models without a linear margin, the p-value that each set differs between the classes. Such a model also
        loses margin on a row that scrambling has only made unusual, so the plain test must then pass this one too.

    Returns
    -------
    DataFrame
        One row a set, with `verdict` and the columns of `EVIDENCE` and `CONDITIONAL_EVIDENCE`. An effect is the share
        of the models' separation of the classes that is lost without the set.

    Examples
    --------
    Of 100 people's margins, the first feature carries about 1, and the second nothing:

    >>> lost = np.random.default_rng(0).normal([[1], [0]], size=(2, 100))
    >>> judge([Reliance(np.ones(100), lost.sum(axis=0), lost, np.empty((0, 100)))])["verdict"].tolist()
    ['always important', 'never important']
    """
    pooled = total(trials)
    n_sets = len(pooled.plain)
    lost = np.vstack([pooled.plain, pooled.conditional])
    tests = _effects(lost, pooled)
    p_values = p_values_of_losses(lost, pooled.weights)
    if association is not None:
        p_values[:n_sets] = np.maximum(p_values[:n_sets], association)
    tests["p_value"] = p_values
    tests["p_holm"] = holm(p_values)

    table = tests.iloc[:n_sets].copy()
    table["q_value"] = stats.false_discovery_control(table["p_value"])
    conditional = tests.iloc[n_sets:].reset_index(drop=True)
    table = table.join(conditional.add_prefix("conditional_"))
    adds_to_others = table["conditional_p_holm"] <= SIGNIFICANCE_LEVEL
    table["adds_to_others"] = adds_to_others.astype("boolean").mask(table["conditional_p_holm"].isna())

    is_relied_on = table["p_holm"] <= SIGNIFICANCE_LEVEL
    table["models_differ_p_holm"] = holm(_models_differ(trials, is_relied_on.to_numpy()))
    models_differ = table["models_differ_p_holm"] <= SIGNIFICANCE_LEVEL
    table["verdict"] = np.select([models_differ, is_relied_on | adds_to_others], [SOMETIMES, ALWAYS], default=NEVER)
    return table[["verdict", *EVIDENCE, *CONDITIONAL_EVIDENCE]]


def _mean_and_residuals(totals: Floats, weights: Floats) -> tuple[Floats, Floats]:
    """From totals (lines, bundles), return each line's mean over people and (lines, bundles) of scaled residuals.

    The length of a line's residuals is the standard error of its mean, with the allowance for the folds.
    """
    n_bundles = np.count_nonzero(weights)
    means = totals.sum(axis=1) / weights.sum()
    residuals = (totals - np.outer(means, weights)) / weights.sum()
    return means, FOLD_DEPENDENCE * math.sqrt(n_bundles / (n_bundles - 1)) * residuals


def _degrees_of_freedom(weights: Floats) -> int:
    return int(np.count_nonzero(weights)) - 1


def p_values_of_losses(totals: Floats, weights: Floats) -> Floats:
    """Test for each line whether its mean over people is above 0."""
    means, residuals = _mean_and_residuals(totals, weights)
    errors = np.linalg.norm(residuals, axis=1).clip(min=MIN_STANDARD_ERROR)
    return np.asarray(stats.t.sf(means / errors, _degrees_of_freedom(weights)))


def _effects(totals: Floats, pooled: Reliance) -> pd.DataFrame:
    """Give each line as a share of what is lost without any feature, with a 95% interval by the delta method."""
    separation = pooled.separation.sum() / pooled.weights.sum()
    if separation <= 0:
        return pd.DataFrame(np.nan, range(len(totals)), EFFECT)
    shares = totals.sum(axis=1) / pooled.separation.sum()
    _, residuals = _mean_and_residuals(totals - np.outer(shares, pooled.separation), pooled.weights)
    errors = np.linalg.norm(residuals, axis=1) / separation
    half_widths = errors * stats.t.isf(SIGNIFICANCE_LEVEL / 2, _degrees_of_freedom(pooled.weights))
    return pd.DataFrame({"effect": shares, "effect_low": shares - half_widths, "effect_high": shares + half_widths})


def _models_differ(trials: Sequence[Reliance], is_tested: Mask) -> Floats:
    """Give each tested set the p-value that some trial relies on it far less than another does, and the rest NaN.

    Trials are compared on the same people, so closely that almost any two differ a little. The test is therefore not
    of equality: for each pair it asks whether `MAX_WEAKER_RELIANCE` of the one's reliance exceeds the other's.
    """
    p_values = np.full(len(is_tested), np.nan)
    n_pairs = len(trials) * (len(trials) - 1)
    if n_pairs == 0:
        return p_values
    weights = trials[0].weights
    stronger, weaker = np.nonzero(~np.eye(len(trials), dtype=bool))
    for position in np.flatnonzero(is_tested):
        by_trial = np.stack([trial.plain[position] for trial in trials])
        shortfalls = MAX_WEAKER_RELIANCE * by_trial[stronger] - by_trial[weaker]
        p_values[position] = min(1, n_pairs * p_values_of_losses(shortfalls, weights).min())
    return p_values


def class_shares(labels: Ints, people: Ints) -> Floats:
    """Return each class's share of the people. A person with rows in several classes is divided among them."""
    by_class = np.bincount(labels, weights=1 / np.bincount(people)[people])
    return np.asarray(by_class / by_class.sum())


def detectable_shift(class_shares: Floats, n_people: int, n_tests: int, n_shuffles: int) -> float:
    """Find how far a feature must set the largest class apart from the rest, to be found in `POWER` of studies.

    That is for a normal feature which is unrelated to the others within a class.

    Parameters
    ----------
    class_shares : array of shape (classes,)
        Each class's share of the people.
    n_people : int
        How many people the test rests on.
    n_tests : int
        The size of the family for Holm's correction.
    n_shuffles : int
        How often each person's value was replaced, over all repeats.

    Returns
    -------
    float
        The difference of means in standard deviations within a class, rounded up to one decimal.

    Examples
    --------
    >>> detectable_shift(np.array([0.5, 0.5]), n_people=200, n_tests=24, n_shuffles=30)
    0.9
    """
    largest = float(class_shares.max())
    rest = 1 - largest
    # The feature adds to the largest class's score. So it adds to the margin of that class's people, and takes from
    # the margin of the others in this proportion.
    weight_of_rest = 1 / (len(class_shares) - 1)
    mean_per_shift = largest * rest * (1 + weight_of_rest)
    spread = math.sqrt((largest + rest * weight_of_rest**2) * (1 + 1 / n_shuffles))
    z_per_shift = math.sqrt(n_people) * mean_per_shift / spread

    threshold = FOLD_DEPENDENCE * float(stats.t.isf(SIGNIFICANCE_LEVEL / n_tests, n_people - 1))
    return math.ceil(10 * (threshold + POWER_ALLOWANCE) / z_per_shift) / 10


def important_share(pfi: Floats, p_values: Floats, n_features: int) -> Floats:
    """Find in what share of the solutions each set's importance is both beyond its noise and not negligible.

    One fold holds few people, so a low share says more about the folds' size than about the feature.

    Parameters
    ----------
    pfi : array of shape (solutions, sets)
        The permutation importance of each set of features.
    p_values : array of shape (solutions, sets)
        The p-value of each importance, within its solution.
    n_features : int
        The number of leading sets that are single features. The others are clusters, which do not set the scale.

    Returns
    -------
    array of shape (sets,)
        The shares.

    Examples
    --------
    >>> important_share(np.array([[1.0, 0.5, 0.05]]), np.array([[0.01, 0.2, 0.01]]), n_features=3).tolist()
    [1.0, 0.0, 0.0]
    """
    largest_single = pfi[:, :n_features].max(axis=1, keepdims=True)
    is_significant = p_values <= SIGNIFICANCE_LEVEL
    is_large = (pfi > 0) & (pfi >= MIN_SHARE_OF_LARGEST * largest_single)
    return np.asarray((is_significant & is_large).mean(axis=0))


def judge_by_fold(pfi: Floats, p_values: Floats, n_features: int, n_folds: int) -> list[str]:
    """Give verdicts where only each solution's own test is stored, as in a study folder of format 1.

    A set matters if it is important in nearly all solutions, and if the folds' p-values, joined by Stouffer's method,
    pass Holm's correction. Such evidence cannot show that a verdict depends on the model.

    Parameters
    ----------
    pfi, p_values, n_features
        As for `important_share`.
    n_folds : int
        The folds of one repeat. Further repeats and trials test the same people again, so they add no evidence.

    Returns
    -------
    list of str
        `ALWAYS` or `NEVER` for each set.
    """
    z_by_solution = stats.norm.isf(p_values.clip(ROUNDING, 1 - ROUNDING))
    joined = z_by_solution.mean(axis=0) * math.sqrt(min(n_folds, len(p_values))) / FOLD_DEPENDENCE
    is_significant = holm(stats.norm.sf(joined)) <= SIGNIFICANCE_LEVEL
    is_usual = important_share(pfi, p_values, n_features) >= MIN_ALWAYS_SHARE - ROUNDING
    return [ALWAYS if matters else NEVER for matters in is_significant & is_usual]


def top_share(profiles: Floats, k: int) -> Floats:
    """Find how often each feature is among the top k.

    Parameters
    ----------
    profiles : array of shape (solutions, features)
        The profiles. Constant ones are passed over.
    k : int
        The worst rank that counts.

    Returns
    -------
    array of shape (features,)
        The share of the solutions, all NaN if every profile is constant.
    """
    ranked = defined_ranks(profiles)
    if len(ranked) == 0:
        return np.full(profiles.shape[1], np.nan)
    return np.asarray((ranked <= k).mean(axis=0))
