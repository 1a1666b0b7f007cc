"""The files of one batch, and `contents.json`, which lists them so that a loss or a change shows."""

import hashlib
import io
import json
from collections.abc import Mapping
from pathlib import Path

import pandas as pd
import pyarrow
import safetensors.numpy

from study.storage.keys import FitKey
from trainables.core.protocols import Arrays

CONTENTS = "contents.json"
MODELS = "models.safetensors"
READ_ERRORS = (OSError, ValueError, TypeError, safetensors.SafetensorError)


def table_file(table: str) -> str:
    """The name of the file that holds a batch's table."""
    return f"{table}.parquet"


def batch_files(tables: Mapping[str, pd.DataFrame], models: Mapping[FitKey, Arrays]) -> dict[str, bytes]:
    """A batch as file names and contents."""
    files = {table_file(name): table.to_parquet(index=False) for name, table in tables.items()}
    if models:
        named = {}
        for key, arrays in models.items():
            for name, array in arrays.items():
                named[key.prefix + name] = array.copy(order="C")
        files[MODELS] = safetensors.numpy.save(named)
    return files


def with_contents(files: Mapping[str, bytes]) -> dict[str, bytes]:
    """The files, and one more that gives the SHA-256 of each."""
    checksums = {name: hashlib.sha256(files[name]).hexdigest() for name in sorted(files)}
    return {**files, CONTENTS: json.dumps(checksums, indent=2).encode()}


def read_contents(path: Path) -> dict[str, str]:
    """The checksum of each file that the batch at `path` should have."""
    return dict(json.loads((path / CONTENTS).read_bytes()))


def fingerprint(path: Path) -> str:
    """A text that changes when the batch at `path` is replaced by a different one. It is empty in format 1."""
    if not (path / CONTENTS).exists():
        return ""
    return _checksum(path / CONTENTS)


def is_intact(file: Path, checksum: str | None) -> bool:
    """Whether the file has that checksum. Without one, as in format 1, whether it can be read."""
    if checksum is not None:
        return _checksum(file) == checksum
    content = file.read_bytes()  # outside the `try`, since a file that we may not read is not damaged
    try:
        if file.name == MODELS:
            safetensors.numpy.load(content)
        else:
            pd.read_parquet(io.BytesIO(content))
    except (*READ_ERRORS, pyarrow.ArrowException):
        return False
    return True


def _checksum(file: Path) -> str:
    with file.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()
