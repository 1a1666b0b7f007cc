"""Decode listed images, once, into one array of bytes of the shape (images, height, width, channels)."""

import math
import tempfile
from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from PIL import ExifTags, Image, ImageOps

from study.config.spec import ImageOptions
from study.errors import StudyError
from study.readers.images.levels import (
    EIGHT_BITS,
    LEVELS_ADVICE,
    SIXTEEN_BITS,
    ZERO_TO_ONE,
    Levels,
    depth_notes,
    given_levels,
    value_type,
)
from study.readers.images.listing import Source
from study.readers.remarks import Remark
from study.wording import describe_images, listed
from trainables.core.images import Bytes, Shape

GIB = 2**30
MAX_BYTES = 64 * GIB
MAX_BYTES_IN_MEMORY = GIB // 2  # more are decoded into a temporary file
MIN_PHOTOGRAPH_SIDE = 128
BACKDROP = (128, 128, 128, 255)  # behind transparent pixels, so that both black and white strokes show
SIDEWAYS_ORIENTATIONS = (5, 6, 7, 8)  # EXIF's codes that swap height and width
DAMAGE_ERRORS = (OSError, ValueError, SyntaxError, EOFError, Image.DecompressionBombError)


class _RawImage(NamedTuple):
    """One image as its source holds it. `values` has the shape (height, width, channels)."""

    values: NDArray[Any]
    levels: Levels
    has_more_frames: bool


def common_shape(
    sources: Sequence[Source],
    options: ImageOptions,
    max_side: int,
    notes: list[str],
    advice_if_large: str | None = None,
) -> Shape:
    """Choose the (height, width, channels) that all images will take, from their headers alone.

    Unless the options say otherwise, it is the commonest size, reduced to a longest side of `max_side`, with the most
    channels that any image has. Any `advice_if_large` is noted where the commonest size is that of a photograph.
    """
    shapes = Counter(shape for shape in map(_stored_shape, sources) if shape is not None)
    if not shapes:
        raise StudyError(f"none of the images can be read, such as {sources[0]}")
    channels = options.channels or max(shape[2] for shape in shapes)
    commonest, _ = shapes.most_common(1)[0]
    stored_height, stored_width, stored_channels = commonest
    if advice_if_large and min(stored_height, stored_width) >= MIN_PHOTOGRAPH_SIDE and stored_channels <= 3:
        notes.append(Remark(advice_if_large))
    if options.size:
        return options.size, options.size, channels

    shrink = min(1, max_side / max(stored_height, stored_width))
    height = max(1, round(stored_height * shrink))
    width = max(1, round(stored_width * shrink))
    sizes = {shape[:2] for shape in shapes}
    if sizes != {(height, width)}:
        before = f"{len(sizes)} sizes" if len(sizes) > 1 else f"{stored_width} × {stored_height}"
        notes.append(f"The images were scaled from {before} to {width} × {height}; images.size sets another size.")
    return height, width, channels


def decode(
    sources: Sequence[Source],
    names: Sequence[str],
    shape: Shape,
    options: ImageOptions,
    levels: Mapping[str, Levels],
    notes: list[str],
    on_disk: bool = False,
) -> tuple[Bytes, list[int]]:
    """Decode images to bytes of one shape, and leave out those that are damaged.

    Parameters
    ----------
    sources : sequence of Source
        Where the images are.
    names : sequence of str
        What messages call each of them.
    shape : tuple of int
        The (height, width, channels) to bring them to.
    options : ImageOptions
        May give black and white for files.
    levels : mapping of str to Levels
        Black and white for arrays, from `array_levels`.
    notes : list of str
        Receives what the user should know.
    on_disk : bool, optional
        Whether to decode even a few images into a temporary file.

    Returns
    -------
    images : ndarray of uint8, shape (readable images, height, width, channels)
    positions : list of int
        The position of each of these images among the sources.
    """
    images = _allocate(len(sources), shape, on_disk)
    positions: list[int] = []
    damaged = []
    with_more_frames = []
    peaks_by_depth: dict[bool, list[int]] = {False: [], True: []}  # by whether an image has over 8 bits
    greatest_value = 0.0
    total_clipped_share = 0.0
    for position, (source, name) in enumerate(zip(sources, names, strict=True)):
        try:
            raw = _read_source(source, options, levels)
            image, clipped_share = _to_bytes(raw.values, raw.levels)
        except DAMAGE_ERRORS:
            damaged.append(name)
            continue
        images[len(positions)] = _to_shape(image, shape, name)
        positions.append(position)
        total_clipped_share += clipped_share
        peaks_by_depth[raw.levels[1] > EIGHT_BITS[1]].append(int(image.max()))
        greatest_value = max(greatest_value, float(raw.values.max()))
        if raw.has_more_frames:
            with_more_frames.append(name)

    count = len(positions)
    if count == 0:
        raise StudyError(f"none of the images can be read: {listed(damaged, 3)}")
    if damaged:
        notes.append(f"Damaged images were left out: {len(damaged)} ({listed(damaged)}).")
    if with_more_frames:
        notes.append(
            f"Only the first frame was read of {len(with_more_frames)} files that have several: "
            f"{listed(with_more_frames, 3)}."
        )
    notes += depth_notes(
        shallow_peaks=peaks_by_depth[False], deep_peaks=peaks_by_depth[True], greatest_value=greatest_value
    )
    one_percent_of_images = count / 100
    if total_clipped_share > one_percent_of_images:
        share = total_clipped_share / count
        notes.append(Remark(f"{share:.0%} of the pixels lay beyond black or white, and were cut off there."))
    return images[:count], positions


def _allocate(count: int, shape: Shape, on_disk: bool) -> Bytes:
    """Make room for the images: in memory, or in a temporary file if they are many."""
    stack_shape = (count, *shape)
    byte_count = math.prod(stack_shape)
    if byte_count > MAX_BYTES:
        raise StudyError(
            f"{count:,} {describe_images(shape)} take over {MAX_BYTES // GIB} GiB, which is the limit. "
            "Lower images.size or images.sample."
        )
    if byte_count <= MAX_BYTES_IN_MEMORY and not on_disk:
        return np.empty(stack_shape, np.uint8)
    with tempfile.TemporaryFile() as file:  # the mapping outlives the closed file
        return np.asarray(np.memmap(file, np.uint8, "w+", shape=stack_shape))


def _stored_shape(source: Source) -> Shape | None:
    """An image's upright (height, width, channels), without decoding it; None if its header is damaged."""
    if not isinstance(source, Path):
        stack, _ = source
        return tuple(stack.shape[1:])
    try:
        with Image.open(source) as image:
            width, height = image.size
            if _is_stored_sideways(image):
                width, height = height, width
            channels = 1 if _is_grey(image) else 3
    except DAMAGE_ERRORS:
        return None
    return height, width, channels


def _is_stored_sideways(image: Image.Image) -> bool:
    if "exif" not in image.info:  # `getexif` would decode a whole PNG to look for it
        return False
    return image.getexif().get(ExifTags.Base.Orientation, 1) in SIDEWAYS_ORIENTATIONS


def _is_grey(image: Image.Image) -> bool:
    return Image.getmodebase(image.mode) == "L"


def _read_source(source: Source, options: ImageOptions, levels: Mapping[str, Levels]) -> _RawImage:
    if isinstance(source, Path):
        return _read_file(source, options)
    stack, position = source
    return _RawImage(stack[position], levels[value_type(stack)], has_more_frames=False)


def _read_file(path: Path, options: ImageOptions) -> _RawImage:
    """Read a file's first frame, upright and opaque."""
    with Image.open(path) as opened:
        image = ImageOps.exif_transpose(opened)
        # The further frames of a camera's MPO file are only previews.
        has_more_frames = opened.format != "MPO" and getattr(opened, "is_animated", False)

    has_deep_values = image.mode.startswith(("I", "F"))  # integers over 8 bits, or floats
    given = given_levels(options, eight_bits=not has_deep_values)
    if has_deep_values:
        values = np.asarray(image)[..., None]  # Pillow's own conversion would cut these off at 255
        black, white = ZERO_TO_ONE if image.mode == "F" else SIXTEEN_BITS
        if given is None and (values.min() < black or values.max() > white):
            raise StudyError(f"{path} has values from {values.min():g} to {values.max():g}. {LEVELS_ADVICE}")
        return _RawImage(values, given or (black, white), has_more_frames)

    mode = "L" if _is_grey(image) else "RGB"
    if image.has_transparency_data:
        backdrop = Image.new("RGBA", image.size, BACKDROP)
        image = Image.alpha_composite(backdrop, image.convert("RGBA"))
    values = np.atleast_3d(np.asarray(image.convert(mode)))
    return _RawImage(values, given or EIGHT_BITS, has_more_frames)


def _to_bytes(values: NDArray[Any], levels: Levels) -> tuple[Bytes, float]:
    """Scale black to 0 and white to 255. Also return the share of the values that had to be cut off."""
    black, white = levels
    if values.dtype == np.uint8 and (black, white) == EIGHT_BITS:
        return values, 0
    if not np.isfinite(values).all():
        raise ValueError("a pixel is not a number")  # which makes the image count as damaged
    scaled = ((values.astype(float) - black) * (255 / (white - black))).round()
    clipped_share = float(np.mean((scaled < 0) | (scaled > 255)))
    return np.asarray(scaled.clip(0, 255), np.uint8), clipped_share


def _to_shape(image: Bytes, shape: Shape, name: str) -> Bytes:
    """Bring an image to that size, with that many channels or with a single one, which stands for them all."""
    height, width, channels = shape
    if image.shape[2] == 3 and channels == 1:
        grey = Image.fromarray(image).convert("L")
        image = np.asarray(grey)[..., None]
    if image.shape[2] not in (1, channels):
        raise StudyError(f"{name} has {image.shape[2]} channels, but the study's images have {channels}")
    if image.shape[:2] == (height, width):
        return image
    # Plane by plane, since Pillow has no mode for most numbers of channels.
    planes = [Image.fromarray(plane).resize((width, height)) for plane in np.moveaxis(image, 2, 0)]
    return np.dstack([np.asarray(plane) for plane in planes])
