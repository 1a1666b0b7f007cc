"""Tell which layout a set of images has, and list it."""

from pathlib import Path

import numpy as np

from study.config.named_data import BUILTIN, IMAGE_SETS
from study.config.spec import Spec
from study.errors import StudyError
from study.readers.images import arrays as image_arrays
from study.readers.images import face_datasets as image_faces
from study.readers.images.downloads import named_listing
from study.readers.images.label_tables import file_column, file_columns, named_columns, table_part
from study.readers.images.listing import (
    LABEL,
    NAME,
    SPLITS,
    SUFFIXES,
    Listing,
    Part,
    files_under,
    is_image,
    legible,
    split_of,
)
from study.readers.tables.table import read_table
from study.wording import listed

TABLES = (".csv", ".tsv", ".xlsx", ".parquet")
SUBFOLDER = "subfolder"


def holds_images(source: str) -> bool:
    """Whether its name alone shows that. A label table must be read first."""
    path = Path(source).expanduser()
    if source in BUILTIN:
        return False
    return source in IMAGE_SETS or path.is_dir() or (path.is_file() and (image_arrays.is_array(path) or is_image(path)))


def list_images(source: str, spec: Spec, notes: list[str]) -> Listing:
    """For a source that `holds_images`."""
    path = Path(source).expanduser()
    if source in IMAGE_SETS:
        if path.is_dir():
            notes.append(f"{source} is the public data set; ./{source} would be the folder of that name.")
        return named_listing(source, spec.images.classes, notes)
    if path.is_dir():
        return _folder(path.resolve(), spec, notes)
    if is_image(path):
        raise StudyError(f"{path.name} is a single image; give the folder that has a subfolder for each class")
    return image_arrays.file_listing(path, notes)


def _folder(folder: Path, spec: Spec, notes: list[str]) -> Listing:
    if listing := image_faces.celeba(folder, spec, notes):
        return listing
    files = list(files_under(folder))
    images, loose = list(filter(is_image, files)), [path for path in files if path.parent == folder]
    if (arrays := list(filter(image_arrays.is_array, loose))) and len(images) <= len(arrays):
        return image_arrays.folder_listing(folder.name, arrays, spec.images.classes, notes)
    if listing := image_faces.utkface(folder, images, notes):
        return listing
    subfolders = _subfolders(folder, files)
    splits = _splits(subfolders, images)
    classes = _subfolders(splits.get("train", folder), images)
    if (spec.target is not None or len(classes) < 2) and (listing := _tables(loose, spec, notes)):
        return listing
    if len(subfolders) == 1 and not any(map(is_image, loose)):  # as an archive unpacks
        return _folder(subfolders[0], spec, notes)
    if not images:
        raise StudyError(
            f"{str(folder)!r} holds no images ({', '.join(SUFFIXES)}) and no arrays of them. "
            "A table is given by its file."
        )
    if tables := [path.name for path in loose if path.suffix.lower() in TABLES]:
        notes.append(
            f"The classes are the folders' names. To take them from {tables[0]!r}, name its column as --target."
        )
    if splits:
        if stray := [path.name for path in subfolders if path not in splits.values()]:
            notes.append(f"Folders beside the official splits were left out: {listed(stray)}.")
        if "test" in splits and not _subfolders(splits["test"], images):
            notes.append(f"{splits.pop('test').name!r} has no class folders, so it was left out.")
        listing = Listing.of_splits(
            {split: _classes(folder, home, files, notes) for split, home in splits.items()}, notes
        )
    else:
        whole = _classes(folder, folder, files, notes)
        inner = whole.table.frame[SUBFOLDER].str.lower().map(SPLITS)
        if inner.notna().all():  # each class has its own train and test
            return Listing.of_splits({split: whole.rows(np.flatnonzero(inner == split)) for split in set(inner)}, notes)
        listing = Listing(whole)
    inner = listing.study.table.frame[SUBFOLDER]
    if spec.group is None and spec.target != SUBFOLDER and len(shared := inner[inner.duplicated() & (inner != "")]):
        notes.append(
            f"The folds ignore the folders inside the classes ({listed(shared.unique(), 2)}). If each is a patient, "
            f"scores are too high without --group {SUBFOLDER}; if they are the classes, add --target {SUBFOLDER}."
        )
    return listing


def _subfolders(folder: Path, files: list[Path]) -> list[Path]:
    """Those that hold any of the files, however deep."""
    homes = (home for home in {path.parent for path in files} if folder in home.parents)
    return sorted({folder / home.relative_to(folder).parts[0] for home in homes})


def _splits(subfolders: list[Path], images: list[Path]) -> dict[str, Path]:
    """The folders of the official splits, if there is one to train on and another. A class may be called train."""
    named = [(split, path) for path in subfolders if (split := split_of(path.name))]
    splits = dict(named)
    if (
        "train" not in splits
        or len(splits) < 2
        or (len(named) < len(subfolders) and not _subfolders(splits["train"], images))
    ):
        return {}
    if len(named) > len(splits):
        raise StudyError(
            f"{listed(path.name for _, path in named)} name a split twice; give --data and --test one each"
        )
    return splits


def _classes(top: Path, folder: Path, files: list[Path], notes: list[str]) -> Part:
    """One subfolder a class. The folder below that, often a patient's, becomes the column SUBFOLDER."""
    if _subfolders(folder, files) == [folder / folder.name]:  # as an archive unpacks
        folder /= folder.name
    rows, sources, strays, depth = [], [], [], len(folder.parts)
    for path in (path for path in files if path.parts[:depth] == folder.parts):
        parts, name = [legible(part) for part in path.parts[depth:]], legible(path.relative_to(top).as_posix())
        if is_image(path) and len(parts) > 1:
            rows.append({NAME: name, LABEL: parts[0], SUBFOLDER: parts[1] if len(parts) > 2 else ""})
            sources.append(path)
        else:
            strays.append(name)
    if not rows:
        raise StudyError(
            f"the images in {str(folder)!r} have no classes. Put them in one subfolder a class, or give a table of "
            "their names and labels as --data."
        )
    if strays:
        notes.append(
            f"Files that are not images in a class's folder were left out: {len(strays)} ({listed(strays, 3)})."
        )
    return Part.of(folder.name, rows, sources)


def _tables(loose: list[Path], spec: Spec, notes: list[str]) -> Listing | None:
    """The folder's label table, or its tables for the official splits. One without the target is neither."""
    parts = {}
    for path in (path for path in loose if path.suffix.lower() in TABLES):
        table = read_table(str(path), spec.table, notes)
        if not file_columns(table, spec):
            continue
        if spec.target is not None and not named_columns(table, [spec.target]):
            if spec.target not in (LABEL, SUBFOLDER) and split_of(path.stem) in (None, "train"):
                table.column(spec.target, "target")
            notes.append(f"{path.name} has no column {spec.target!r}, so it was not used.")
            continue
        if (split := split_of(path.stem) or "train") in parts:
            raise StudyError(f"{str(path.parent)!r} has several label tables; give one as --data, such as {path}")
        parts[split] = table_part(table, file_column(table, spec), [path.parent], spec, notes)
    return Listing.of_splits(parts, notes, target=None) if parts else None
