"""How far equally good models disagree on single rows (Marx, Calmon and Ustun 2020)."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from analysis.arrays import Classes, Floats, Ints


@dataclass(frozen=True)
class Multiplicity:
    """`curve` has a row for each ε at which a trial joins. `onset` (rows,) is the ε from which a row is disputed."""

    curve: pd.DataFrame  # epsilon, trials, ambiguity, discrepancy, rows
    onset: Floats


def multiplicity(predicted: Classes, reference: int, behind: Floats, folds: Ints) -> Multiplicity:
    """Compare each held-out prediction with that of the reference trial's first seed on the same split.

    `predicted` is (trials, repeats, seeds, rows), `behind` (trials,) how far each score lies under the best, and
    `folds` (repeats, rows). The reference belongs to the set at every ε.
    """
    behind = np.where(np.arange(len(behind)) == reference, 0, behind)
    _, repeats, seeds, rows = predicted.shape
    count = int(folds.max()) + 1
    fit_of = (np.arange(repeats * seeds).reshape(repeats, seeds, 1) * count + folds[:, None]).ravel()
    disputed, worst, onset = np.zeros((repeats, rows), bool), np.zeros((repeats, count)), np.full(rows, np.inf)
    steps = {}
    for joined, trial in enumerate(behind.argsort(kind="stable"), 1):
        differs = predicted[trial] != predicted[reference, :, :1]
        disputed |= differs.any(axis=1)
        by_fit = np.bincount(fit_of, differs.ravel(), repeats * seeds * count).reshape(repeats, seeds, count)
        worst = np.maximum(worst, by_fit.max(axis=1))
        onset[disputed.any(axis=0) & np.isinf(onset)] = behind[trial]
        figures = (disputed.mean(), worst.sum() / disputed.size, int(np.isfinite(onset).sum()))
        steps[behind[trial]] = (behind[trial], joined, *figures)
    columns = ["epsilon", "trials", "ambiguity", "discrepancy", "rows"]
    return Multiplicity(pd.DataFrame(steps.values(), columns=columns), onset)


def votes(predicted: Classes, classes: int) -> Floats:
    """(rows, classes): the share of the predictions (..., rows) that go to each class."""
    flat = predicted.reshape(-1, predicted.shape[-1])
    return np.stack([(flat == label).mean(axis=0) for label in range(classes)], axis=1)
