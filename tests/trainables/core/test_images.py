import numpy as np

from trainables.core.images import Pixels, as_images


def test_reduced_images_are_block_means():
    store = np.arange(2 * 5 * 4, dtype=np.uint8).reshape(2, 5, 4, 1)
    expected = np.array([2.5, 4.5, 10.5, 12.5, 16.5, 18.5]) + 20
    np.testing.assert_allclose(Pixels(store, np.array([1])).within(3)[:], [expected / 127.5 - 1])


def test_every_brightness_survives_the_way_to_rows_and_back():
    store = np.arange(256, dtype=np.uint8).reshape(2, 8, 8, 2)
    np.testing.assert_array_equal(as_images(Pixels.from_images(store)[:], (8, 8, 2)), store)
