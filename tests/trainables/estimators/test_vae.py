import pickle

import numpy as np
import pytest
from sklearn.utils.estimator_checks import parametrize_with_checks

from tests.helpers.problems import bars, wine
from trainables import PanVAE, ProtoVAE


@pytest.fixture(scope="module")
def on_images():
    """A PanVAE that was fitted on images without an axis of channels, and has been pickled."""
    images, labels = bars()
    model = PanVAE(2, epochs=30, random_state=0).fit(images[..., 0], np.array(["left", "right"])[labels])
    return pickle.loads(pickle.dumps(model))


def test_it_classifies_new_images(on_images):
    images, labels = bars(seed=1)
    assert on_images.score(images[..., 0], on_images.classes_[labels]) == 1


def test_its_prototypes_are_images_of_their_classes(on_images):
    assert (on_images.prototypes_.dtype, on_images.prototypes_.shape[1:]) == (np.uint8, (8, 8))
    assert on_images.predict(on_images.prototypes_).tolist() == on_images.prototype_labels_.tolist()


def test_decoding_the_latent_prototypes_gives_their_images(on_images):
    latent = on_images._model.prototypes[on_images._model.kept]
    decoded = on_images.inverse_transform(latent)
    assert decoded.dtype == np.uint8
    np.testing.assert_allclose(decoded.astype(int), on_images.prototypes_, atol=1)


def test_an_image_is_decoded_with_the_bar_of_its_class(on_images):
    images = bars(seed=1)[0][..., 0]
    decoded = on_images.inverse_transform(on_images.transform(images))
    np.testing.assert_array_equal(decoded > 120, images > 120)


def test_latent_points_of_another_size_are_refused(on_images):
    with pytest.raises(ValueError, match="has 64 dimensions; got 3"):
        on_images.inverse_transform(np.zeros((1, 3)))


def test_the_callback_sees_every_epoch_and_changes_nothing():
    images, labels = bars(20, (8, 12, 3))
    scores = {}

    def record(classifier, losses):
        scores[losses["epoch"]] = classifier.score(images, labels)

    watched = PanVAE(2, epochs=3, latent="sample", random_state=0).fit(images, labels, callback=record)
    alone = PanVAE(2, epochs=3, latent="sample", random_state=0).fit(images, labels)
    assert list(scores) == [1, 2, 3]
    assert scores[3] == alone.score(images, labels)
    np.testing.assert_array_equal(watched.transform(images), alone.transform(images))


def test_images_of_another_size_are_refused(on_images):
    images, _ = bars(shape=(8, 12, 1))
    with pytest.raises(ValueError, match=r"\(8, 8, 1\); got \(8, 12, 1\)"):
        on_images.predict(images)


@pytest.mark.parametrize("images", [bars()[0] / 255, np.moveaxis(bars()[0], 3, 1)], ids=["floats", "channels first"])
def test_images_in_another_form_are_refused(images):
    with pytest.raises(ValueError, match=r"must be uint8, of the shape \(images, height"):
        PanVAE().fit(images, bars()[1])


def test_more_prototypes_than_dimensions_are_refused():
    with pytest.raises(ValueError, match="20 prototypes a class span no volume in 16 dimensions"):
        ProtoVAE(20).fit(wine().rows, wine().labels)


@pytest.mark.slow
@parametrize_with_checks([PanVAE(2, epochs=15, learning_rate=0.03)])
def test_scikit_learn_checks(estimator, check):
    check(estimator)
