"""Tell which layout a set of images has, and list it."""

import re
from pathlib import Path

from study import image_arrays, image_faces
from study.builtin import BUILTIN, IMAGE_SETS
from study.errors import StudyError, listed
from study.image_listing import LABEL, NAME, SPLITS, SUFFIXES, Listing, Part, entries, files_under, is_image
from study.image_sets import named_listing
from study.image_tables import file_columns, table_part
from study.spec import Spec
from study.tables import read_table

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
    return image_arrays.file_listing(path, spec.images.white)


def _folder(folder: Path, spec: Spec, notes: list[str]) -> Listing:
    held = entries(folder)
    if listing := image_faces.celeba(folder, spec, notes):
        return listing
    files = list(files_under(folder))
    images = list(filter(is_image, files))
    arrays = [path for path in held if path.is_file() and image_arrays.is_array(path)]
    subfolders = [path for path in held if path.is_dir()]
    if arrays and len(images) <= len(arrays):
        return image_arrays.folder_listing(folder.name, arrays, spec.images.white, spec.images.classes, notes)
    if listing := image_faces.utkface(folder, images, notes):
        return listing
    splits = {SPLITS[path.name.lower()]: path for path in subfolders if path.name.lower() in SPLITS}
    classes = [path for path in entries(splits["train"]) if path.is_dir()] if "train" in splits else subfolders
    if (spec.target not in (None, LABEL) or len(classes) < 2) and (listing := _tables(held, spec, notes)):
        return listing
    if len(subfolders) == 1 and not any(map(is_image, held)):  # as an archive unpacks
        return _folder(subfolders[0], spec, notes)
    if not images:
        raise StudyError(
            f"{str(folder)!r} holds no images ({', '.join(SUFFIXES)}) and no arrays of them. "
            "A table is given by its file."
        )
    if "train" not in splits or len(splits) < 2:
        return Listing(_classes(folder, folder, files, notes))
    if stray := [path.name for path in subfolders if path not in splits.values()]:
        notes.append(f"Folders beside the official splits were left out: {listed(stray)}.")
    by_split = {split: [path for path in files if path.is_relative_to(home)] for split, home in splits.items()}
    if "test" in splits and not any(is_image(path) and path.parent != splits["test"] for path in by_split["test"]):
        notes.append(f"{splits.pop('test').name}/ has no class folders, so it was left out.")
    return Listing.of_splits({split: _classes(folder, home, by_split[split], notes) for split, home in splits.items()})


def _classes(top: Path, folder: Path, files: list[Path], notes: list[str]) -> Part:
    """One subfolder a class. The folder below that, often a patient's, becomes the column SUBFOLDER."""
    rows, sources, strays = [], [], []
    for path in files:
        parts, name = path.relative_to(folder).parts, path.relative_to(top).as_posix()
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


def _tables(held: list[Path], spec: Spec, notes: list[str]) -> Listing | None:
    """The folder's label table, or its tables for the official splits."""
    parts = {}
    for path in (path for path in held if path.suffix.lower() in TABLES and path.is_file()):
        table = read_table(str(path), spec.table, notes)
        columns = [table.column(spec.images.column, "images.column")] if spec.images.column else file_columns(table)
        if columns:
            split = next((SPLITS[w] for w in re.findall("[a-z]+", path.stem.lower()) if w in SPLITS), "train")
            if split in parts:
                raise StudyError(f"{str(path.parent)!r} has several label tables; give one as --data, such as {path}")
            parts[split] = table_part(table, columns[0], path.parent, spec, notes)
    return Listing.of_splits(parts, target=None) if parts else None
