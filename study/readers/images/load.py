"""Turn a listing of images into a checked `Dataset`, and read new images the way that a study read its own."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from analysis.arrays import Floats, by_block
from study.config.defaults import ON_IMAGES
from study.config.held_back import held_back
from study.config.spec import Spec
from study.config.table_options import Preprocess
from study.data.dataset import Dataset
from study.data.encoder.frozen import Encoder
from study.data.preprocessing import PixelPreprocessor
from study.data.schema import Schema
from study.errors import StudyError
from study.readers.images.array_files import is_array_file
from study.readers.images.arrays import list_unlabelled_array
from study.readers.images.decoding import common_shape, decode
from study.readers.images.file_names import images_under, is_image, legible
from study.readers.images.folders import holds_images, list_images
from study.readers.images.label_tables import list_further_table
from study.readers.images.levels import Levels, array_levels
from study.readers.images.listing import FILE_COLUMN, LABEL_COLUMN, ListedImages, Listing
from study.readers.images.selection import check_classes, labelled_images, sampled_images, without_test_files
from study.readers.labels import RowFrames, final_labels, split_roles, stack_rows, target_column
from study.readers.tables.columns.column_types import holds_numbers
from study.readers.tables.columns.roles import find_confounders
from trainables.core.images import Bytes, Pixels, Shape
from trainables.registry import family_named

USUAL_PROPORTION = 1.5  # of a photograph's longer side to its shorter one, at most
ENCODER_ADVICE = (
    "These images are far larger than the models take. For photographs and scans, a pretrained encoder usually does "
    "much better: add --encoder facebook/dinov2-small"
)


def read_images(
    listing: Listing, spec: Spec, test: str | pd.DataFrame | None, notes: list[str]
) -> tuple[Dataset, Schema]:
    """Sample, decode and label the study's images and its test images.

    Parameters
    ----------
    listing : Listing
        The images that were found, from `list_images` or `list_label_table`.
    spec : Spec
        Says which images to use, and at which size.
    test : str, DataFrame or None
        The user's test images, which take the place of any official test split.
    notes : list of str
        Receives what the user should know.

    Returns
    -------
    dataset : Dataset
        The study's images and then the test images. Its features are the mean brightness of each patch.
    schema : Schema
        The roles of the columns, and the levels of black and white that new images will be read with.
    """
    if held_back(test) is not None:
        raise StudyError("test: a filter needs a table of features. For images, give a share or a path.")
    schema = _column_roles(listing, spec)
    encoder = None if spec.encoder is None else Encoder.examine(spec.encoder, spec.images.size)
    chosen = _choose_images(listing, test, schema.target, spec, notes)
    images, parts, levels = _decode_parts(chosen, _choose_shape(chosen[0], spec, encoder, notes), spec, notes)
    study = parts[0]
    _check_contrast(images[: len(study.sources)])
    if spec.images.channels is None and _is_grey_stored_as_colour(images):
        images = images[..., :1]

    classes, labels = final_labels([part.table for part in parts], schema.target, spec)
    _, rows, sensitive, covariates = _describe_rows(parts, labels, schema, spec, notes)
    patches = PixelPreprocessor(images.shape[1:], spec.images.patches)
    features = pd.DataFrame(_patch_brightness(images, patches), columns=patches.names)
    schema = replace(
        schema,
        features=tuple(patches.names) if encoder is None else (),
        numeric=(*patches.names, *schema.numeric),
        levels=levels,
        omitted=tuple(map(str, study.table.left_out)),
    )
    return Dataset(features, rows, sensitive, classes, images, covariates=covariates, encoder=encoder), schema


def read_new_images(
    source: str, shape: Shape, roles: Schema, spec: Spec, notes: list[str]
) -> tuple[list[str], Bytes, int]:
    """Read images for a fitted model to classify.

    Parameters
    ----------
    source : str
        An image file, a folder with images anywhere below it, a file with an array, or a table that names images.
    shape : tuple of int
        The (height, width, channels) of the study's images.
    roles : Schema
        The study's schema, with its column of file names and its levels of black and white.
    spec : Spec
        The study's options for reading.
    notes : list of str
        Receives what the user should know.

    Returns
    -------
    names : list of str
        The names of the images that could be read.
    images : ndarray of uint8, shape (images, height, width, channels)
    damaged_count : int
        How many others could not be read.
    """
    found = _list_new_images(source, roles.identifier, spec, notes)
    names = found.names
    levels = array_levels(found.sources, spec.images, roles.levels)
    images, positions = decode(found.sources, names, shape, spec.images, levels, notes, spec.encoder is not None)
    readable_names = [names[position] for position in positions]
    return readable_names, images, len(names) - len(positions)


def _list_new_images(source: str, name_column: str | None, spec: Spec, notes: list[str]) -> ListedImages:
    path = Path(source).expanduser()
    if path.is_dir():
        files = images_under(path)
        if not files:
            raise StudyError(f"{source!r} holds no image files")
        names = [legible(file.relative_to(path).as_posix()) for file in files]
        return ListedImages.from_cells(path.name, {FILE_COLUMN: names}, files)
    if path.is_file() and is_image(path):
        return ListedImages.from_cells(path.name, {FILE_COLUMN: [legible(path.name)]}, [path])
    if path.is_file() and is_array_file(path):
        return list_unlabelled_array(path)
    return list_further_table(source, name_column, spec, notes)


def _column_roles(listing: Listing, spec: Spec) -> Schema:
    """Find the columns that the spec gives a role. The schema has no features yet."""
    table = listing.study.table
    target = target_column(table, spec.target or listing.target)
    sensitive = tuple(dict.fromkeys(table.find_column(name, "sensitive") for name in spec.sensitive))
    group = listing.group if spec.group is None else table.find_column(spec.group, "group")
    if target in (*sensitive, group):
        raise StudyError(f"the target {target!r} cannot also be sensitive or the group")
    _refuse_table_fields(spec)
    covariates, site = find_confounders(table, target, spec)
    untyped = dict.fromkeys([*sensitive, *(name for name in covariates if name != site)])
    numeric = [name for name in untyped if name not in spec.table.text and holds_numbers(table, name, spec.table)]
    return Schema(
        columns=tuple(table.frame.columns),
        target=target,
        features=(),
        numeric=tuple(numeric),
        sensitive=sensitive,
        group=group,
        identifier=listing.study.name_column,
        headless=False,
        decimal=None,
        covariates=covariates,
        site=site,
    )


def _refuse_table_fields(spec: Spec) -> None:
    if spec.id is not None:
        raise StudyError("id needs a table: an image's ID is its name")
    if spec.sensitive_as_features:
        raise StudyError("sensitive_as_features needs a table: the features of an image are its patches")
    if spec.features:
        raise StudyError("features needs a table: the features of an image are its patches")
    if spec.images.near_duplicates == "group" and spec.encoder is None:
        raise StudyError("images.near_duplicates needs --encoder, by whose embeddings they are found")
    if spec.log:
        raise StudyError("log needs a table")
    if spec.preprocess != Preprocess() or spec.transpose:
        raise StudyError("preprocess and transpose need a table of features")
    if spec.duplicates != "keep":
        raise StudyError("duplicates needs a table")


def _choose_images(
    listing: Listing, given_test: str | pd.DataFrame | None, target: str, spec: Spec, notes: list[str]
) -> list[ListedImages]:
    """The parts to decode: the study's sample, and then the test images if there are any."""
    study = listing.study
    test = listing.test if given_test is None else _list_given_test(given_test, listing, spec, notes)
    if test is not None:
        study = without_test_files(study, test, notes)

    verbatim = listing.target == target == LABEL_COLUMN  # the layout's own labels, and not a table's cells
    study = labelled_images(study, target, spec, notes, verbatim=verbatim, test=False)
    check_classes(study, target, spec)
    study = sampled_images(study, target, spec, notes)
    if test is None:
        return [study]

    if target not in test.table.frame.columns:
        raise StudyError(f"the test images in {test.table.name} have no {target!r}")
    return [study, labelled_images(test, target, spec, notes, verbatim=verbatim, test=True)]


def _list_given_test(test: str | pd.DataFrame, listing: Listing, spec: Spec, notes: list[str]) -> ListedImages:
    """List the user's test images. Of a source that has splits itself, these are its test split."""
    if listing.test is not None:
        notes.append("--test takes the place of the official test split, which is not used.")
    if isinstance(test, str) and holds_images(test):
        given = list_images(test, spec, notes)
        return given.study if given.test is None else given.test
    return list_further_table(test, listing.study.name_column, spec, notes)


def _decode_parts(
    parts: Sequence[ListedImages], shape: Shape, spec: Spec, notes: list[str]
) -> tuple[Bytes, list[ListedImages], dict[str, Levels]]:
    """Decode all parts into one array. Also return the parts without their damaged images, and the arrays' levels.

    The first part is the study's. Its levels hold for the test images too.
    """
    study = parts[0]
    sources = list(study.sources)
    names = study.names
    for part in parts[1:]:
        sources += part.sources
        names += part.names
    study_levels = array_levels(study.sources, spec.images, {})
    levels = array_levels(sources, spec.images, study_levels)
    images, positions = decode(sources, names, shape, spec.images, levels, notes, on_disk=spec.encoder is not None)

    readable_parts = []
    start = 0
    for part in parts:
        stop = start + len(part.sources)
        readable_parts.append(part.take([position - start for position in positions if start <= position < stop]))
        start = stop
    if not readable_parts[0].sources:
        raise StudyError(f"none of the images of {study.table.name} can be read")
    return images, readable_parts, levels


def _choose_shape(study: ListedImages, spec: Spec, encoder: Encoder | None, notes: list[str]) -> Shape:
    """The shape that suits the study's images, and the encoder or every model that will be trained on them."""
    if encoder is None:
        models = spec.model if "model" in spec.model_fields_set else ON_IMAGES["model"]
        max_side = min(family_named(name).image_side for name in models)
        shape = common_shape(study.sources, spec.images, max_side, notes, advice_if_large=ENCODER_ADVICE)
    else:
        # The encoder stretches them itself, so they are stored, and shown, in their own proportions.
        own_size = spec.images.model_copy(update={"size": None})
        shape = common_shape(study.sources, own_size, round(USUAL_PROPORTION * encoder.record.side), notes)
    height, width, _ = shape
    if min(height, width) < spec.images.patches:
        raise StudyError(f"images of {width} × {height} are too small for images.patches = {spec.images.patches}")
    return shape


def _check_contrast(images: Bytes) -> None:
    """Refuse images that are all alike."""
    if all(np.array_equal(image, images[0]) for image in images):
        raise StudyError("all the images are the same")


def _is_grey_stored_as_colour(images: Bytes) -> bool:
    if images.shape[3] != 3:
        return False
    # Image by image, so that the first with any colour ends the search.
    return not any(np.ptp(image, axis=2).any() for image in images)


def _describe_rows(
    parts: Sequence[ListedImages], labels: Sequence[pd.Series], schema: Schema, spec: Spec, notes: list[str]
) -> RowFrames:
    """The frames of all parts together, without features. `labels` has a series for each part."""
    frames = []
    for position, (part, part_labels) in enumerate(zip(parts, labels, strict=True)):
        part_schema = replace(schema, identifier=part.name_column)
        frames.append(split_roles(part.table, part_schema, part_labels, spec, notes, test=position > 0))
    return stack_rows(frames)


def _patch_brightness(images: Bytes, patches: PixelPreprocessor) -> Floats:
    """The mean brightness of each patch, from −1 to 1, with the shape (images, patches)."""
    patch_of_pixel = patches.feature_of
    patch_sizes = np.bincount(patch_of_pixel)

    def patch_means(block: Floats) -> Floats:
        # Each image is summed alone, so that copies of an image get exactly equal values.
        return np.array([np.bincount(patch_of_pixel, weights=pixels) / patch_sizes for pixels in block])

    return by_block(patch_means, Pixels.from_images(images))
