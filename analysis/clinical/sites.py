"""Sites or batches: whether they predict the class, and how a model does at one that it has not seen."""

from dataclasses import dataclass

import numpy as np
import scipy  # its parts load on first use

from analysis.arrays import Floats, Ints
from analysis.clinical import measures
from analysis.clinical.held_out import HeldOut, Measure
from analysis.clinical.probability_scores import RowScores, auc_of_rows
from analysis.performance.auc import CHANCE
from analysis.performance.score_intervals import ScoredRows


def auc_of_site_alone(labels: Ints, people: Ints, sites: Ints, fold_of: Ints) -> Measure:
    """Cross-validate a model that knows only how common each class is at a row's site.

    Parameters
    ----------
    labels, people, sites : arrays of shape (rows,)
        Each numbered from 0.
    fold_of : array of shape (repeats, rows)

    Returns
    -------
    Measure

    Examples
    --------
    >>> labels = np.arange(40) % 2
    >>> auc_of_site_alone(labels, np.arange(40), sites=labels, fold_of=np.arange(40)[None] // 10).value
    1.0
    """
    n_classes = int(labels.max()) + 1
    shares = np.empty((*fold_of.shape, n_classes))
    for repeat, folds in enumerate(fold_of):
        for fold in np.unique(folds):
            is_training = folds != fold
            counts = np.zeros((sites.max() + 1, n_classes))
            np.add.at(counts, (sites[is_training], labels[is_training]), 1)
            overall = counts.sum(axis=0) + 1
            counts += overall / overall.sum()  # one imagined row at each site, so that an unseen one has shares too
            shares[repeat, ~is_training] = (counts / counts.sum(axis=1, keepdims=True))[sites[~is_training]]
    return measures.area_under_roc(HeldOut(labels, people, np.log(shares), shares.argmax(axis=-1), fold_of))


@dataclass(frozen=True)
class AtUnseenSites:
    """What models said of the rows of sites that they did not learn from.

    Attributes
    ----------
    labels, people, sites : arrays of shape (rows,)
        Their numbers, which may have gaps.
    class_scores : array of shape (rows, classes)
    """

    labels: Ints
    people: Ints
    sites: Ints
    class_scores: Floats

    def auc_at(self, site: int) -> Measure:
        """NaN for a site of one class."""
        if len(np.unique(self.labels[self.sites == site])) < 2:
            return Measure(np.nan)
        return measures.area_under_roc(self._held_out(site))

    @property
    def auc(self) -> Measure:
        """The mean over the sites with several classes. Its interval is for these sites, and not for a further one.

        Rows are compared only within a site, so telling the sites apart earns nothing. A site weighs as much as its
        pairs of rows in different classes, divided by its rows.
        """
        mixed = [site for site in np.unique(self.sites) if len(np.unique(self.labels[self.sites == site])) > 1]
        if not mixed:
            return Measure(np.nan)
        is_scored = np.isin(self.sites, mixed)
        sites = self.sites[is_scored]
        labels = self.labels[is_scored]

        areas = []
        weights = []
        influences = np.empty(len(labels))
        for site in mixed:
            found = auc_of_rows(self._held_out(site))
            class_sizes = np.bincount(found.rows.labels)
            areas.append(found.score)
            weights.append(class_sizes.sum() - class_sizes @ class_sizes / class_sizes.sum())
            influences[sites == site] = weights[-1] * (found.values - found.score) * _row_weights(found.rows.labels)

        area = float(np.average(areas, weights=weights))
        _, people = np.unique(self.people[is_scored], return_inverse=True)
        rows = ScoredRows(labels, people, balanced=True, score_of_guessing=CHANCE)
        values = area + influences / sum(weights) / _row_weights(labels)
        interval = RowScores(area, values, rows).interval(folds=len(np.unique(self.sites)))
        return Measure(area, interval.low, interval.high)

    def _held_out(self, site: int) -> HeldOut:
        is_there = self.sites == site
        _, people = np.unique(self.people[is_there], return_inverse=True)
        scores = scipy.special.log_softmax(self.class_scores[None, is_there], axis=-1)
        one_fold = np.zeros((1, len(people)), np.int64)
        return HeldOut(self.labels[is_there], people, scores, scores.argmax(axis=-1), one_fold)


def _row_weights(labels: Ints) -> Floats:
    """Each row's weight in a mean over the classes' means."""
    class_sizes = np.bincount(labels)
    return np.asarray(1 / (class_sizes[labels] * np.count_nonzero(class_sizes)))
