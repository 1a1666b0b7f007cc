"""List UTKFace and CelebA, with the defects of their official and repacked copies."""

import itertools
import re
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from study.config.spec import Spec
from study.errors import StudyError
from study.readers.images.file_names import legible
from study.readers.images.label_tables import locate_rows
from study.readers.images.listing import FILE_COLUMN, ListedImages, Listing, text_table
from study.wording import listed

UTK_MAIN_FOLDER = "utkface"
UTK_FOLDERS = (UTK_MAIN_FOLDER, "crop_part1", "part1", "part2", "part3")
UTK_GENDERS = ("male", "female")
UTK_RACES = ("White", "Black", "Asian", "Indian", "Others")
UTK_NAME = re.compile(r"(?P<age>\d{1,3})_(?P<gender>[01])_(?P<race>[0-4])_\d{15}")
UTK_ROUGH_NAME = re.compile(r"\d+_\d*_(\d*_)?\d{15}")  # also fits the few official names that lack a field

CELEBA_TARGET = "Male"
CELEBA_PERSON = "identity"
CELEBA_TEST_PARTITION = "2"
CELEBA_LIST_FOLDERS = ("", "Anno", "Eval")
# Only the aligned images: a copy may hold the uncropped ones too, under the same names.
CELEBA_IMAGE_FOLDERS = ("img_align_celeba/img_align_celeba", "img_align_celeba", "Img/img_align_celeba")


def list_utkface(folder: Path, images: Sequence[Path], notes: list[str]) -> Listing | None:
    """List UTKFace, whose file names hold an age, a gender and a race.

    Return None unless most of the folder's `images` are named that way, and lie where its archives put them.
    """
    placed = [path for path in images if path.parent == folder or path.parent.name.lower() in UTK_FOLDERS]
    named_count = sum(UTK_ROUGH_NAME.match(path.name) is not None for path in placed)
    if named_count <= len(images) / 2:
        return None

    faces = _distinct_faces(placed)
    repeat_count = len(images) - len(faces)
    if repeat_count:
        notes.append(f"{repeat_count:,} files that repeat UTKFace's images in other folders were left out.")

    rows = []
    sources = []
    malformed = []
    for name in sorted(faces):
        fields = UTK_NAME.match(name)
        if fields is None:
            malformed.append(name)
            continue
        gender = UTK_GENDERS[int(fields["gender"])]
        race = UTK_RACES[int(fields["race"])]
        rows.append({FILE_COLUMN: legible(name), "age": fields["age"], "gender": gender, "race": race})
        sources.append(faces[name])
    if malformed:
        notes.append(
            f"Names without an age, a gender and a race were left out: {len(malformed)} ({listed(malformed)})."
        )
    if not rows:
        raise StudyError(f"no file in {folder} is named AGE_GENDER_RACE_TIME, as UTKFace's are")
    return Listing(ListedImages.from_cells(folder.name, rows, sources), target="gender")


def _distinct_faces(images: Sequence[Path]) -> dict[str, Path]:
    """The first file of each name, from the main folder alone if there is one.

    The other folders show the same faces again, and repacked copies hold every folder twice.
    """
    in_main_folder = [path for path in images if path.parent.name.lower() == UTK_MAIN_FOLDER]
    faces: dict[str, Path] = {}
    for path in in_main_folder or images:
        faces.setdefault(path.name, path)
    return faces


def list_celeba(folder: Path, spec: Spec, notes: list[str]) -> Listing | None:
    """List CelebA, or return None if the folder lacks its list of attributes.

    Its list of identities gives the groups, and its list of partitions the test images, if these are there.
    """
    attributes = _read_celeba_list(folder, "list_attr_celeba", value_column=None)
    if attributes is None:
        return None
    attributes = attributes.replace({"1": "yes", "-1": "no"})

    group = None
    people = _read_celeba_list(folder, "identity_CelebA", CELEBA_PERSON)
    if people is not None:
        attributes = attributes.join(people)
        group = CELEBA_PERSON

    table = text_table(folder.name, attributes.rename_axis(FILE_COLUMN).reset_index())
    images = locate_rows(table, FILE_COLUMN, _celeba_image_folder(folder), spec, notes)

    partitions = _read_celeba_list(folder, "list_eval_partition", "partition")
    if partitions is None:
        return Listing(images, None, CELEBA_TARGET, group)
    partition = images.table.frame[FILE_COLUMN].map(partitions["partition"])
    is_test = (partition == CELEBA_TEST_PARTITION).to_numpy()
    study = images.take(np.flatnonzero(~is_test))
    test = images.take(np.flatnonzero(is_test)) if is_test.any() else None
    return Listing(study, test, CELEBA_TARGET, group)


def _celeba_image_folder(folder: Path) -> Path:
    for subfolder in CELEBA_IMAGE_FOLDERS:
        if (folder / subfolder).is_dir():
            return folder / subfolder
    return folder


def _find_celeba_list(folder: Path, stem: str) -> Path | None:
    for subfolder, suffix in itertools.product(CELEBA_LIST_FOLDERS, (".txt", ".csv")):
        path = folder / subfolder / f"{stem}{suffix}"
        if path.is_file():
            return path
    return None


def _read_celeba_list(folder: Path, stem: str, value_column: str | None) -> pd.DataFrame | None:
    """Read one of CelebA's lists as text, indexed by file name; None if it is not there.

    `value_column` names the single value of a list that has no header.
    """
    path = _find_celeba_list(folder, stem)
    if path is None:
        return None
    text = path.read_text("utf-8-sig", errors="replace")
    lines = [line.replace(",", " ").split() for line in text.splitlines()]
    rows = [cells for cells in lines if cells and "." in cells[0]]  # those that begin with a file's name
    header = [value_column] if value_column else _celeba_header(lines)

    for file_name, *values in rows:
        if len(values) != len(header):
            raise StudyError(
                f"{path}: the line of {file_name!r} has {len(values)} values, but the header has {len(header)}"
            )
    if not rows:
        raise StudyError(f"{path} lists no image")
    table = pd.DataFrame(rows, columns=[FILE_COLUMN, *header])
    repeated = table.loc[table[FILE_COLUMN].duplicated(), FILE_COLUMN]
    if not repeated.empty:
        raise StudyError(f"{path} lists {repeated.iloc[0]!r} twice")
    return table.set_index(FILE_COLUMN)


def _celeba_header(lines: Sequence[Sequence[str]]) -> list[str]:
    """The attributes' names. The official list has a count above them, and Kaggle's has image_id before them."""
    for cells in lines:
        if len(cells) > 1:
            return [name for name in cells if name != "image_id"]
    return []
