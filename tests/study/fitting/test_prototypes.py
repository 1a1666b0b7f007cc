"""What is recorded of prototypes and epochs, against the stored models of PanVAE on images."""

import numpy as np
import pytest
from scipy.stats import entropy

import study
from study.storage.folder import StudyFolder
from study.storage.keys import Batch
from trainables.core.images import Pixels
from trainables.registry import FAMILIES

pytestmark = pytest.mark.slow

FIRST_FIT = "purpose == 'search' and trial == 0 and fold == 0"


@pytest.fixture(scope="module")
def folder(pictured):
    return StudyFolder(pictured[0])


@pytest.fixture(scope="module")
def results(folder):
    return study.load(folder.path)


@pytest.fixture(scope="module")
def models(folder):
    """Of the first trial's two folds."""
    params = folder.trials()[0].params
    return [FAMILIES["panvae"].restore(fit.arrays, params) for fit in folder.stored_fits(Batch("search", 0)).values()]


@pytest.fixture(scope="module")
def distances(folder, models):
    """For each model: (rows of the study, prototypes)."""
    rows = Pixels.from_images(folder.data.images)[:36]
    return [np.linalg.norm(model.embed(rows)[:, None] - model.prototypes, axis=2) for model in models]


@pytest.fixture(scope="module")
def winners(models, distances):
    """For each model: each row's nearest prototype that is not pruned."""
    pairs = zip(models, distances, strict=True)
    return [np.where(model.kept, of_model, np.inf).argmin(axis=1) for model, of_model in pairs]


@pytest.fixture(scope="module")
def is_training(folder):
    """Of the first fit."""
    return folder.folds("search")[0] != 0


@pytest.fixture(scope="module")
def table(results, models):
    """The prototypes that the first fit kept."""
    kept = results.prototypes.query(f"{FIRST_FIT} and not pruned")
    assert kept["prototype"].tolist() == np.flatnonzero(models[0].kept).tolist()
    return kept


def test_a_prototype_counts_the_training_rows_that_it_wins(table, winners, is_training):
    assert table["rows"].tolist() == [np.sum(winners[0][is_training] == number) for number in table["prototype"]]


def test_a_prototype_names_its_nearest_training_row(table, distances, is_training):
    nearest = np.where(is_training[:, None], distances[0], np.inf).argmin(axis=0)[table["prototype"]]
    assert table["nearest_id"].tolist() == [f"scans/{number:02d}.png" for number in nearest]


def test_a_prototype_recurs_if_one_of_the_other_fold_wins_mostly_the_same_rows(table, models, winners):
    for row in table.itertuples():
        won = winners[0] == row.prototype
        of_class = np.flatnonzero(models[1].prototype_labels == ["left", "right"].index(row.label))
        rivals = [winners[1] == number for number in of_class]
        overlap = max((won & rival).sum() / (won | rival).sum() for rival in rivals)
        assert row.overlap == overlap
        assert row.recurrence == (overlap > 0.5)


def test_the_summary_has_the_recurrence_of_the_confirmation(results):
    confirmed = results.prototypes.query("purpose == 'confirm'")
    assert results.summary["prototypes"]["recurrence"] == pytest.approx(confirmed["recurrence"].mean())


def test_group_entropy_is_that_of_the_sites_of_the_nearest_held_out_rows(results, table, distances, is_training):
    nearest = np.where(is_training[:, None], np.inf, distances[0]).argmin(axis=0)[table["prototype"]]
    sites = nearest % 3
    assert results.fits.query(FIRST_FIT)["group_entropy"].item() == pytest.approx(entropy(np.bincount(sites)))


@pytest.mark.parametrize("name", ["accuracy", "davies_bouldin", "loss"])
def test_a_learning_curve_ends_at_the_figure_of_its_fit(results, name):
    last = results.epochs.query(FIRST_FIT).iloc[-1]
    assert last["epoch"] == 12
    assert last[name] == pytest.approx(results.fits.query(FIRST_FIT)[name].item(), rel=1e-4)


def test_the_refit_draws_no_curve_of_the_test_rows(results):
    accuracies = results.epochs.query("purpose == 'refit'")["accuracy"]
    assert len(accuracies) > 0
    assert accuracies.isna().all()
