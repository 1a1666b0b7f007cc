"""List images that lie in one folder a class, with any official splits above or below the classes."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np

from study.config.spec import Spec
from study.errors import StudyError
from study.readers.images.file_names import SPLIT_OF_WORD, is_image, legible, split_of, subfolders_holding
from study.readers.images.listing import FILE_COLUMN, LABEL_COLUMN, ListedImages, Listing
from study.wording import listed

SUBFOLDER_COLUMN = "subfolder"  # the folder below an image's class, which is often a patient's


def find_split_folders(subfolders: Sequence[Path], images: Sequence[Path]) -> dict[str, Path]:
    """Return the folder of each official split, if there is one to train on and another; or else none at all."""
    named = []
    splits = {}
    for path in subfolders:
        split = split_of(path.name)
        if split is not None:
            named.append(path.name)
            splits[split] = path
    if "train" not in splits or len(splits) < 2:
        return {}
    # A class may be called train. Then it has other classes beside it, and no class folders inside.
    if len(named) < len(subfolders) and not subfolders_holding(splits["train"], images):
        return {}
    if len(named) > len(splits):
        raise StudyError(f"{listed(named)} name a split twice; give --data and --test one each")
    return splits


def list_class_folders(
    folder: Path, files: Sequence[Path], split_folders: Mapping[str, Path], spec: Spec, notes: list[str]
) -> Listing:
    """List the images of class folders.

    Parameters
    ----------
    folder : Path
        The data set's top folder, from which the images' names start.
    files : sequence of Path
        All files below it.
    split_folders : mapping of str to Path
        From `find_split_folders`. If it is empty, the classes are the subfolders of `folder` itself.
    spec : Spec
        Tells whether the user has given the folders inside the classes a role.
    notes : list of str
        Receives what the user should know.

    Returns
    -------
    Listing
    """
    if split_folders:
        listing = _list_splits(folder, files, split_folders, notes)
    else:
        images = _list_classes(folder, folder, files, notes)
        splits = _splits_inside_classes(images)
        if splits:
            return Listing.from_splits(splits, notes)
        listing = Listing(images)
    _note_ignored_subfolders(listing.study, spec, notes)
    return listing


def _list_splits(folder: Path, files: Sequence[Path], split_folders: Mapping[str, Path], notes: list[str]) -> Listing:
    """List splits that each have their own class folders."""
    strays = [path.name for path in subfolders_holding(folder, files) if path not in split_folders.values()]
    if strays:
        notes.append(f"Folders beside the official splits were left out: {listed(strays)}.")
    labelled_folders = dict(split_folders)
    if "test" in split_folders and not subfolders_holding(split_folders["test"], filter(is_image, files)):
        unlabelled = labelled_folders.pop("test")
        notes.append(f"{unlabelled.name!r} has no class folders, so it was left out.")
    splits = {split: _list_classes(folder, path, files, notes) for split, path in labelled_folders.items()}
    return Listing.from_splits(splits, notes)


def _list_classes(top: Path, folder: Path, files: Sequence[Path], notes: list[str]) -> ListedImages:
    """List the images in the subfolders of `folder`, each of which is a class. Their names start from `top`."""
    if subfolders_holding(folder, files) == [folder / folder.name]:  # as an archive unpacks
        folder = folder / folder.name
    depth = len(folder.parts)
    rows = []
    sources = []
    strays = []
    for path in files:
        if path.parts[:depth] != folder.parts:
            continue
        name = legible(path.relative_to(top).as_posix())
        folder_names = path.parts[depth:-1]
        if not folder_names or not is_image(path):
            strays.append(name)
            continue
        label = legible(folder_names[0])
        subfolder = legible(folder_names[1]) if len(folder_names) > 1 else ""
        rows.append({FILE_COLUMN: name, LABEL_COLUMN: label, SUBFOLDER_COLUMN: subfolder})
        sources.append(path)

    if not rows:
        raise StudyError(
            f"the images in {str(folder)!r} have no classes. Put them in one subfolder a class, or give a table of "
            "their names and labels as --data."
        )
    if strays:
        notes.append(
            f"Files that are not images in a class's folder were left out: {len(strays)} ({listed(strays, 3)})."
        )
    return ListedImages.from_cells(folder.name, rows, sources)


def _splits_inside_classes(images: ListedImages) -> dict[str, ListedImages]:
    """The images of each split, if every image lies in a folder such as train or test inside its class."""
    image_splits = images.table.frame[SUBFOLDER_COLUMN].str.lower().map(SPLIT_OF_WORD)
    if image_splits.isna().any():
        return {}
    return {split: images.take(np.flatnonzero(image_splits == split)) for split in image_splits.unique()}


def _note_ignored_subfolders(images: ListedImages, spec: Spec, notes: list[str]) -> None:
    """Warn if images share a folder inside their class, and the spec makes no use of that."""
    if spec.group is not None or spec.target == SUBFOLDER_COLUMN:
        return
    subfolders = images.table.frame[SUBFOLDER_COLUMN]
    shared = subfolders[subfolders.duplicated() & (subfolders != "")]
    if not shared.empty:
        notes.append(
            f"The folds ignore the folders inside the classes ({listed(shared.unique(), 2)}). If each is a patient, "
            f"scores are too high without --group {SUBFOLDER_COLUMN}; if they are the classes, add "
            f"--target {SUBFOLDER_COLUMN}."
        )
