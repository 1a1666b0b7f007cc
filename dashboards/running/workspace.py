"""The folder that the dashboard was started on. Every path that a page asks for passes through here."""

import itertools
import os
import re
from pathlib import Path, PureWindowsPath

from study.errors import StudyError
from study.readers.limits import MEBIBYTE
from study.readers.tables.formats.files import table_suffix
from study.readers.tables.formats.frames import PARQUET_SUFFIXES
from study.readers.tables.formats.statistical import STATISTICAL_FORMATS
from study.readers.tables.formats.workbooks import WORKBOOK_SUFFIXES
from study.storage.folder import StudyFolder
from study.storage.safe_write import write_file
from study.wording import printable

UPLOADS = "uploads"
MAX_UPLOAD_MEBIBYTES = 200
TABLE_SUFFIXES = (".csv", ".tsv", ".txt", ".data", *WORKBOOK_SUFFIXES, *PARQUET_SUFFIXES, *STATISTICAL_FORMATS)
MAX_DEPTH = 2  # of folders, in which files are sought
STUDY_NAME = re.compile(r"\w([\w .()-]{0,58}[\w)])?")


def inside(place: Path, name: str | Path) -> Path:
    """Return the whole path of what has that name below the place. A link that leads out of it is refused."""
    path = (place / name).resolve()
    if not path.is_relative_to(place.resolve()):
        raise StudyError(f"{str(name)!r} lies outside the dashboard's folder")
    return path


def is_inside(place: Path, path: Path) -> bool:
    """Whether the path, with its links followed, lies below the place."""
    return path.resolve().is_relative_to(place.resolve())


def tables_in(place: Path) -> list[str]:
    """Return the names of the tables below the place, but for hidden ones and those that belong to a study."""
    names = []
    for folder, subfolders, files in os.walk(place):
        relative = Path(folder).relative_to(place)
        if StudyFolder(folder).holds_study:
            files.clear()
            subfolders.clear()
        subfolders[:] = [name for name in subfolders if len(relative.parts) < MAX_DEPTH and not name.startswith(".")]
        for name in files:
            is_table = table_suffix(Path(name)) in TABLE_SUFFIXES and not name.startswith(".")
            if is_table and is_inside(place, Path(folder, name)):
                names.append(str(relative / name))
    return sorted(names)


def store_upload(place: Path, given_name: str, content: bytes) -> str:
    """Keep an uploaded file, and return its name below the place. No file that is there is ever replaced."""
    if len(content) > MAX_UPLOAD_MEBIBYTES * MEBIBYTE:
        raise StudyError(f"an upload may have {MAX_UPLOAD_MEBIBYTES} MB at most. Copy a larger file into the folder.")
    name = printable(PureWindowsPath(given_name).name).strip(". ")  # this kind of path knows both kinds of slash
    if table_suffix(Path(name)) not in TABLE_SUFFIXES:
        raise StudyError(f"{name!r} is no table. Its name must end in {', '.join(TABLE_SUFFIXES)}.")

    stem, dot, suffixes = name.partition(".")
    for number in itertools.count(1):
        free_name = f"{UPLOADS}/{name}" if number == 1 else f"{UPLOADS}/{stem}-{number}{dot}{suffixes}"
        path = inside(place, free_name)
        if not path.exists():
            write_file(path, content)
            break
        if path.is_file() and path.read_bytes() == content:
            break
    return free_name


def check_study_name(place: Path, name: str) -> None:
    """Refuse a name that is taken, or that is more than the name of one folder."""
    if not STUDY_NAME.fullmatch(name):
        raise StudyError("a study's name has up to 60 letters, digits, spaces, dashes and points, such as: liver-2")
    if name.casefold() == UPLOADS or os.path.lexists(place / name):
        raise StudyError(f"the name {name!r} is taken; choose another")
