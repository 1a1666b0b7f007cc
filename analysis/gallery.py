"""Prototypes as a picture: one line a class, with the nearest real images beside them."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw, ImageFont

from analysis.figures import ORANGE

TILE, GAP, TEXT, NAMES, LONGEST_NAME = 84, 4, 18, 130, 16


@dataclass(frozen=True)
class Tile:
    """One prototype. Its images are (height, width, channels); one that is not `live` is crossed out."""

    label: str
    decoded: NDArray[np.uint8]
    nearest: NDArray[np.uint8]
    live: bool
    caption: str


def gallery(title: str, tiles: Sequence[Tile]) -> Image.Image:
    lines = {label: [tile for tile in tiles if tile.label == label] for label in dict.fromkeys(t.label for t in tiles)}
    height, width = (max(1, TILE * side // max(tiles[0].decoded.shape[:2])) for side in tiles[0].decoded.shape[:2])
    font = ImageFont.load_default(13)
    block = max(max(map(len, lines.values())) * (TILE + GAP), 2 * TILE) + TEXT
    size = (max(NAMES + 2 * block, int(font.getlength(title)) + TEXT), 3 * TEXT + len(lines) * (height + TEXT))
    page = Image.new("RGB", size, "white")
    draw = ImageDraw.Draw(page)

    def write(x: int, y: int, text: str) -> None:
        draw.text((x, y), text, "black", font)

    write(GAP, GAP, title)
    write(NAMES, 2 * TEXT, "Decoded prototypes")
    write(NAMES + block, 2 * TEXT, "Nearest training images")
    for number, (label, own) in enumerate(lines.items()):
        top = 3 * TEXT + number * (height + TEXT)
        write(GAP, top + height // 2 - 8, label if len(label) <= LONGEST_NAME else f"{label[:7]}...{label[-7:]}")
        for place, tile in enumerate(own):
            left = NAMES + place * (TILE + GAP)
            page.paste(_shown(tile.decoded, width, height), (left, top))
            write(left, top + height, tile.caption)
            if tile.live:
                page.paste(_shown(tile.nearest, width, height), (left + block, top))
            else:
                draw.line((left, top, left + width, top + height), ORANGE, 3)
                draw.line((left, top + height, left + width, top), ORANGE, 3)
    return page


def _shown(image: NDArray[np.uint8], width: int, height: int) -> Image.Image:
    """Any number of channels but three shows as their mean."""
    plain = image if image.shape[2] == 3 else image.mean(axis=2).round().astype(np.uint8)
    enlarged = width > image.shape[1]
    return Image.fromarray(plain).resize((width, height), Image.Resampling.NEAREST if enlarged else None)
