"""Prototypes as a picture: one line for each class, with the nearest real images beside them."""

import io
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw, ImageFont

from analysis.figures.style import ORANGE, short

# Sizes in pixels.
TILE_SIZE = 84  # the longer side of an image in a gallery
STRIP_TILE_SIZE = 2 * TILE_SIZE
GAP = 4
LINE_HEIGHT = 18  # of text, and also the room beside it
FONT_SIZE = 13
TEXT_MIDDLE = 8  # from the top of a line of text to the middle of its letters
HEADER_HEIGHT = 3 * LINE_HEIGHT  # a gallery's title, an empty line, and the headings
CROSS_WIDTH = 3

LONGEST_NAME = 60  # characters
LONGEST_CAPTION = 12  # under one tile


@dataclass(frozen=True)
class Tile:
    """One prototype in a gallery.

    Attributes
    ----------
    label : str
        The name of its class.
    decoded : array of shape (height, width, channels)
        The prototype as an image.
    nearest : array of shape (height, width, channels), or None
        The training image nearest to it.
    live : bool
        A prototype that is not live is crossed out.
    caption : str
        The text under it, of up to two lines.
    nearest_label : str
        The class of the nearest image, which need not be the prototype's.
    """

    label: str
    decoded: NDArray[np.uint8]
    nearest: NDArray[np.uint8] | None
    live: bool
    caption: str
    nearest_label: str = ""


def gallery(title: str, tiles: Sequence[Tile]) -> Image.Image:
    """Draw one line for each class: its name, its prototypes, and then their nearest training images, if given."""
    tiles_by_class: dict[str, list[Tile]] = {}
    for tile in tiles:
        tiles_by_class.setdefault(tile.label, []).append(tile)
    class_names = short(tiles_by_class, LONGEST_NAME)
    has_nearest = tiles[0].nearest is not None
    width, height = fitted_size(tiles[0].decoded, TILE_SIZE)
    font = ImageFont.load_default(FONT_SIZE)

    # From left to right: the names, a block of prototypes, and perhaps a block of nearest images.
    longest_name = max(font.getlength(name) for name in class_names)
    names_width = max(int(longest_name) + LINE_HEIGHT, TILE_SIZE)
    most_tiles = max(len(class_tiles) for class_tiles in tiles_by_class.values())
    heading_width = 2 * TILE_SIZE
    block_width = max(most_tiles * (TILE_SIZE + GAP), heading_width) + LINE_HEIGHT
    n_blocks = 2 if has_nearest else 1
    title_width = int(font.getlength(title)) + LINE_HEIGHT
    class_height = height + 2 * LINE_HEIGHT + GAP
    page_width = max(names_width + n_blocks * block_width, title_width)
    page_height = HEADER_HEIGHT + len(tiles_by_class) * class_height

    page = Image.new("RGB", (page_width, page_height), "white")
    draw = ImageDraw.Draw(page)

    def write(left: int, top: int, text: str) -> None:
        draw.text((left, top), text, "black", font)

    write(GAP, GAP, title)
    headings_top = HEADER_HEIGHT - LINE_HEIGHT
    write(names_width, headings_top, "Decoded prototypes")
    if has_nearest:
        write(names_width + block_width, headings_top, "Nearest images, with classes")

    for line, class_tiles in enumerate(tiles_by_class.values()):
        top = HEADER_HEIGHT + line * class_height
        bottom = top + height
        write(GAP, top + height // 2 - TEXT_MIDDLE, class_names[line])
        for position, tile in enumerate(class_tiles):
            left = names_width + position * (TILE_SIZE + GAP)
            right = left + width
            page.paste(resized(tile.decoded, width, height), (left, top))
            write(left, bottom, tile.caption)
            if not tile.live:
                draw.line((left, top, right, bottom), ORANGE, CROSS_WIDTH)
                draw.line((left, bottom, right, top), ORANGE, CROSS_WIDTH)
            elif tile.nearest is not None:
                page.paste(resized(tile.nearest, width, height), (left + block_width, top))
                write(left + block_width, bottom, short([tile.nearest_label], LONGEST_CAPTION)[0])
    return page


def strip(images: Sequence[NDArray[np.uint8]], captions: Sequence[str]) -> Image.Image:
    """Draw images (height, width, channels) side by side, each above its caption."""
    width, height = fitted_size(images[0], STRIP_TILE_SIZE)
    font = ImageFont.load_default(FONT_SIZE)
    captions = short(captions, LONGEST_NAME)
    longest_caption = max(font.getlength(caption) for caption in captions)
    column_width = max(width, int(longest_caption)) + LINE_HEIGHT
    captions_top = LINE_HEIGHT + height + GAP

    page = Image.new("RGB", (LINE_HEIGHT + len(images) * column_width, captions_top + LINE_HEIGHT), "white")
    draw = ImageDraw.Draw(page)
    for position, (image, caption) in enumerate(zip(images, captions, strict=True)):
        left = LINE_HEIGHT + position * column_width
        page.paste(resized(image, width, height), (left, LINE_HEIGHT))
        draw.text((left, captions_top), caption, "black", font)
    return page


def as_png(page: Image.Image) -> bytes:
    """Return the picture as the content of a PNG file."""
    with io.BytesIO() as file:
        page.save(file, "PNG")
        return file.getvalue()


def fitted_size(image: NDArray[np.uint8], size: int) -> tuple[int, int]:
    """Return the width and height at which the image's longer side has that size."""
    height, width = image.shape[:2]
    longer_side = max(height, width)
    return max(1, size * width // longer_side), max(1, size * height // longer_side)


def resized(image: NDArray[np.uint8], width: int, height: int) -> Image.Image:
    """Return the image at that size. Any number of channels but three shows as their mean."""
    _, source_width, n_channels = image.shape
    if n_channels != 3:
        image = image.mean(axis=2).round().astype(np.uint8)
    # An enlarged image keeps its pixels sharp.
    resampling = Image.Resampling.NEAREST if width > source_width else None
    return Image.fromarray(image).resize((width, height), resampling)
