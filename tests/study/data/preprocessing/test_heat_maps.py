"""What the heat maps of embeddings and of pixels add up to."""

import numpy as np
import pytest
from sklearn.decomposition import PCA

from analysis.images.map_checks import blurred
from study.data.encoder.embedded import MappedImages
from study.data.preprocessing import PixelPreprocessor
from study.data.preprocessing.embeddings import EmbeddingPreprocessor
from study.fitting.maps import margin_maps
from tests.helpers.problems import bars, fit
from trainables.core.protocols import TrainingData

LABELS = np.arange(60) % 3
TELLING_PATCH = (1, 2)


@pytest.fixture(scope="module")
def shown():
    """Patches of noise, but for one that tells the class."""
    patches = np.random.default_rng(0).normal(size=(60, 3, 3, 12)).astype(np.float32)
    patches[:, *TELLING_PATCH, :3] += 25 * np.eye(3)[LABELS]
    return MappedImages(None, patches)


@pytest.fixture(scope="module")
def preprocessor(shown):
    return EmbeddingPreprocessor.fit(shown.embeddings, 8)


def margins_by_hand(model, inputs, labels):
    """GMLVQ's d⁻ − d⁺."""
    distances = (((inputs[:, None] - model.decoded) @ model.learned.T) ** 2).sum(axis=2)
    is_own = model.prototype_labels == labels[:, None]
    return np.where(is_own, np.inf, distances).min(axis=1) - np.where(is_own, distances, np.inf).min(axis=1)


def test_the_inputs_are_principal_components_with_a_mean_variance_of_1(shown, preprocessor):
    expected = PCA(8).fit_transform(shown.embeddings)
    expected /= np.sqrt(expected.var(axis=0, ddof=1).mean())
    np.testing.assert_allclose(preprocessor.transform(shown), expected, atol=5e-3)


def test_there_are_no_more_components_than_the_training_images_span(shown):
    assert len(EmbeddingPreprocessor.fit(shown.embeddings[:5], 64).feature_of) == 4


def test_gmlvqs_margin_splits_exactly_over_the_patches(shown, preprocessor):
    inputs = preprocessor.transform(shown)
    model = fit(TrainingData(inputs, LABELS, 0), prototypes_per_class=2, max_steps=30).model
    maps = margin_maps(model, preprocessor, shown, LABELS)
    np.testing.assert_allclose(maps.sum(axis=(1, 2)), margins_by_hand(model, inputs, LABELS), rtol=1e-5)

    # Each patch adds a ninth of what an image of only such patches would get, against the same two prototypes.
    contrast = model.margin_contrast(inputs, LABELS)
    for row, column in np.ndindex(3, 3):
        alone = preprocessor.transform(MappedImages(None, shown.patches[:, row : row + 1, column : column + 1]))
        np.testing.assert_allclose(maps[:, row, column], model.contrast_values(alone, contrast) / 9, atol=1e-5)


@pytest.mark.parametrize("family", ["gmlvq", "lgmlvq", "panvae", "logistic"])
def test_the_peak_lies_on_the_patch_that_tells_the_class(shown, preprocessor, family):
    inputs = preprocessor.transform(shown)
    model = fit(TrainingData(inputs, LABELS, 0), family, max_steps=60, epochs=40).model
    maps = margin_maps(model, preprocessor, shown, LABELS)
    assert (maps.reshape(60, -1).argmax(axis=1) == np.ravel_multi_index(TELLING_PATCH, (3, 3))).all()
    margins = model.contrast_values(inputs, model.margin_contrast(inputs, LABELS))
    np.testing.assert_allclose(maps.sum(axis=(1, 2)), margins, rtol=1e-5)


@pytest.mark.parametrize(("family", "tolerance"), [("gmlvq", 1e-5), ("panvae", 0.05)])
def test_pixels_sum_to_what_the_details_add_to_the_margin(family, tolerance):
    images, labels = bars(20)
    preprocessor = PixelPreprocessor(images.shape[1:], 2)
    rows = preprocessor.transform(MappedImages(images))
    model = fit(TrainingData(rows, labels, 0), family, max_steps=20, epochs=5).model
    contrast = model.margin_contrast(rows[:], labels)
    blurs = preprocessor.transform(MappedImages(np.stack([blurred(image) for image in images])))
    added = model.contrast_values(rows[:], contrast) - model.contrast_values(blurs[:], contrast)
    maps = margin_maps(model, preprocessor, MappedImages(images), labels)
    np.testing.assert_allclose(maps.sum(axis=(1, 2)), added, atol=tolerance * np.abs(added).max())
