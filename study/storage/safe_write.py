"""Write a user's file without harming the study or its data."""

import uuid
from collections.abc import Collection
from pathlib import Path

from study.errors import StudyError
from study.storage.folder import OWN_NAMES, StudyFolder

TABLE_SUFFIXES = (".csv", ".xlsx", ".tex", ".parquet", ".json")  # those that an export can write


def source_files(source: str) -> list[Path]:
    """What an export could overwrite of a data source: the file, or the tables at the top of the folder."""
    path = Path(source).expanduser().resolve()
    candidates = [path]
    if path.is_dir():
        candidates = [file for file in sorted(path.iterdir()) if file.suffix.lower() in TABLE_SUFFIXES]
    return [file for file in candidates if file.is_file()]


def check_target(path: Path, suffixes: Collection[str], folder: StudyFolder | None, *inputs: Path) -> None:
    """Refuse an unknown format, and a path whose file is part of the study or one of its sources."""
    if path.suffix.lower() not in suffixes:
        raise StudyError(f"--to must end in {', '.join(suffixes)}; got {path.name!r}")
    guarded = list(inputs)
    if folder is not None:
        guarded += [Path(source) for source in folder.manifest.sources]
        guarded += [folder.path / name for name in OWN_NAMES]
    if any(path.resolve().is_relative_to(place.resolve()) for place in guarded):
        raise StudyError(f"--to {str(path)!r} belongs to the study or its data; choose another name")


def write_file(path: Path, content: bytes) -> None:
    """Replace `path` only once the new file is whole."""
    path.parent.mkdir(parents=True, exist_ok=True)
    staged = path.with_name(f".{uuid.uuid4().hex}")
    try:
        staged.write_bytes(content)
        staged.replace(path)
    finally:
        staged.unlink(missing_ok=True)
