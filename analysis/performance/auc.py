"""The area under the ROC curve (AUC), split into a value for each row so that people can be resampled."""

import numpy as np

from analysis.arrays import Floats, Ints, Mask

CHANCE = 0.5


def auc(labels: Ints, class_scores: Floats) -> float:
    """Compute the chance that a row of a class gets a higher score for it than a row of another class.

    With more than two classes it is the mean over the classes, each against all the others.

    Parameters
    ----------
    labels : array of shape (rows,)
        Each row's class number.
    class_scores : array of shape (rows, classes)
        Probabilities, or their logarithms.

    Returns
    -------
    float
        NaN if the rows have fewer than two classes.

    Examples
    --------
    >>> risk = np.array([0.1, 0.4, 0.35, 0.8])
    >>> auc(np.array([0, 0, 1, 1]), np.column_stack([1 - risk, risk]))
    0.75
    """
    area, _ = auc_by_row(labels, class_scores[None], np.zeros((1, len(labels)), np.int64))
    return area


def auc_by_row(labels: Ints, class_scores: Floats, fold_of: Ints) -> tuple[float, Floats]:
    """Compute the AUC of a cross-validation, and what each row adds to it.

    Rows are compared only within a fold, since the scores of different models are on different scales.

    Parameters
    ----------
    labels : array of shape (rows,)
    class_scores : array of shape (rounds, rows, classes)
        Held-out probabilities, or their logarithms. A round is one repeat with one seed.
    fold_of : array of shape (rounds, rows)
        The fold that held each row out.

    Returns
    -------
    area : float
        The mean over the folds that have rows on both sides, and then over the classes.
    row_values : array of shape (rows,)
        They stand to the AUC as the rows' shares of correct predictions do to balanced accuracy: their mean over
        the classes' means is the AUC, and resampling them gives the error of DeLong et al. (1988).
    """
    areas = []
    influences = []
    for label in np.unique(labels):
        area, influence = _against_the_rest(labels == label, class_scores[:, :, label], fold_of)
        if not np.isnan(area):
            areas.append(area)
            influences.append(influence)
    if not areas:
        return np.nan, np.full(len(labels), np.nan)

    mean_area = float(np.mean(areas))
    class_sizes = np.bincount(labels)
    weight_in_balanced_mean = 1 / (class_sizes[labels] * np.count_nonzero(class_sizes))
    return mean_area, mean_area + np.mean(influences, axis=0) / weight_in_balanced_mean


def _against_the_rest(in_class: Mask, scores: Floats, fold_of: Ints) -> tuple[float, Floats]:
    """One class's AUC, and how much each row moves it."""
    areas = []
    placement_sums = np.zeros(len(in_class))
    n_placements = np.zeros(len(in_class))
    for scores_of_round, folds_of_round in zip(scores, fold_of, strict=True):
        for fold in np.unique(folds_of_round):
            rows = np.flatnonzero(folds_of_round == fold)
            if in_class[rows].any() and not in_class[rows].all():
                placements = _placements(in_class[rows], scores_of_round[rows])
                areas.append(placements.mean())
                placement_sums[rows] += placements
                n_placements[rows] += 1

    influence = np.zeros(len(in_class))
    if not areas:
        return np.nan, influence
    for side in (in_class, ~in_class):
        placed = side & (n_placements > 0)
        mean_placements = placement_sums[placed] / n_placements[placed]
        influence[placed] = (mean_placements - mean_placements.mean()) / placed.sum()
    return float(np.mean(areas)), influence


def _placements(in_class: Mask, scores: Floats) -> Floats:
    """For each row, the share of the other side's rows against which it is ranked rightly. A tie counts half."""
    members = scores[in_class]
    others = scores[~in_class]
    placements = np.empty(len(scores))
    placements[in_class] = _share_below(members, others)
    placements[~in_class] = 1 - _share_below(others, members)
    return placements


def _share_below(scores: Floats, others: Floats) -> Floats:
    in_order = np.sort(others)
    n_below = (in_order.searchsorted(scores, "left") + in_order.searchsorted(scores, "right")) / 2
    return np.asarray(n_below / len(others))
