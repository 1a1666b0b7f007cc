"""The AUC of the site alone, and within sites."""

import numpy as np
import pytest
from sklearn.metrics import roc_auc_score

from analysis.clinical.sites import AtUnseenSites, auc_of_site_alone

SITES = np.repeat([0, 1, 2], [200, 60, 20])


def sample(seed):
    """The last site has one class, and each site shifts the scores."""
    rng = np.random.default_rng(seed)
    labels = (rng.random(len(SITES)) < np.array([0.2, 0.6, 1])[SITES]).astype(int)
    scores = rng.normal(size=len(SITES)) + labels + 3 * SITES
    return AtUnseenSites(labels, np.arange(len(SITES)), SITES, np.column_stack([-scores, scores]) / 2)


def test_the_auc_is_the_weighted_mean_of_scikit_learns_within_the_sites():
    found = sample(0)
    areas, weights = [], []
    for site in (0, 1):
        labels = found.labels[site == SITES]
        areas.append(roc_auc_score(labels, found.class_scores[site == SITES, 1]))
        weights.append(labels.sum() * (1 - labels.mean()))
        assert found.auc_at(site).value == pytest.approx(areas[-1])
    assert found.auc.value == pytest.approx(np.average(areas, weights=weights))
    assert found.auc.high < roc_auc_score(found.labels, found.class_scores[:, 1])
    assert np.isnan(found.auc_at(2).value)


def test_copies_of_a_persons_row_do_not_narrow_the_interval():
    found = sample(1)
    copied = AtUnseenSites(*(array.repeat(4, axis=0) for array in vars(found).values()))
    assert vars(copied.auc) == pytest.approx(vars(found.auc))


def test_a_site_for_each_person_predicts_nothing_about_a_new_one():
    people = np.arange(60)
    assert auc_of_site_alone(people % 2, people, people, fold_of=people[None] // 20).value == 0.5
