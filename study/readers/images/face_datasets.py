"""The layouts of UTKFace and CelebA, with the defects of their official and repacked copies."""

import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from study.config.spec import Spec
from study.errors import StudyError
from study.readers.images.label_tables import table_part
from study.readers.images.listing import NAME, Listing, Part, legible
from study.wording import listed

UTK_FOLDERS = ("utkface", "crop_part1", "part1", "part2", "part3")
GENDERS, RACES = ("male", "female"), ("White", "Black", "Asian", "Indian", "Others")
_UTK_LIKE = re.compile(r"\d+_\d*_(\d*_)?\d{15}")
_UTK_NAME = re.compile(r"(\d{1,3})_([01])_([0-4])_\d{15}")
PERSON = "identity"


def utkface(folder: Path, images: Sequence[Path], notes: list[str]) -> Listing | None:
    """None unless the images are named as UTKFace's are, and lie where its archives put them."""
    placed = [path for path in images if path.parent == folder or path.parent.name.lower() in UTK_FOLDERS]
    if 2 * sum(_UTK_LIKE.match(path.name) is not None for path in placed) <= len(images):
        return None
    # The other folders show the same faces again, and repacked copies hold every folder twice.
    main = [path for path in placed if path.parent.name.lower() == UTK_FOLDERS[0]] or placed
    distinct = {path.name: path for path in reversed(main)}
    if repeats := len(images) - len(distinct):
        notes.append(f"{repeats:,} files that repeat UTKFace's images in other folders were left out.")
    matches = {name: _UTK_NAME.match(name) for name in sorted(distinct)}
    if malformed := [name for name, match in matches.items() if match is None]:
        notes.append(
            f"Names without an age, a gender and a race were left out: {len(malformed)} ({listed(malformed)})."
        )
    rows = [
        {NAME: legible(name), "age": match[1], "gender": GENDERS[int(match[2])], "race": RACES[int(match[3])]}
        for name, match in matches.items()
        if match
    ]
    if not rows:
        raise StudyError(f"no file in {folder} is named AGE_GENDER_RACE_TIME, as UTKFace's are")
    return Listing(
        Part.of(folder.name, rows, [distinct[name] for name, match in matches.items() if match]), target="gender"
    )


def celeba(folder: Path, spec: Spec, notes: list[str]) -> Listing | None:
    """None unless the folder has CelebA's list of attributes."""
    attributes = _celeba_list(folder, "list_attr_celeba", None)
    if attributes is None:
        return None
    attributes = attributes.replace({"1": "yes", "-1": "no"})
    people = _celeba_list(folder, "identity_CelebA", PERSON)
    attributes = attributes if people is None else attributes.join(people)
    # Only the aligned images: the folder may hold the uncropped ones too, under the same names.
    places = ("img_align_celeba/img_align_celeba", "img_align_celeba", "Img/img_align_celeba")
    home = next((folder / place for place in places if (folder / place).is_dir()), folder)
    listed_part = Part.of(folder.name, attributes.rename_axis(NAME).reset_index(), [])
    whole = table_part(listed_part.table, NAME, [home], spec, notes)
    group = None if people is None else PERSON
    partition = _celeba_list(folder, "list_eval_partition", "partition")
    if partition is None:
        return Listing(whole, None, "Male", group)
    held = (whole.table.frame[NAME].map(partition.iloc[:, 0]) == "2").to_numpy()
    listing = Listing(whole.rows(np.flatnonzero(~held)), None, "Male", group)
    return replace(listing, test=whole.rows(np.flatnonzero(held))) if held.any() else listing


def _celeba_list(folder: Path, stem: str, column: str | None) -> pd.DataFrame | None:
    """One of CelebA's lists, by file name. `column` names the value of a list that has no header."""
    paths = (folder / place / f"{stem}{suffix}" for place in ("", "Anno", "Eval") for suffix in (".txt", ".csv"))
    path = next((path for path in paths if path.is_file()), None)
    if path is None:
        return None
    lines = [line.replace(",", " ").split() for line in path.read_text("utf-8-sig", "replace").splitlines()]
    rows = [cells for cells in lines if cells and "." in cells[0]]
    header = [column] if column else next((cells for cells in lines if len(cells) > 1), [])
    header = [name for name in header if name != "image_id"]
    if odd := next((cells for cells in rows if len(cells) != len(header) + 1), None):
        raise StudyError(f"{path}: the line of {odd[0]!r} has {len(odd) - 1} values, but the header has {len(header)}")
    if not rows:
        raise StudyError(f"{path} lists no image")
    table = pd.DataFrame(rows, columns=[NAME, *header])
    if (twice := table[NAME].duplicated()).any():
        raise StudyError(f"{path} lists {table.loc[twice, NAME].iloc[0]!r} twice")
    return table.set_index(NAME)
