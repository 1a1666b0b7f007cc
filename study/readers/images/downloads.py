"""List the image sets that have a name, from a local copy or after one download into the cache."""

import base64
import hashlib
import http.client
import os
import shutil
import sys
import tempfile
import urllib.error
import urllib.parse
import urllib.request
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

import platformdirs

from study.errors import StudyError
from study.readers.images.array_files import unpacked_bytes
from study.readers.images.arrays import QUICKDRAW_PREFIX, list_array_files
from study.readers.images.listing import LABEL_COLUMN, ListedImages, Listing

CACHE_VARIABLE = "PROTOSTUDY_DATA"
SYSTEM_FOLDER = Path("/usr/share/datasets")  # where Debian's packages put them
QUICKDRAW_ADDRESS = "https://storage.googleapis.com/quickdraw_dataset/full/numpy_bitmap/"
QUICKDRAW_CLASSES = ("apple", "banana", "cat", "dog")
IDX_FILES = ("train-images-idx3-ubyte", "train-labels-idx1-ubyte", "t10k-images-idx3-ubyte", "t10k-labels-idx1-ubyte")
DIGITS = tuple("0123456789")
TIMEOUT_SECONDS = 30


@dataclass(frozen=True)
class IdxSet:
    """A data set that is published as MNIST is.

    Attributes
    ----------
    address : str
        The folder on the web that holds the packed IDX_FILES.
    digests : tuple of str
        The SHA-256 of each of these once unpacked, since copies differ in their compression.
    classes : tuple of str
        The names of the labels 0 to 9.
    """

    address: str
    digests: tuple[str, ...]
    classes: tuple[str, ...] = DIGITS


IDX_SETS = {
    "mnist": IdxSet(
        "https://ossci-datasets.s3.amazonaws.com/mnist/",
        (
            "ba891046e6505d7aadcbbe25680a0738ad16aec93bde7f9b65e87a2fc25776db",
            "65a50cbbf4e906d70832878ad85ccda5333a97f0f4c3dd2ef09a8a9eef7101c5",
            "0fa7898d509279e482958e8ce81c8e77db3f2f8254e26661ceb7762c4d494ce7",
            "ff7bcfd416de33731a308c3f266cc351222c34898ecbeaf847f06e48f7ec33f2",
        ),
    ),
    "fashion-mnist": IdxSet(
        "https://raw.githubusercontent.com/zalandoresearch/fashion-mnist/master/data/fashion/",
        (
            "c59f468a2f672dc815687fe0f83887768d799fd8a3f3276145d20f83aa44d888",
            "bad3541b69d912435c50bb6ba87bec294ff4f6a2e1246121d8633921760443d9",
            "5b4141f0afbad91edebe8549f8fcffe087ea10ca49f1dbef5c9a5cd8815ce37b",
            "0402a96d92fd2663957122ceb108a494c5af83dab82d92729df917d7dec38c34",
        ),
        ("T-shirt/top", "Trouser", "Pullover", "Dress", "Coat", "Sandal", "Shirt", "Sneaker", "Bag", "Ankle boot"),
    ),
}


def list_named_set(name: str, classes: Sequence[str], notes: list[str]) -> Listing:
    """List one of IDX_SETS, or QuickDraw, of which only the files of `classes` are fetched."""
    if name not in IDX_SETS:
        files = [_quickdraw_file(_cache_folder(name), label) for label in classes or QUICKDRAW_CLASSES]
        return list_array_files(name, files, (), notes)

    listing = list_array_files(name, _idx_files(name), (), notes)
    class_names = IDX_SETS[name].classes
    study = _with_class_names(listing.study, class_names)
    test = None if listing.test is None else _with_class_names(listing.test, class_names)
    return Listing(study, test)


def _cache_folder(name: str) -> Path:
    cache = os.environ.get(CACHE_VARIABLE) or platformdirs.user_cache_dir("protostudy")
    return Path(cache).expanduser() / name


def _quickdraw_file(cache: Path, label: str) -> Path:
    """Find or fetch the drawings of one class."""
    if Path(label).name != label:  # a path would lead out of the cache
        raise StudyError(f"images.classes: QuickDraw has no class {label!r}")
    path = cache / f"{label}.npy"
    local = _first_file([path, cache / f"{QUICKDRAW_PREFIX}{label}.npy"])
    return local or _download(QUICKDRAW_ADDRESS, path, digest=None)


def _idx_files(name: str) -> list[Path]:
    """Find or fetch each of a set's IDX_FILES, and check its digest."""
    idx_set = IDX_SETS[name]
    cache = _cache_folder(name)
    system = SYSTEM_FOLDER / name
    files = []
    for plain, digest in zip(IDX_FILES, idx_set.digests, strict=True):
        packed = f"{plain}.gz"
        path = _first_file([cache / packed, cache / plain, system / packed, system / plain])
        if path is None:
            path = _download(idx_set.address, cache / packed, digest)
        elif _sha256(path) != digest:
            raise StudyError(f"{path} is not {name}'s file of that name; replace or delete it")
        files.append(path)
    return files


def _with_class_names(images: ListedImages, class_names: Sequence[str]) -> ListedImages:
    frame = images.table.frame
    labels = frame[LABEL_COLUMN].map(dict(zip(DIGITS, class_names, strict=True)))
    return images.with_frame(frame.assign(**{LABEL_COLUMN: labels}))


def _first_file(candidates: Iterable[Path]) -> Path | None:
    return next((path for path in candidates if path.is_file()), None)


def _download(folder_address: str, path: Path, digest: str | None) -> Path:
    """Fetch the file that has the name of `path`, or else say how to provide it by hand."""
    address = folder_address + urllib.parse.quote(path.name)
    print(f"Downloading {address}", file=sys.stderr)  # not logged: the user must always see this
    try:
        _fetch_checked(address, path, digest)
    except (OSError, http.client.HTTPException, StudyError) as error:
        if isinstance(error, urllib.error.HTTPError):
            error.close()  # it is the server's answer too, and holds the connection open
        others = f"the three files beside it ({', '.join(IDX_FILES)})" if digest else "each other class's file"
        raise StudyError(
            f"{address} could not be fetched ({error}). Put it and {others} in {path.parent}, "
            "or give their folder as --data."
        ) from None
    return path


def _fetch_checked(address: str, path: Path, digest: str | None) -> None:
    """Write what `address` holds to `path`, which appears only once it is whole and checked.

    Without a digest, the file must match the MD5 that Google's storage sends with it.
    """
    with urllib.request.urlopen(address, timeout=TIMEOUT_SECONDS) as response:
        path.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=".", dir=path.parent) as scratch:
            staged = Path(scratch, path.name)
            with staged.open("wb") as file:
                shutil.copyfileobj(response, file)
            if digest:
                is_intact = _sha256(staged) == digest
            else:
                sent_hashes = ",".join(response.headers.get_all("x-goog-hash", ()))
                is_intact = f"md5={_base64_md5(staged)}" in sent_hashes
            if not is_intact:
                raise StudyError("its checksum is wrong")
            staged.replace(path)


def _sha256(path: Path) -> str:
    return hashlib.sha256(unpacked_bytes(path)).hexdigest()


def _base64_md5(path: Path) -> str:
    with path.open("rb") as file:
        return base64.b64encode(hashlib.file_digest(file, "md5").digest()).decode()
