"""Decode listed images, once, into one array of bytes (images, height, width, channels)."""

import math
import tempfile
from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import ExifTags, Image, ImageOps

from study.config.spec import ImageOptions
from study.errors import StudyError
from study.readers.images.levels import ADVICE, Levels, given_levels, type_of
from study.readers.images.listing import Source
from study.wording import describe_images, listed
from trainables.core.images import Bytes, Shape

MAX_BYTES = 64 * 2**30
MEMORY_BYTES = 2**29  # more are decoded into a temporary file
BACKDROP = (128, 128, 128, 255)  # behind transparent pixels, so that both black and white strokes show
DAMAGE = (OSError, ValueError, SyntaxError, EOFError, Image.DecompressionBombError)


def common_shape(sources: Sequence[Source], options: ImageOptions, side: int, notes: list[str]) -> Shape:
    """The commonest size, reduced to `side` unless the options give one, with the most channels that any has."""
    shapes = Counter(shape for source in sources if (shape := _shape(source)))
    if not shapes:
        raise StudyError(f"none of the images can be read, such as {sources[0]}")
    height, width, _ = shapes.most_common(1)[0][0]
    shrink = min(1, side / max(height, width))
    size = (options.size,) * 2 if options.size else (max(1, round(height * shrink)), max(1, round(width * shrink)))
    sizes = {shape[:2] for shape in shapes}
    if sizes != {size} and not options.size:
        were = f"{len(sizes)} sizes" if len(sizes) > 1 else f"{width} × {height}"
        notes.append(f"The images were scaled from {were} to {size[1]} × {size[0]}; images.size sets another size.")
    return (*size, options.channels or max(shape[2] for shape in shapes))


def decode(
    sources: Sequence[Source],
    names: Sequence[str],
    shape: Shape,
    options: ImageOptions,
    levels: Mapping[str, Levels],
    notes: list[str],
) -> tuple[Bytes, list[int]]:
    """The images that can be read, and their positions among the sources. `levels` are those of arrays."""
    whole = (len(sources), *shape)
    if math.prod(whole) > MAX_BYTES:
        raise StudyError(
            f"{len(sources):,} {describe_images(shape)} take over {MAX_BYTES // 2**30} GiB, which is the limit. "
            "Lower images.size or images.sample."
        )
    store: Bytes
    if math.prod(whole) > MEMORY_BYTES:
        with tempfile.TemporaryFile() as file:
            store = np.asarray(np.memmap(file, np.uint8, "w+", shape=whole))
    else:
        store = np.empty(whole, np.uint8)
    sound, damaged, stacked, clipped = list[int](), [], [], 0.0
    for position, (source, name) in enumerate(zip(sources, names, strict=True)):
        try:
            if isinstance(source, Path):
                values, own_levels, more = _from_file(source, given_levels(options))
            else:
                values, own_levels, more = source[0][source[1]], levels[type_of(source[0])], False
            image, share = _scaled(values, *own_levels)
        except DAMAGE:
            damaged.append(name)
            continue
        store[len(sound)] = _fitted(image, shape, name)
        sound.append(position)
        stacked += [name] * more
        clipped += share
    if not sound:
        raise StudyError(f"none of the images can be read: {listed(damaged, 3)}")
    if damaged:
        notes.append(f"Damaged images were left out: {len(damaged)} ({listed(damaged)}).")
    if stacked:
        notes.append(f"Only the first frame was read of {len(stacked)} files that have several: {listed(stacked, 3)}.")
    if clipped > len(sound) / 100:
        notes.append(f"{clipped / len(sound):.0%} of the pixels lay beyond black or white, and were cut off there.")
    return store[: len(sound)], sound


def _shape(source: Source) -> Shape | None:
    """From a file's header alone; None if that is damaged."""
    if not isinstance(source, Path):
        return tuple(source[0].shape[1:])
    try:
        with Image.open(source) as image:
            turned = "exif" in image.info and image.getexif().get(ExifTags.Base.Orientation, 1) in (5, 6, 7, 8)
            height, width = image.size if turned else image.size[::-1]
            return height, width, 1 if Image.getmodebase(image.mode) == "L" else 3
    except DAMAGE:
        return None


def _from_file(path: Path, given: Levels | None) -> tuple[NDArray[Any], Levels, bool]:
    """A file's values, their levels, and whether it has further frames."""
    with Image.open(path) as opened:
        image = ImageOps.exif_transpose(opened)
        more = opened.format != "MPO" and getattr(opened, "is_animated", False)  # a camera's MPO adds previews
    if image.mode[0] in "IF":  # Pillow's own conversion would cut these off at 255
        values, top = np.asarray(image)[..., None], 1 if image.mode == "F" else 65535
        if given is None and (values.min() < 0 or values.max() > top):
            raise StudyError(f"{path} has values from {values.min():g} to {values.max():g}. {ADVICE}")
        return values, given or (0, top), more
    grey = Image.getmodebase(image.mode) == "L"
    if image.has_transparency_data:
        image = Image.alpha_composite(Image.new("RGBA", image.size, BACKDROP), image.convert("RGBA"))
    return np.atleast_3d(np.asarray(image.convert("L" if grey else "RGB"))), given or (0, 255), more


def _scaled(values: NDArray[Any], black: float, white: float) -> tuple[Bytes, float]:
    """As bytes, and the share of the values that had to be cut off."""
    if values.dtype == np.uint8 and (black, white) == (0, 255):
        return values, 0
    if not np.isfinite(values).all():
        raise ValueError("a pixel is not a number")
    scaled = ((values.astype(float) - black) * (255 / (white - black))).round()
    return np.asarray(scaled.clip(0, 255), np.uint8), float(np.mean((scaled < 0) | (scaled > 255)))


def _fitted(image: Bytes, shape: Shape, name: str) -> Bytes:
    """At that size, and with its channels or a single one, which stands for them all."""
    if image.shape[2] == 3 and shape[2] == 1:
        image = np.asarray(Image.fromarray(image).convert("L"))[..., None]
    if image.shape[2] not in (1, shape[2]):
        raise StudyError(f"{name} has {image.shape[2]} channels, but the study's images have {shape[2]}")
    if image.shape[:2] == shape[:2]:
        return image
    planes = [Image.fromarray(plane).resize((shape[1], shape[0])) for plane in np.moveaxis(image, 2, 0)]
    return np.dstack([np.asarray(plane) for plane in planes])
