"""Prototypes as a picture: one line a class, with the nearest real images beside them."""

import io
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw, ImageFont

from analysis.figures.style import ORANGE, short

TILE, GAP, TEXT, LONGEST_NAME = 84, 4, 18, 60


@dataclass(frozen=True)
class Tile:
    """One prototype. Its images are (height, width, channels); one that is not `live` is crossed out."""

    label: str
    decoded: NDArray[np.uint8]
    nearest: NDArray[np.uint8] | None
    live: bool
    caption: str


def gallery(title: str, tiles: Sequence[Tile]) -> Image.Image:
    lines = {label: [tile for tile in tiles if tile.label == label] for label in dict.fromkeys(t.label for t in tiles)}
    height, width = (max(1, TILE * side // max(tiles[0].decoded.shape[:2])) for side in tiles[0].decoded.shape[:2])
    font = ImageFont.load_default(13)
    block = max(max(map(len, lines.values())) * (TILE + GAP), 2 * TILE) + TEXT
    names, real = short(lines, LONGEST_NAME), tiles[0].nearest is not None
    margin = max(int(max(map(font.getlength, names))) + TEXT, TILE)
    size = (
        max(margin + (1 + real) * block, int(font.getlength(title)) + TEXT),
        3 * TEXT + len(lines) * (height + TEXT),
    )
    page = Image.new("RGB", size, "white")
    draw = ImageDraw.Draw(page)

    def write(x: int, y: int, text: str) -> None:
        draw.text((x, y), text, "black", font)

    write(GAP, GAP, title)
    write(margin, 2 * TEXT, "Decoded prototypes")
    write(margin + block, 2 * TEXT, "Nearest training images" * real)
    for number, own in enumerate(lines.values()):
        top = 3 * TEXT + number * (height + TEXT)
        write(GAP, top + height // 2 - 8, names[number])
        for place, tile in enumerate(own):
            left = margin + place * (TILE + GAP)
            page.paste(_shown(tile.decoded, width, height), (left, top))
            write(left, top + height, tile.caption)
            if tile.live and tile.nearest is not None:
                page.paste(_shown(tile.nearest, width, height), (left + block, top))
            if not tile.live:
                draw.line((left, top, left + width, top + height), ORANGE, 3)
                draw.line((left, top + height, left + width, top), ORANGE, 3)
    return page


def strip(images: Sequence[NDArray[np.uint8]], captions: Sequence[str]) -> Image.Image:
    """Images side by side, each above its caption."""
    height, width = (max(1, 2 * TILE * side // max(images[0].shape[:2])) for side in images[0].shape[:2])
    font, captions = ImageFont.load_default(13), short(captions, LONGEST_NAME)
    step = max(width, int(max(map(font.getlength, captions)))) + TEXT
    page = Image.new("RGB", (len(images) * step + TEXT, height + 2 * TEXT + GAP), "white")
    for place, (image, caption) in enumerate(zip(images, captions, strict=True)):
        page.paste(_shown(image, width, height), (TEXT + place * step, TEXT))
        ImageDraw.Draw(page).text((TEXT + place * step, TEXT + height + GAP), caption, "black", font)
    return page


def as_png(page: Image.Image) -> bytes:
    with io.BytesIO() as file:
        page.save(file, "PNG")
        return file.getvalue()


def _shown(image: NDArray[np.uint8], width: int, height: int) -> Image.Image:
    """Any number of channels but three shows as their mean."""
    plain = image if image.shape[2] == 3 else image.mean(axis=2).round().astype(np.uint8)
    enlarged = width > image.shape[1]
    return Image.fromarray(plain).resize((width, height), Image.Resampling.NEAREST if enlarged else None)
