"""Tell which layout a set of images has, and have that layout's module list it."""

from pathlib import Path

from study.config.named_data import BUILTIN, IMAGE_SETS
from study.config.spec import Spec
from study.errors import StudyError
from study.readers.images.array_files import is_array_file
from study.readers.images.arrays import list_array_file, list_array_files
from study.readers.images.class_folders import find_split_folders, list_class_folders
from study.readers.images.downloads import list_named_set
from study.readers.images.face_datasets import list_celeba, list_utkface
from study.readers.images.file_names import IMAGE_SUFFIXES, files_under, is_image, subfolders_holding
from study.readers.images.label_tables import TABLE_SUFFIXES, list_label_tables
from study.readers.images.listing import Listing


def holds_images(source: str) -> bool:
    """Tell whether a source's name alone shows that it holds images. A label table must be read first.

    Examples
    --------
    >>> holds_images("mnist"), holds_images("wine")
    (True, False)
    """
    path = Path(source).expanduser()
    if source in BUILTIN:
        return False
    if source in IMAGE_SETS or path.is_dir():
        return True
    return path.is_file() and (is_array_file(path) or is_image(path))


def list_images(source: str, spec: Spec, notes: list[str]) -> Listing:
    """List the images of a source, without decoding any.

    Parameters
    ----------
    source : str
        The name of a public set, a folder or a file of arrays: anything that `holds_images`.
    spec : Spec
        Its target and its options for images and tables help to tell the layout.
    notes : list of str
        Receives what the user should know, such as which files were left out.

    Returns
    -------
    Listing
    """
    path = Path(source).expanduser()
    if source in IMAGE_SETS:
        if path.is_dir():
            notes.append(f"{source} is the public data set; ./{source} would be the folder of that name.")
        return list_named_set(source, spec.images.classes, notes)
    if path.is_dir():
        return _list_folder(path.resolve(), spec, notes)
    if is_image(path):
        raise StudyError(f"{path.name} is a single image; give the folder that has a subfolder for each class")
    return list_array_file(path, notes)


def _list_folder(folder: Path, spec: Spec, notes: list[str]) -> Listing:
    """Try the layouts in turn, from the most particular to the most general."""
    celeba = list_celeba(folder, spec, notes)
    if celeba is not None:
        return celeba

    files = list(files_under(folder))
    images = [path for path in files if is_image(path)]
    top_files = [path for path in files if path.parent == folder]

    array_files = [path for path in top_files if is_array_file(path)]
    if array_files and len(images) <= len(array_files):  # a few pictures may lie beside arrays, as previews
        return list_array_files(folder.name, array_files, spec.images.classes, notes)

    utkface = list_utkface(folder, images, notes)
    if utkface is not None:
        return utkface

    subfolders = subfolders_holding(folder, files)
    split_folders = find_split_folders(subfolders, images)
    class_folders = subfolders_holding(split_folders.get("train", folder), images)
    tables = [path for path in top_files if path.suffix.lower() in TABLE_SUFFIXES]
    # Class folders go before a label table, unless the user names a target.
    if spec.target is not None or len(class_folders) < 2:
        from_tables = list_label_tables(tables, spec, notes)
        if from_tables is not None:
            return from_tables

    if len(subfolders) == 1 and not any(is_image(path) for path in top_files):  # as an archive unpacks
        return _list_folder(subfolders[0], spec, notes)

    if not images:
        raise StudyError(
            f"{str(folder)!r} holds no images ({', '.join(IMAGE_SUFFIXES)}) and no arrays of them. "
            "A table is given by its file."
        )
    if tables:
        notes.append(
            f"The classes are the folders' names. To take them from {tables[0].name!r}, name its column as --target."
        )
    return list_class_folders(folder, files, split_folders, spec, notes)
