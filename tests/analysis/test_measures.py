"""The measures behind the verdicts, against their definitions and known answers."""

import itertools

import numpy as np
import pandas as pd
import pytest
from scipy.stats import f_oneway, spearmanr, ttest_1samp
from scipy.stats.contingency import association as cramer

from analysis.explanations import profiles, stability, verdicts
from analysis.explanations import variance_sources as variation
from analysis.explanations.correlated_features import association, clusters
from analysis.explanations.permutation import permutation_importance, replacing
from analysis.performance.multiplicity import multiplicity
from analysis.performance.selection_bias import bootstrap_scores


def rng(seed=0):
    return np.random.default_rng(seed)


def test_permutation_importance_of_a_known_loss():
    rows = rng().normal(size=(4000, 3))
    target, sets = rows @ [2, 1, 0], [np.array(own) for own in ([0], [0, 1], [2])]
    rises = permutation_importance(replacing(lambda x: (x @ [2, 1, 0] - target) ** 2, rows, sets), 4000, rows, 5, rng())
    assert rises.by_repeat.mean(axis=1) == pytest.approx([2 * 4, 2 * 5, 0], rel=0.05)
    by_person = rises.by_row[0].reshape(4, -1).mean(axis=1)
    expected = ttest_1samp(by_person, 0, alternative="greater").pvalue
    assert rises.p_values(np.arange(4).repeat(1000))[[0, 2]] == pytest.approx([expected, 0.5])
    assert np.isnan(rises.p_values(np.arange(2).repeat(2000))).all()


def test_association_is_spearman_cramer_and_the_correlation_ratio():
    x, kind = rng().normal(size=200), rng(1).choice(list("abc"), 200)
    other = np.where(rng(2).random(200) < 0.5, kind, rng(3).choice(list("abcd"), 200))
    frame = pd.DataFrame({"x": x, "y": rng(4).normal(size=200) - x + (kind == "a"), "kind": kind, "other": other})
    found = association(frame.assign(constant=1.0, empty=np.nan, one="a"))
    assert found[0, 1] == pytest.approx(-spearmanr(frame["x"], frame["y"]).statistic)
    assert found[2, 3] == pytest.approx(cramer(pd.crosstab(kind, other).to_numpy()))
    f = f_oneway(*(own for _, own in frame["y"].rank().groupby(kind))).statistic
    assert found[1, 2] ** 2 == pytest.approx(2 * f / (2 * f + 197))
    assert not found[4:].any()


def test_a_cluster_needs_every_pair_to_be_correlated():
    a, b, c = rng().normal(size=(3, 500))
    frame = pd.DataFrame({"a": a, "between": a + 0.6 * b, "far": a + 1.7 * b, "c": c, "copy": -np.exp(c)})
    found = [own.tolist() for own in clusters(frame, 0.8)]
    assert found in ([[0, 1], [3, 4]], [[1, 2], [3, 4]])
    assert [own.tolist() for own in clusters(frame, 1)] == [[3, 4]]
    assert clusters(frame[["a"]], 0.8) == []


def test_importance_needs_both_size_and_significance():
    pfi, p_values = np.array([[1, 0.5, 0.05, -1, 20]]), np.array([[0.01, 0.2, 0.01, 0.01, 0.01]])
    assert verdicts.important(pfi, p_values, 4).tolist() == [[True, False, False, False, True]]
    found = verdicts.verdicts(np.array([27 / 30, 0.89, 0.11, 3 / 30]))
    assert found == [verdicts.ALWAYS, verdicts.SOMETIMES, verdicts.SOMETIMES, verdicts.NEVER]


def test_orderings_and_top_shares_of_known_profiles():
    profiles = np.array([[1.0, 3, 2]] * 6 + [[2, 3, 1]] * 3 + [[3, 1, 1], [0, 0, 0]])
    assert verdicts.top_share(profiles, 1) == pytest.approx([0.1, 0.9, 0])
    found = {tuple(row) for row in verdicts.orderings(profiles).itertuples(index=False)}
    assert found == {(1, 0, 0.9, True), (1, 2, 0.9, True), (2, 0, 0.6, False)}
    assert verdicts.orderings(np.zeros((2, 3))).empty


def test_nogueiras_index_equals_its_definition():
    profiles = rng().random((6, 10)) + np.linspace(0, 1, 10)
    chosen = profiles >= np.sort(profiles, axis=1)[:, [-3]]
    expected = 1 - chosen.var(axis=0, ddof=1).mean() / (0.3 * 0.7)
    measured = stability.between_folds(stability.nogueira(profiles, 3), np.outer(range(6), [0, 1, 0]))
    assert measured.mean == pytest.approx(expected)
    assert np.isnan(stability.nogueira(np.array([[1.0, 1, 1], [3, 2, 1]]), 1)[0, 1])


def test_ccm_cosine_sees_the_matrix_not_its_factor():
    a, b = rng().normal(size=(3, 5)), rng(1).normal(size=(2, 5))
    turned = np.linalg.qr(rng(2).normal(size=(3, 3)))[0] @ a
    first, second = (a.T @ a).ravel(), (b.T @ b).ravel()
    expected = first @ second / np.linalg.norm(first) / np.linalg.norm(second)
    assert stability.ccm_cosine([a, turned, b])[0] == pytest.approx([1, 1, expected])
    assert stability.tied_share(np.array([[0, 0, 0, 1.0], [0, 0, 2, 1], [0, 0, 0, 0]])) == 0.75


@pytest.mark.parametrize("sizes", [(3, 2, 1.5, 1), (2, 0, 0, 1), (0, 2, 3, 0)])
def test_planted_variances_are_recovered(sizes):
    split, seed, settings, sampling = sizes
    noise, features = rng().normal, 4000
    splits = noise(0, split, (15, features))
    drawn, redrawn = noise(0, sampling, (2, 15, features))
    by_split, retrained = splits + noise(0, seed, splits.shape) + drawn, splits + noise(0, seed, splits.shape)
    reseeded, resampled = (retrained + drawn)[:5], (retrained + redrawn)[:5]
    by_trial = splits + noise(0, settings, (4, 1, features)) + noise(0, np.hypot(seed, sampling), (4, 15, features))
    found = variation.variances(by_split, reseeded, resampled, by_trial)
    assert np.array(list(vars(found).values())) / features == pytest.approx(np.square(sizes), rel=0.05, abs=0.12)
    assert np.isnan(variation.variances(by_split, reseeded, resampled, by_trial[:1]).settings)


@pytest.mark.parametrize("seed", range(5))
def test_multiplicity_equals_brute_force(seed):
    predicted = (rng(seed).random((5, 2, 2, 30)) < 0.1).astype(np.int8)
    behind, folds = np.array([0.02, 0, 0.05, 0.02, 0.1]), rng(seed).integers(0, 3, (2, 30))
    found = multiplicity(predicted, 2, behind, folds)
    assert found.curve["epsilon"].tolist() == [0, 0.02, 0.1]
    for point in found.curve.itertuples():
        close, disputed, worst = [t for t in range(5) if behind[t] <= point.epsilon or t == 2], set(), 0
        for repeat, fold in itertools.product(range(2), range(3)):
            rows = np.flatnonzero(folds[repeat] == fold)
            differing = [
                {(repeat, row) for row in rows if predicted[trial, repeat, own, row] != predicted[2, repeat, 0, row]}
                for trial, own in itertools.product(close, range(2))
            ]
            disputed, worst = disputed.union(*differing), worst + max(map(len, differing))
        assert (point.trials, point.ambiguity, point.discrepancy) == (len(close), len(disputed) / 60, worst / 60)
        assert set(np.flatnonzero(found.onset <= point.epsilon)) == {row for _, row in disputed}


@pytest.mark.parametrize("balanced", [False, True])
@pytest.mark.parametrize("rows_each", [1, 4])
def test_the_correction_removes_the_luck_of_the_best_guesser(balanced, rows_each):
    people = np.arange(80).repeat(rows_each)
    guesses = (rng().random((40, 30, 80)) < 0.5)[..., people].astype(float)
    corrected = [bootstrap_scores(own, people % 2, people, balanced, rng()).mean(axis=0) for own in guesses]
    assert guesses.mean(axis=2).max(axis=1).mean() > 0.6
    assert np.mean(corrected, axis=0) == pytest.approx([0.5, 0.5], abs=0.02)


def test_the_correction_keeps_a_clear_winner_and_follows_the_score():
    labels = (np.arange(400) < 40).astype(int)
    majority, even = labels == 0, np.arange(400) % 5 > 0
    correct, people = np.array([majority, even], float), np.arange(400)
    assert bootstrap_scores(correct, labels, people, False, rng()).mean(axis=0) == pytest.approx([0.9, 0.5], abs=0.005)
    assert bootstrap_scores(correct, labels, people, True, rng()).mean(axis=0) == pytest.approx([0.8, 0.8], abs=0.01)


def test_blocks_of_a_wide_table_give_the_whole_matrix(monkeypatch):
    omega, feature_of = rng().normal(size=(3, 9)), np.array([0, 1, 1, 2, 3, 3, 3, 4, 5])
    x = rng().normal(size=(50, 3))
    frame = pd.DataFrame(x[:, [0, 1, 0, 2, 1]] + rng(1).normal(size=(50, 5)) / 9)
    frame.insert(2, "kind", rng().choice(list("abc"), 50))
    whole = association(frame), np.abs(profiles.ccm(omega, feature_of)).sum(axis=1)
    for module in ("profiles", "clusters"):
        monkeypatch.setattr(f"analysis.{module}.BLOCK_CELLS", 20)
    np.testing.assert_allclose(association(frame), whole[0])
    np.testing.assert_allclose(profiles.cip(omega, feature_of), whole[1])
    np.testing.assert_allclose(profiles.cip(omega, np.arange(9)), np.abs(omega.T @ omega).sum(axis=1))
    assert [own.tolist() for own in clusters(frame, 0.8)] == [[0, 3], [1, 5]]
