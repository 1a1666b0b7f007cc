"""Open a table's file, gzipped or not, and refuse one that is too large or of a kind that is not read."""

import gzip
import zlib
from pathlib import Path
from typing import BinaryIO, cast

from study.errors import StudyError
from study.readers.limits import MAX_BYTES, MEBIBYTE

_FROM_R = 'In R, load it and save the table with write.csv(table, "table.csv").'
_AS_CSV = "Export the table from there as CSV."
# What a file is that is not read, and the way out.
UNREAD_KINDS = {
    (".zip", ".tar", ".tgz", ".bz2", ".xz", ".7z", ".rar", ".zst"): "an archive. Unpack it, and name the table in it.",
    (".rdata", ".rda", ".rds"): f"a file of R's own. {_FROM_R}",
    (".mat",): 'a MATLAB file. In MATLAB, save the table with writetable(table, "table.csv").',
    (".h5", ".hdf5", ".h5ad", ".loom", ".biom"): "an HDF5 file. Load it in Python or R, and save the table as CSV.",
    (
        ".pkl",
        ".pickle",
    ): 'a pickle, which can run code. If you trust it, load it and call .to_parquet("table.parquet").',
    (".feather", ".arrow"): "an Arrow file. Load it with pandas.read_feather, and save it as Parquet.",
    (".json", ".jsonl", ".xml"): "a file of nested records. Save them as CSV, with one line for each case.",
    (".sqlite", ".db", ".mdb", ".accdb"): f"a database. {_AS_CSV}",
    (".numbers",): f"a file of Apple's Numbers. {_AS_CSV}",
    (".jmp", ".mtw", ".mpx", ".pzfx", ".prism", ".omv", ".jasp"): f"a statistics program's own file. {_AS_CSV}",
    (".mzml", ".mzxml", ".fcs"): "an instrument's raw file. Make a table of features from it first, and save that.",
    (".pdf", ".doc", ".docx", ".odt", ".rtf"): "a document. Copy its table into a spreadsheet, and save that.",
}


def table_suffix(path: Path) -> str:
    """The suffix that tells the file's format, in lower case and without `.gz`."""
    return Path(path.name.lower().removesuffix(".gz")).suffix


def check_format(path: Path) -> None:
    """Refuse a file whose suffix names a format that is not read."""
    for suffixes, description in UNREAD_KINDS.items():
        if table_suffix(path) in suffixes:
            raise StudyError(f"{path.name} is of a kind that is not read: {description}")


def open_unpacked(path: Path) -> BinaryIO:
    """Open a file for its bytes. Ask `unpacked_size` first, which refuses one that is damaged or endless."""
    if path.suffix.lower() == ".gz":
        return cast(BinaryIO, gzip.open(path, "rb"))
    return path.open("rb")


def unpacked_size(path: Path) -> int:
    """Count the bytes that a file holds, and refuse it once they pass the limit."""
    size = 0
    try:
        with open_unpacked(path) as file:
            while size <= MAX_BYTES and (block := file.read(MEBIBYTE)):
                size += len(block)
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise StudyError(f"{path.name} is not a whole gzip file: {error}") from None
    if size > MAX_BYTES:
        raise StudyError(
            f"{path.name} is past the limit of {MAX_BYTES // MEBIBYTE} MiB. Save it as Parquet, or study a sample."
        )
    return size


def read_bytes(path: Path) -> bytes:
    """Read all that a file holds."""
    size = unpacked_size(path)
    with open_unpacked(path) as file:
        return file.read(size)
