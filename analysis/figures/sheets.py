"""Sheets of captioned images, and heat maps laid over an image."""

import math
import textwrap
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageColor, ImageDraw, ImageFont

from analysis.arrays import Floats
from analysis.figures.gallery import FONT_SIZE, GAP, LINE_HEIGHT, fitted_size, resized
from analysis.figures.style import BLUE, ORANGE, short

TILE_SIZE = 150  # pixels, of an image's longer side
PAGE_WIDTH = 1290  # two groups of four images
CHARACTER_WIDTH = 7  # on average
MAX_OPACITY = 0.8
MAX_PATCHES = 32  # a side; a coarser map than this is smoothed, and a finer one shows its pixels
COLOURS_IN_WORDS = "Orange speaks for, and blue against; each map has a scale of its own."


@dataclass(frozen=True)
class Group:
    """Images (height, width, channels) that stand side by side under a `heading`, each above its caption."""

    heading: str
    images: Sequence[NDArray[np.uint8]]
    captions: Sequence[str]


def with_heat(image: NDArray[np.uint8], heat: Floats, size: int | None = None) -> NDArray[np.uint8]:
    """Lay a map over a pale grey copy of the image, whose longer side gets that `size`. Its centre of colour is 0."""
    width, height = fitted_size(image, size or max(*image.shape[:2], TILE_SIZE))
    grey = np.asarray(resized(image, width, height).convert("L"), float)[..., None]
    is_of_pixels = heat.shape == image.shape[:2] or max(heat.shape) > MAX_PATCHES
    # A few pixels can be far hotter than all others, and would leave the rest of the map blank.
    strongest = np.quantile(np.abs(heat), 0.99 if is_of_pixels else 1) or np.abs(heat).max() or 1
    resampling = Image.Resampling.NEAREST if is_of_pixels else Image.Resampling.BILINEAR
    stretched = Image.fromarray((heat / strongest).astype(np.float32)).resize((width, height), resampling)
    strength = np.asarray(stretched).clip(-1, 1)[..., None]

    colours = np.where(strength > 0, ImageColor.getrgb(ORANGE), ImageColor.getrgb(BLUE))
    opacity = MAX_OPACITY * np.abs(strength)
    pale = 90 + 0.6 * grey
    return np.asarray(((1 - opacity) * pale + opacity * colours).round(), np.uint8)


def sheet(title: str, groups: Sequence[Group], tile_size: int = TILE_SIZE) -> Image.Image:
    """Draw the groups from left to right, and line after line."""
    width, height = fitted_size(groups[0].images[0], tile_size)
    step = tile_size + GAP
    group_width = max(len(group.images) for group in groups) * step + LINE_HEIGHT
    group_height = height + 2 * LINE_HEIGHT + 3 * GAP
    per_line = min(len(groups), max(1, PAGE_WIDTH // group_width))
    page_width = max(per_line * group_width, PAGE_WIDTH // 2)
    title_lines = textwrap.wrap(title, page_width // CHARACTER_WIDTH)
    header_height = (len(title_lines) + 1) * LINE_HEIGHT

    page = Image.new("RGB", (page_width, header_height + math.ceil(len(groups) / per_line) * group_height), "white")
    draw = ImageDraw.Draw(page)
    font = ImageFont.load_default(FONT_SIZE)

    def write(left: int, top: int, text: str, room: int) -> None:
        [fitting] = short([text], room // CHARACTER_WIDTH)
        draw.text((left, top), fitting, "black", font)

    for number, line in enumerate(title_lines):
        write(GAP, GAP + number * LINE_HEIGHT, line, page_width)
    for position, group in enumerate(groups):
        left = GAP + position % per_line * group_width
        top = header_height + position // per_line * group_height
        write(left, top, group.heading, group_width)
        for place, (image, caption) in enumerate(zip(group.images, group.captions, strict=True)):
            page.paste(resized(image, width, height), (left + place * step, top + LINE_HEIGHT))
            write(left + place * step, top + LINE_HEIGHT + height, caption, step)
    return page
