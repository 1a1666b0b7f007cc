"""The latent map."""

import numpy as np
import pytest
from scipy.spatial.distance import cdist

from study.reporting.panels import latent
from tests.helpers.studies import patients


def test_the_map_shows_the_training_rows_of_the_first_fold_with_their_classes(view):
    rows = latent.latent_map(view, 0).table.dropna(subset="row")
    training = np.flatnonzero(view.folder.folds("search")[0] != 0)
    assert rows["row"].tolist() == training.tolist()
    assert rows["label"].tolist() == patients()["diagnosis"][training].tolist()


def test_the_map_shows_each_live_prototype_with_its_class(view):
    prototypes = latent.latent_map(view, 0).table.dropna(subset="prototype")
    assert prototypes[["prototype", "label"]].to_numpy().tolist() == [[0, "ill"], [1, "well"]]


@pytest.mark.parametrize("method", [latent.PCA, pytest.param(latent.UMAP, marks=pytest.mark.slow)])
def test_the_plane_keeps_the_classes_apart(view, method):
    if method == latent.UMAP:
        pytest.importorskip("umap")
    table = latent.latent_map(view, 0, method).table
    distances = cdist(table[["x", "y"]], table[["x", "y"]])
    np.fill_diagonal(distances, np.inf)
    labels = table["label"].to_numpy()
    assert (labels == labels[distances.argmin(axis=1)]).mean() > 0.8
