"""The score of the recommended trial, corrected for having been chosen (BBC-CV, Tsamardinos et al. 2018)."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from analysis.arrays import Floats, Ints, Mask
from analysis.performance.score_intervals import ScoredRows, ScoreInterval, cross_validation_interval

DRAWS = 1000
DRAWS_PER_BLOCK = 100  # bounds the memory
TIE_DECIMALS = 9  # trials whose scores agree this far tie


def corrected_scores(
    rows: ScoredRows,
    correct: Floats,
    choose: Callable[[Floats], int],
    chosen: int,
    folds: int,
    rng: np.random.Generator,
) -> tuple[ScoreInterval, ScoreInterval]:
    """Estimate the accuracy and balanced accuracy of the trial at position `chosen`, less the luck of its choice.

    `folds` are those of one repeat, and the other arguments those of `bootstrap_scores`. The spread of its draws is not
    used: each rests on a third of the people, and none shows how the outcomes of a cross-validation go together.
    """
    of_the_rule = bootstrap_scores(rows, correct, choose, rng).mean(axis=0)
    intervals = []
    for is_balanced, score in zip((False, True), of_the_rule.tolist(), strict=True):
        scored = replace(rows, balanced=is_balanced)
        # Some draws choose a better trial than the one that the user gets, which must not raise that one's score.
        capped = min(score, scored.score(correct[chosen]))
        intervals.append(cross_validation_interval(scored, correct[chosen], capped, folds))
    accuracy, balanced_accuracy = intervals
    return accuracy, balanced_accuracy


def bootstrap_scores(
    rows: ScoredRows, correct: Floats, choose: Callable[[Floats], int], rng: np.random.Generator
) -> Floats:
    """Choose a trial on people drawn with replacement, and score it on the people who were left out.

    Parameters
    ----------
    rows : ScoredRows
        The rows, and the score that the choice goes by.
    correct : array of shape (trials, rows)
        Each row's share of correct held-out predictions, so that its repeats stay together. Stopped trials must be
        among them, since the others were already chosen by these rows. NaN stands for a row that one never held out.
    choose : callable
        Takes each trial's score on a draw, and gives the position of one trial.
    rng : Generator
        The source of the draws.

    Returns
    -------
    array of shape (draws, 2)
        The accuracy and the balanced accuracy of each draw's choice. A draw that leaves no one out is dropped.

    Examples
    --------
    The best of 200 trials that all guess looks good, until it is scored on other people:

    >>> rng = np.random.default_rng(0)
    >>> correct = rng.integers(0, 2, (200, 50)).astype(float)
    >>> rows = ScoredRows(np.arange(50) % 2, np.arange(50), balanced=False)
    >>> corrected = bootstrap_scores(rows, correct, np.argmax, rng)
    >>> print(correct.mean(axis=1).max().round(1), corrected[:, 0].mean().round(1))
    0.7 0.5
    """
    correct = _with_borrowed_outcomes(correct, rng)
    class_masks = [rows.labels == label for label in np.unique(rows.labels)]
    correct_by_part = [np.ascontiguousarray(correct[:, part].T) for part in rows.parts]
    equal_chances = np.full(rows.n_people, 1 / rows.n_people)

    hits = []
    sizes = []
    for _ in range(DRAWS // DRAWS_PER_BLOCK):
        person_counts = rng.multinomial(rows.n_people, equal_chances, DRAWS_PER_BLOCK)
        row_counts = person_counts[:, rows.people].astype(float)
        scores = _drawn_scores(row_counts, rows.parts, correct_by_part).round(TIE_DECIMALS)
        chosen = [choose(of_draw) for of_draw in scores]

        is_left_out = row_counts == 0
        correct_left_out = correct[chosen] * is_left_out
        hits.append(_sum_by_class(correct_left_out, class_masks))
        sizes.append(_sum_by_class(is_left_out, class_masks))
    return _accuracies(np.vstack(hits), np.vstack(sizes))


def _with_borrowed_outcomes(correct: Floats, rng: np.random.Generator) -> Floats:
    """Where a trial lacks a row, give it the outcome of a random trial that lacks none.

    The mean outcome would not do. A trial that has it cannot be lucky, so the draws would still choose among the trials
    that went on, and score them on the rows by which they did.
    """
    is_missing = np.isnan(correct)
    if not is_missing.any():
        return correct
    lenders = np.flatnonzero(~is_missing.any(axis=1))
    borrowed = np.take_along_axis(correct, rng.choice(lenders, correct.shape), axis=0)
    return np.where(is_missing, borrowed, correct)


def _drawn_scores(row_counts: Floats, parts: Sequence[Ints], correct_by_part: Sequence[Floats]) -> Floats:
    """Return each trial's score on each draw, as (draws, trials). A class that was not drawn does not count.

    `row_counts` (draws, rows) says how often each row was drawn. `correct_by_part` holds (part's rows, trials).
    """
    rates = []
    was_drawn = []
    for part, correct in zip(parts, correct_by_part, strict=True):
        part_counts = row_counts[:, part]
        n_drawn = part_counts.sum(axis=1, keepdims=True)
        rates.append(part_counts @ correct / n_drawn.clip(min=1))
        was_drawn.append(n_drawn > 0)
    return np.asarray(np.sum(rates, axis=0) / np.sum(was_drawn, axis=0))


def _sum_by_class(values: Floats | Mask, class_masks: Sequence[Mask]) -> Floats:
    """Sum values (draws, rows) over the rows of each class, to (draws, classes)."""
    return np.stack([values[:, in_class].sum(axis=1) for in_class in class_masks], axis=1)


def _accuracies(hits: Floats, sizes: Floats) -> Floats:
    """Turn the numbers of correct and of all left-out rows, (draws, classes), into both accuracies, (draws, 2)."""
    useful_draws = sizes.any(axis=1)
    scored_classes = sizes.any(axis=0)
    hits = hits[useful_draws][:, scored_classes]
    sizes = sizes[useful_draws][:, scored_classes]
    accuracy = hits.sum(axis=1) / sizes.sum(axis=1)

    # A class of which a draw leaves no one out has no recall there, and takes its mean over the other draws.
    has_recall = sizes > 0
    recalls = hits / sizes.clip(min=1)
    mean_recalls = recalls.sum(axis=0) / has_recall.sum(axis=0)
    balanced_accuracy = np.where(has_recall, recalls, mean_recalls).mean(axis=1)
    return np.stack([accuracy, balanced_accuracy], axis=1)
