"""Find the values of an array that stand for black and white. One answer holds for all a study's arrays of a type."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from study.config.spec import ImageOptions
from study.errors import StudyError
from study.readers.images.listing import Source
from study.readers.remarks import Remark

Levels: TypeAlias = tuple[float, float]  # black, white

EIGHT_BITS: Levels = (0, 255)
SIXTEEN_BITS: Levels = (0, 65535)
ZERO_TO_ONE: Levels = (0, 1)
MINUS_ONE_TO_ONE: Levels = (-1, 1)

NEARLY_BLACK = 32  # of 255; images of 12 bits that are taken for 16 stay under it
USUAL_DEPTHS = (8, 10, 12, 14, 16)
OVERSHOOT = 0.125  # of a range: resampling and noise leave values a little outside it
MIN_PEAK_OF_EIGHT_BITS = 16  # floats that stay under this, but pass 1, have been scaled in some other way
BYTE_IMAGES_INSPECTED = 1000  # the first images of bytes tell enough, which spares a pass over a large file
LEVELS_ADVICE = "Set images.black and images.white to the values that stand for them."


def value_type(values: NDArray[Any]) -> str:
    """Return the name under which an array's levels are kept. Floats of every precision share theirs."""
    return "float" if values.dtype.kind == "f" else values.dtype.name


def given_levels(options: ImageOptions, eight_bits: bool) -> Levels | None:
    """Return the levels that the user has set, if any. A white that `eight_bits` cannot hold is not meant for them."""
    if options.white is None or (eight_bits and options.white > EIGHT_BITS[1]):
        return None
    return options.black or 0, options.white


def array_levels(sources: Sequence[Source], options: ImageOptions, known: Mapping[str, Levels]) -> dict[str, Levels]:
    """Find black and white for each type of array among the sources.

    Parameters
    ----------
    sources : sequence of Source
        Files among them are passed over, since their format tells their levels.
    options : ImageOptions
        Levels given here go before all others.
    known : mapping of str to Levels
        The levels of the study's images, by `value_type`. Test images and new images must fit these: alone, a few
        bright images from −1 to 1 would pass for images from 0 to 1.

    Returns
    -------
    dict of str to Levels
        `known`, with the levels of each further type.
    """
    levels = dict(known)
    for type_name, stacks in _stacks_by_type(sources).items():
        low, high = _value_range(stacks, type_name)
        study_levels = known.get(type_name)
        fitting = _fitting_levels(low, high, type_name, options, study_levels)
        if fitting is None:
            fault = f"the images have values from {low:g} to {high:g}"
            if study_levels is not None:
                fault += f", unlike the study's from {study_levels[0]:g} to {study_levels[1]:g}"
            raise StudyError(f"{fault}. {LEVELS_ADVICE}")
        levels[type_name] = fitting
    return levels


def depth_notes(shallow_peaks: Sequence[int], deep_peaks: Sequence[int], greatest_value: float) -> list[str]:
    """Warn if images seem to use few of their bits.

    A peak is an image's brightest pixel as it was read, from 0 to 255. Deep images are stored in over 8 bits. The
    `greatest_value` is as the files hold it.
    """
    n_dark = sum(peak < NEARLY_BLACK for peak in deep_peaks)
    n_bright = sum(peak > 2 * NEARLY_BLACK for peak in deep_peaks)
    if deep_peaks and max(deep_peaks) <= 2 * NEARLY_BLACK:  # which 14 bits reach
        bits = next(bits for bits in USUAL_DEPTHS if greatest_value < 2**bits or bits == USUAL_DEPTHS[-1])
        advice = f"Their values reach {greatest_value:g}."
        advice += f" If they have {bits} bits, --set images.white={2**bits - 1} says so."
        if shallow_peaks:
            advice += f" The {len(shallow_peaks):,} images of 8 bits keep their levels."
        how_dark = "nearly black" if n_dark == len(deep_peaks) else "dark"
        return [Remark(f"The {len(deep_peaks):,} images that are stored in 16 bits are {how_dark}. {advice}")]
    if n_dark and n_dark + n_bright == len(deep_peaks):  # with some in between, the dark ones are just dark
        text = (
            f"Of the images that are stored in 16 bits, {n_dark:,} are nearly black and {n_bright:,} are bright. If "
            "they use different numbers of those bits, convert them to one depth."
        )
        return [Remark(text)]
    if not deep_peaks and max(shallow_peaks) < NEARLY_BLACK:
        return [Remark("The images are nearly black. images.white sets the value that stands for white.")]
    return []


def _stacks_by_type(sources: Sequence[Source]) -> dict[str, list[NDArray[Any]]]:
    """Each stack that the sources refer to, once."""
    distinct = {id(source[0]): source[0] for source in sources if not isinstance(source, Path)}
    by_type = defaultdict(list)
    for stack in distinct.values():
        by_type[value_type(stack)].append(stack)
    return by_type


def _value_range(stacks: Sequence[NDArray[Any]], type_name: str) -> tuple[float, float]:
    if type_name == "uint8":
        stacks = [stack[:BYTE_IMAGES_INSPECTED] for stack in stacks]
    low = np.min([np.min(stack) for stack in stacks])
    high = np.max([np.max(stack) for stack in stacks])
    return float(low), float(high)


def _fitting_levels(
    low: float, high: float, type_name: str, options: ImageOptions, study_levels: Levels | None
) -> Levels | None:
    """The levels for values from `low` to `high`, or None if the user must say which they are."""
    given = given_levels(options, eight_bits=type_name == "uint8")
    if given is not None:
        # Values beyond a level that the user chose are cut off. But a black of 0 that is merely assumed must fit.
        if options.black is not None or _fits(low, low, given):
            return given
        return None
    candidates = _usual_levels(type_name, high) if study_levels is None else [study_levels]
    return next((levels for levels in candidates if _fits(low, high, levels)), None)


def _usual_levels(type_name: str, high: float) -> list[Levels]:
    """The conventions that arrays of a type follow, in the order in which they are tried."""
    if type_name == "uint16":
        return [SIXTEEN_BITS]
    if type_name == "float" and high < MIN_PEAK_OF_EIGHT_BITS:
        return [ZERO_TO_ONE, MINUS_ONE_TO_ONE]
    return [ZERO_TO_ONE, MINUS_ONE_TO_ONE, EIGHT_BITS]


def _fits(low: float, high: float, levels: Levels) -> bool:
    black, white = levels
    margin = OVERSHOOT * (white - black)
    return black - margin <= low and high <= white + margin
