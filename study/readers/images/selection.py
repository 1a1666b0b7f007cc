"""Choose which of the listed images a study uses, before any is decoded."""

import functools
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from analysis.arrays import Ints
from study.config.spec import Spec
from study.errors import StudyError
from study.readers.images.listing import ListedImages
from study.readers.labels import find_classes, keep_labelled_rows
from study.seeds import Stream, generator
from study.wording import listed

MIN_SAMPLED_PER_CLASS = 10  # or all that a class has


def without_test_files(study: ListedImages, test: ListedImages, notes: list[str]) -> ListedImages:
    """Return the study's images without the files that are test images too, by whichever path they were reached."""
    resolve_folder = functools.cache(Path.resolve)  # many files share few folders

    def identity(file: Path) -> tuple[Path, str]:
        return resolve_folder(file.parent), file.name

    test_files = {identity(source) for source in test.sources if isinstance(source, Path)}
    kept = []
    for position, source in enumerate(study.sources):
        is_test_file = isinstance(source, Path) and identity(source) in test_files
        if not is_test_file:
            kept.append(position)
    if not kept:
        raise StudyError("every image of the study is a test image too")
    shared_count = len(study.sources) - len(kept)
    if shared_count == 0:
        return study
    notes.append(f"{shared_count:,} files are test images, so the study does not train on them.")
    return study.take(kept)


def labelled_images(
    images: ListedImages, target: str, spec: Spec, notes: list[str], *, verbatim: bool, test: bool
) -> ListedImages:
    """Return the images that the spec keeps and that have a class, one of `images.classes` if that is given.

    `verbatim` labels are taken as they are written, so that a folder called NA is a class. `test` tells that these
    are the test images.
    """
    if verbatim:
        images = images.with_frame(images.table.frame.astype({target: "category"}))
    table = keep_labelled_rows(images.table, target, spec, notes, test)
    if spec.images.classes:
        table = table.keep_rows(table.frame[target].isin(spec.images.classes))
    if len(table.frame) < len(images.sources):
        kept = images.table.frame.index.get_indexer(table.frame.index)
        images = images.take(kept)
    return replace(images, table=table)


def check_classes(images: ListedImages, target: str, spec: Spec) -> None:
    """Refuse labels that do not make a study, so that the user need not wait for the decoding to learn of it."""
    labels = images.table.frame[target]
    absent = set(spec.images.classes) - set(labels)
    if absent:
        raise StudyError(f"images.classes: {images.table.name} has no image of {listed(sorted(absent))}")
    find_classes(labels, target)


def sampled_images(images: ListedImages, target: str, spec: Spec, notes: list[str]) -> ListedImages:
    """Return at most `images.sample` of the images, with the classes in proportion."""
    labels = images.table.frame[target]
    size = spec.images.sample
    if size == "all" or len(labels) <= size:
        return images
    notes.append(f"The study uses a sample of {size:,} of the {len(labels):,} images; images.sample=all takes all.")
    return images.take(_stratified_positions(labels, size, generator(spec.seed, Stream.SAMPLE)))


def _stratified_positions(labels: pd.Series, size: int, rng: np.random.Generator) -> Ints:
    """Draw `size` positions, in ascending order, by putting all images in one queue and taking its head.

    Each class is shuffled and spread evenly between 0 and 1, so any head of the queue has the classes in proportion.
    The first few of each class stand before 0, so that a rare class is not lost.
    """
    shuffled = labels.reset_index(drop=True).iloc[rng.permutation(len(labels))]
    by_class = shuffled.groupby(shuffled)
    rank_in_class = by_class.cumcount()
    evenly_spread = (rank_in_class + 0.5) / by_class.transform("size")
    before_zero = rank_in_class - MIN_SAMPLED_PER_CLASS
    place_in_queue = evenly_spread.where(rank_in_class >= MIN_SAMPLED_PER_CLASS, before_zero)
    queue = place_in_queue.sort_values(kind="stable").index
    return np.sort(queue[:size])
