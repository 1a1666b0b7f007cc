"""The score of a search's winner, corrected for having been chosen (BBC-CV, Tsamardinos et al. 2018)."""

from collections.abc import Sequence

import numpy as np

from analysis.arrays import Floats, Ints, Mask

DRAWS = 1000
DRAWS_PER_BLOCK = 100  # bounds the memory
TIE_DECIMALS = 9  # among trials whose scores agree this far, the first wins


def bootstrap_scores(correct: Floats, labels: Ints, people: Ints, balanced: bool, rng: np.random.Generator) -> Floats:
    """Choose the best trial on people drawn with replacement, and score it on the people who were left out.

    Parameters
    ----------
    correct : array of shape (trials, rows)
        Each row's share of correct held-out predictions, so that its repeats stay together.
    labels : array of shape (rows,)
        Each row's class.
    people : array of shape (rows,)
        Each row's person, numbered from 0.
    balanced : bool
        Whether the choice goes by balanced accuracy, or else by accuracy.
    rng : Generator
        The source of the draws.

    Returns
    -------
    array of shape (draws, 2)
        The accuracy and the balanced accuracy of each draw's winner. A draw that leaves no one out is dropped.

    Examples
    --------
    The best of 200 trials that all guess looks good, until it is scored on other people:

    >>> rng = np.random.default_rng(0)
    >>> correct = rng.integers(0, 2, (200, 50)).astype(float)
    >>> people = np.arange(50)
    >>> corrected = bootstrap_scores(correct, people % 2, people, balanced=False, rng=rng)
    >>> print(correct.mean(axis=1).max().round(1), corrected[:, 0].mean().round(1))
    0.7 0.5
    """
    n_people = people.max() + 1
    class_masks = [labels == label for label in np.unique(labels)]
    correct_by_class = [np.ascontiguousarray(correct[:, in_class].T) for in_class in class_masks]

    hits = []
    sizes = []
    for _ in range(DRAWS // DRAWS_PER_BLOCK):
        person_counts = rng.multinomial(n_people, np.full(n_people, 1 / n_people), DRAWS_PER_BLOCK)
        row_counts = person_counts[:, people].astype(float)
        # Both are (draws, trials), and the score but for a factor that all trials share.
        merits = _summed_recalls(row_counts, class_masks, correct_by_class) if balanced else row_counts @ correct.T
        winners = np.round(merits, TIE_DECIMALS).argmax(axis=1)

        is_left_out = row_counts == 0
        correct_left_out = correct[winners] * is_left_out
        hits.append(_sum_by_class(correct_left_out, class_masks))
        sizes.append(_sum_by_class(is_left_out, class_masks))
    return _accuracies(np.vstack(hits), np.vstack(sizes))


def _summed_recalls(row_counts: Floats, class_masks: Sequence[Mask], correct_by_class: Sequence[Floats]) -> Floats:
    """Return each trial's sum of recalls on each draw, as (draws, trials).

    `row_counts` (draws, rows) says how often each row was drawn. `correct_by_class` holds (class rows, trials).
    """
    recalls = []
    for in_class, correct in zip(class_masks, correct_by_class, strict=True):
        class_counts = row_counts[:, in_class]
        n_drawn = class_counts.sum(axis=1, keepdims=True)
        recalls.append(class_counts @ correct / n_drawn.clip(min=1))
    return np.asarray(sum(recalls))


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
