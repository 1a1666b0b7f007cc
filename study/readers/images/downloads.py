"""The image sets that have a name: a local copy, or one download into the cache."""

import base64
import hashlib
import http.client
import os
import shutil
import sys
import tempfile
import urllib.parse
import urllib.request
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import platformdirs

from study.errors import StudyError
from study.readers.images.arrays import folder_listing, unpacked
from study.readers.images.listing import LABEL, Listing, Part

CACHE_VARIABLE = "PROTOSTUDY_DATA"
SYSTEM = Path("/usr/share/datasets")  # where Debian's packages put them
QUICKDRAW = "https://storage.googleapis.com/quickdraw_dataset/full/numpy_bitmap/"
QUICKDRAW_CLASSES = ("apple", "banana", "cat", "dog")
IDX_FILES = ("train-images-idx3-ubyte", "train-labels-idx1-ubyte", "t10k-images-idx3-ubyte", "t10k-labels-idx1-ubyte")


@dataclass(frozen=True)
class IdxSet:
    """`digests` are the SHA-256 of IDX_FILES once unpacked, since copies differ in their compression."""

    address: str
    digests: tuple[str, ...]
    classes: tuple[str, ...] = tuple("0123456789")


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


def named_listing(name: str, classes: Sequence[str], notes: list[str]) -> Listing:
    cache = Path(os.environ.get(CACHE_VARIABLE) or platformdirs.user_cache_dir("protostudy")).expanduser() / name
    if name not in IDX_SETS:
        files = []
        for label in classes or QUICKDRAW_CLASSES:
            if Path(label).name != label:
                raise StudyError(f"images.classes: QuickDraw has no class {label!r}")
            local = _present(cache / f"{label}.npy", cache / f"full_numpy_bitmap_{label}.npy")
            files.append(local or _download(QUICKDRAW, cache / f"{label}.npy", None))
        return folder_listing(name, files, (), notes)

    known, files = IDX_SETS[name], []
    for file, digest in zip(IDX_FILES, known.digests, strict=True):
        local = _present(*(home / f"{file}{end}" for home in (cache, SYSTEM / name) for end in (".gz", "")))
        if local is not None and _digest(local) != digest:
            raise StudyError(f"{local} is not {name}'s file of that name; replace or delete it")
        files.append(local or _download(known.address, cache / f"{file}.gz", digest))
    listing = folder_listing(name, files, (), notes)

    def named(part: Part) -> Part:
        labels = part.table.frame[LABEL].map(dict(zip("0123456789", known.classes, strict=True)))
        return replace(part, table=replace(part.table, frame=part.table.frame.assign(**{LABEL: labels})))

    return Listing(named(listing.study), listing.test and named(listing.test))


def _present(*paths: Path) -> Path | None:
    return next((path for path in paths if path.is_file()), None)


def _digest(path: Path) -> str:
    return hashlib.sha256(unpacked(path)).hexdigest()


def _download(home: str, path: Path, digest: str | None) -> Path:
    """Fetch the file of that name. Without a digest, it must match the MD5 that Google's storage sends with it."""
    address = home + urllib.parse.quote(path.name)
    print(f"Downloading {address}", file=sys.stderr)
    try:
        with urllib.request.urlopen(address, timeout=30) as response:
            path.parent.mkdir(parents=True, exist_ok=True)
            with tempfile.TemporaryDirectory(prefix=".", dir=path.parent) as scratch:
                with (staged := Path(scratch, path.name)).open("w+b") as file:
                    shutil.copyfileobj(response, file)
                    file.seek(0)
                    md5 = base64.b64encode(hashlib.file_digest(file, "md5").digest()).decode()
                sent = ",".join(response.headers.get_all("x-goog-hash", ()))
                if not (_digest(staged) == digest if digest else f"md5={md5}" in sent):
                    raise StudyError("its checksum is wrong")
                return staged.replace(path)
    except (OSError, http.client.HTTPException, StudyError) as error:
        others = (
            f" and the three files beside it ({', '.join(IDX_FILES)})" if digest else " and each other class's file"
        )
        raise StudyError(
            f"{address} could not be fetched ({error}). Put it{others} in {path.parent}, "
            "or give their folder as --data."
        ) from None
