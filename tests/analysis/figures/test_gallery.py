import numpy as np
from PIL import ImageColor

from analysis.figures.gallery import Tile, gallery
from analysis.figures.style import ORANGE

RED = (255, 0, 0)
GREEN = (0, 255, 0)
CROSS = ImageColor.getrgb(ORANGE)


def colours_in_gallery(live):
    """Of a red prototype whose nearest image is green."""
    decoded = np.full((4, 4, 3), RED, np.uint8)
    nearest = np.full((4, 4, 3), GREEN, np.uint8)
    page = gallery("title", [Tile("class", decoded, nearest, live, "caption")])
    return {colour for _, colour in page.getcolors(page.width * page.height)}


def test_a_live_prototype_has_its_nearest_image_beside_it():
    assert colours_in_gallery(live=True) & {RED, GREEN, CROSS} == {RED, GREEN}


def test_a_prototype_that_is_not_live_is_crossed_out_and_stands_alone():
    assert colours_in_gallery(live=False) & {RED, GREEN, CROSS} == {RED, CROSS}
