"""From a listing of images to a checked `Dataset`."""

import functools
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from analysis.arrays import Floats, by_block
from study.config.defaults import ON_IMAGES
from study.config.spec import Spec
from study.data.dataset import Dataset
from study.data.preprocessing import PixelPreprocessor
from study.data.schema import Schema
from study.errors import StudyError
from study.readers.images import arrays as image_arrays
from study.readers.images.decoding import common_shape, decode
from study.readers.images.folders import holds_images, list_images
from study.readers.images.label_tables import file_column, table_part
from study.readers.images.levels import array_levels
from study.readers.images.listing import LABEL, NAME, Listing, Part, files_under, is_image, legible
from study.readers.labels import final_labels, find_classes, labelled, split_roles, target_column
from study.readers.tables.column_types import holds_numbers
from study.readers.tables.table import read_table
from study.seeds import Stream, generator
from study.wording import listed
from trainables.core.images import Bytes, Pixels, Shape
from trainables.registry import FAMILIES

RARE = 10  # a sample holds at least this many images of each class, or all that it has
DARK = 32


def read_images(
    listing: Listing, spec: Spec, test: str | pd.DataFrame | None, notes: list[str]
) -> tuple[Dataset, Schema]:
    """Sample, decode and label the study's images and its test images."""
    roles, held = _roles(listing, spec), listing.test if test is None else _given_test(test, listing, spec, notes)
    own = listing.study if held is None else _without(listing.study, held, notes)
    verbatim = listing.target == roles.target == LABEL
    parts = [_sampled(_labelled(own, roles.target, verbatim, spec, notes), roles.target, spec, notes)]
    if held is not None:
        if roles.target not in held.table.frame.columns:
            raise StudyError(f"the test images in {held.table.name} have no {roles.target!r}")
        parts.append(_labelled(held, roles.target, verbatim, spec, notes, test=True))

    models = spec.model if "model" in spec.model_fields_set else ON_IMAGES["model"]
    shape = common_shape(parts[0].sources, spec.images, min(FAMILIES[name].image_side for name in models), notes)
    if min(shape[:2]) < spec.images.patches:
        raise StudyError(f"images of {shape[1]} × {shape[0]} are too small for images.patches = {spec.images.patches}")
    sources, names = [s for part in parts for s in part.sources], [n for part in parts for n in _names(part)]
    levels = array_levels(sources, spec.images, array_levels(parts[0].sources, spec.images, {}))
    images, sound = decode(sources, names, shape, spec.images, levels, notes)
    count = len(parts[0].sources)
    kept = ([p for p in sound if p < count], [p - count for p in sound if p >= count])
    parts = [part.rows(positions) for part, positions in zip(parts, kept, strict=False)]
    if not kept[0]:
        raise StudyError(f"none of the images of {parts[0].table.name} can be read")
    images = _checked(images, len(kept[0]), spec, notes)

    classes, labels = final_labels([part.table for part in parts], roles.target, spec)
    frames = [
        split_roles(part.table, replace(roles, identifier=part.name), known, spec, notes, test=place > 0)[1:]
        for place, (part, known) in enumerate(zip(parts, labels, strict=True))
    ]
    rows, sensitive = (pd.concat([pair[place] for pair in frames], ignore_index=True) for place in (0, 1))
    rows.insert(0, "row", np.arange(len(rows)))
    coding = PixelPreprocessor(images.shape[1:], spec.images.patches)
    features = pd.DataFrame(_brightness(images, coding), columns=coding.names)
    roles = replace(roles, features=tuple(coding.names), numeric=(*coding.names, *roles.numeric), levels=levels)
    roles = replace(roles, omitted=parts[0].table.omitted)
    return Dataset(features, rows, sensitive, classes, images), roles


def new_images(source: str, shape: Shape, roles: Schema, spec: Spec, notes: list[str]) -> tuple[list[str], Bytes, int]:
    """The names of images to classify, the images, and how many could not be read.

    The source is a file, all those below a folder, an array, or those that a table names.
    """
    path = Path(source).expanduser()
    if path.is_dir() or (path.is_file() and is_image(path)):
        files = list(filter(is_image, files_under(path))) if path.is_dir() else [path]
        if not files:
            raise StudyError(f"{source!r} holds no image files")
        home = path if path.is_dir() else path.parent
        part = Part.of(path.name, {NAME: [legible(file.relative_to(home).as_posix()) for file in files]}, files)
    elif path.is_file() and image_arrays.is_array(path):
        part = image_arrays.unlabelled(path)
    else:
        part = _table(source, roles.identifier, spec, notes)
    names = _names(part)
    levels = array_levels(part.sources, spec.images, roles.levels)
    images, sound = decode(part.sources, names, shape, spec.images, levels, notes)
    return [names[position] for position in sound], images, len(names) - len(sound)


def _names(part: Part) -> list[str]:
    return part.table.frame[part.name].astype("str").tolist()


def _roles(listing: Listing, spec: Spec) -> Schema:
    """With no features yet."""
    table = listing.study.table
    target = target_column(table, spec.target or listing.target)
    sensitive = tuple(dict.fromkeys(table.column(name, "sensitive") for name in spec.sensitive))
    group = listing.group if spec.group is None else table.column(spec.group, "group")
    if target in (*sensitive, group):
        raise StudyError(f"the target {target!r} cannot also be sensitive or the group")
    if spec.id is not None:
        raise StudyError("id needs a table: an image's ID is its name")
    if spec.sensitive_as_features:
        raise StudyError("sensitive_as_features needs a table: the features of an image are its patches")
    if spec.log or spec.duplicates != "keep":
        raise StudyError(f"{'log' if spec.log else 'duplicates'} needs a table")
    numeric = tuple(n for n in sensitive if n not in spec.table.text and holds_numbers(table, n, spec.table))
    return Schema(tuple(table.frame.columns), target, (), numeric, sensitive, group, listing.study.name, False, None)


def _given_test(test: str | pd.DataFrame, listing: Listing, spec: Spec, notes: list[str]) -> Part:
    if listing.test is not None:
        notes.append("--test takes the place of the official test split, which is not used.")
    if isinstance(test, str) and holds_images(test):
        other = list_images(test, spec, notes)
        return other.test or other.study
    return _table(test, listing.study.name, spec, notes)


def _table(source: str | pd.DataFrame, column: str | None, spec: Spec, notes: list[str]) -> Part:
    """The images that a further table names, in that column if it has one."""
    table = read_table(source, spec.table, notes)
    if column is None or column not in table.frame.columns:
        column = file_column(table, spec)
    home = Path(source).expanduser().parent if isinstance(source, str) else Path()
    # Its own folder comes before images.root, where the study's images may have the same names.
    return table_part(table, column, [home, home], spec, notes)


def _without(part: Part, held: Part, notes: list[str]) -> Part:
    """Without the files that are test images."""
    resolved = functools.cache(Path.resolve)
    tested = {(resolved(source.parent), source.name) for source in held.sources if isinstance(source, Path)}
    kept = [
        position
        for position, source in enumerate(part.sources)
        if not (isinstance(source, Path) and (resolved(source.parent), source.name) in tested)
    ]
    if not kept:
        raise StudyError("every image of the study is a test image too")
    if shared := len(part.sources) - len(kept):
        notes.append(f"{shared:,} files are test images, so the study does not train on them.")
    return part.rows(kept) if shared else part


def _labelled(part: Part, target: str, verbatim: bool, spec: Spec, notes: list[str], test: bool = False) -> Part:
    """The images that have a class, and one of `images.classes` if that is given. A `verbatim` NA is a class."""
    if verbatim:
        part = replace(part, table=replace(part.table, frame=part.table.frame.astype({target: "category"})))
    table = labelled(part.table, target, spec, notes, test)
    if spec.images.classes:
        table = table.rows(table.frame[target].isin(spec.images.classes))
    if len(table.frame) < len(part.sources):
        part = part.rows(part.table.frame.index.get_indexer(table.frame.index))
    return replace(part, table=table)


def _sampled(part: Part, target: str, spec: Spec, notes: list[str]) -> Part:
    """At most `images.sample` images, with the classes in proportion."""
    labels, wanted = part.table.frame[target], spec.images.sample
    if absent := set(spec.images.classes) - set(labels):
        raise StudyError(f"images.classes: {part.table.name} has no image of {listed(sorted(absent))}")
    find_classes(labels, target)  # refuse before anything is decoded
    if wanted == "all" or len(labels) <= wanted:
        return part
    notes.append(f"The study uses a sample of {wanted:,} of the {len(labels):,} images; images.sample=all takes all.")
    shuffled = labels.reset_index(drop=True).iloc[generator(spec.seed, Stream.SAMPLE).permutation(len(labels))]
    by_class = shuffled.groupby(shuffled)
    turn = by_class.cumcount()
    order = ((turn + 0.5) / by_class.transform("size")).where(turn >= RARE, turn - RARE)
    return part.rows(np.sort(order.sort_values(kind="stable").index[:wanted]))


def _checked(images: Bytes, own: int, spec: Spec, notes: list[str]) -> Bytes:
    """With one channel if the study's own are grey in all but their files' format."""
    if all(np.array_equal(image, images[0]) for image in images[:own]):
        raise StudyError("all the images are the same")
    if not any(image.max() >= DARK for image in images[:own]):
        notes.append("The images are nearly black. If they have 10 or 12 bits, set images.white=1023 or 4095.")
    if spec.images.channels is None and images.shape[3] == 3 and not any(np.ptp(i, axis=2).any() for i in images):
        return images[..., :1]
    return images


def _brightness(images: Bytes, coding: PixelPreprocessor) -> Floats:
    """(images, patches), from −1 to 1. Each row is summed alone, so copies of an image get equal values."""
    feature_of = coding.feature_of
    sizes = np.bincount(feature_of)
    return by_block(
        lambda rows: np.array([np.bincount(feature_of, row) / sizes for row in rows]), Pixels.from_images(images)
    )
