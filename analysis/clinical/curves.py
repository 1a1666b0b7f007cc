"""The curves of a clinical results section, as tables. Each pools the held-out probabilities of all rounds."""

import numpy as np
import pandas as pd

from analysis.arrays import Floats, Mask
from analysis.clinical.held_out import HeldOut
from analysis.clinical.measures import net_benefit
from analysis.intervals import wilson

MAX_POINTS = 500
MAX_BINS = 10
PEOPLE_A_BIN = 20
MIN_BINS = 3
ROUNDING = 1e-9
THRESHOLDS = tuple((np.arange(1, 46) / 50).tolist())  # from 0.02 to 0.9


def roc_curve(held_out: HeldOut, label: int) -> pd.DataFrame:
    """One class against the rest: `threshold`, `false_positive_rate` and `sensitivity`."""
    from sklearn import metrics  # slow to import

    in_class, probabilities, _ = _pooled(held_out, label)
    false_positive_rate, sensitivity, thresholds = metrics.roc_curve(in_class, probabilities)
    points = {"threshold": thresholds.clip(max=1), "false_positive_rate": false_positive_rate}
    return _thinned(pd.DataFrame({**points, "sensitivity": sensitivity}))


def precision_recall_curve(held_out: HeldOut, label: int) -> pd.DataFrame:
    """One class against the rest: `threshold`, `sensitivity` and `precision`, which is the predictive value."""
    from sklearn import metrics

    in_class, probabilities, weights = _pooled(held_out, label)
    precision, sensitivity, thresholds = metrics.precision_recall_curve(in_class, probabilities, sample_weight=weights)
    # scikit-learn's last point has no threshold, and is no measurement.
    return _thinned(
        pd.DataFrame({"threshold": thresholds, "sensitivity": sensitivity[:-1], "precision": precision[:-1]})
    )


def calibration_curve(held_out: HeldOut, label: int) -> pd.DataFrame:
    """For bins of equally many rows: the mean `probability` of the class, and the share that is `observed` to have it.

    A bin holds the probabilities `above` one limit and `up_to` the next. `low` and `high` are Wilson's interval, for
    the number of equally weighted `people` that the bin is worth.
    """
    in_class, probabilities, weights = _pooled(held_out, label)
    n_people = int(held_out.people.max()) + 1
    n_bins = int(np.clip(n_people // PEOPLE_A_BIN, MIN_BINS, MAX_BINS))
    inner_edges = np.quantile(probabilities, np.linspace(0, 1, n_bins + 1)[1:-1])
    bin_of = np.searchsorted(inner_edges, probabilities)
    edges = np.concatenate([[0], inner_edges, [1]])
    n_rounds = len(held_out.fold_of)
    person_of = np.tile(held_out.people, n_rounds)

    bins = []
    for number in np.unique(bin_of):
        in_bin = bin_of == number
        weight_by_person = np.bincount(person_of[in_bin], weights=weights[in_bin])
        n_effective = weight_by_person.sum() ** 2 / np.square(weight_by_person).sum()  # Kish's
        bins.append(
            {
                "above": edges[number],
                "up_to": edges[number + 1],
                "probability": np.average(probabilities[in_bin], weights=weights[in_bin]),
                "observed": np.average(in_class[in_bin], weights=weights[in_bin]),
                "people": n_effective,
            }
        )
    table = pd.DataFrame(bins)
    low, high = wilson(table["observed"].to_numpy(), table["people"].to_numpy() / held_out.variance_factor)
    return table.assign(low=low, high=high)


def decision_curve(held_out: HeldOut, positive: int) -> pd.DataFrame:
    """By `threshold`: the model's `net_benefit` with its `low` and `high`, and that of `treating_all`."""
    prevalence = held_out.class_shares[positive][0]
    points = []
    for threshold in THRESHOLDS:
        benefit = net_benefit(held_out, positive, threshold)
        treating_all = prevalence - (1 - prevalence) * threshold / (1 - threshold)
        points.append((threshold, benefit.value, benefit.low, benefit.high, treating_all))
    return pd.DataFrame(points, columns=["threshold", "net_benefit", "low", "high", "treating_all"])


def useful_thresholds(decisions: pd.DataFrame) -> tuple[float, float] | None:
    """The ends of the longest run of a decision curve that lies above both treating all and treating none."""
    is_useful = decisions["net_benefit"] > decisions["treating_all"].clip(lower=0) + ROUNDING
    if not is_useful.any():
        return None
    run_of = (~is_useful).cumsum()[is_useful]
    longest = decisions.loc[run_of.index[run_of == run_of.mode().iloc[0]], "threshold"]
    return float(longest.min()), float(longest.max())


def _pooled(held_out: HeldOut, label: int) -> tuple[Mask, Floats, Floats]:
    """For the rows of one round after another: whether each has the class, its probability of it, and its weight."""
    n_rounds = len(held_out.fold_of)
    in_class = np.tile(held_out.labels == label, n_rounds)
    return in_class, held_out.probabilities[:, :, label].ravel(), np.tile(held_out.row_weights, n_rounds)


def _thinned(points: pd.DataFrame) -> pd.DataFrame:
    kept = np.unique(np.linspace(0, len(points) - 1, MAX_POINTS).round().astype(int))
    return points.iloc[kept].reset_index(drop=True)
