"""Find an encoder's files: in a folder, in the cache of Hugging Face, or last of all on its hub."""

import hashlib
import importlib.util
import json
import os
import re
import sys
from pathlib import Path
from typing import Any

from study.data.encoder.record import EncoderRecord
from study.errors import StudyError

CONFIG = "config.json"
PREPROCESSING = "preprocessor_config.json"
# Neither code nor a pickle is ever fetched or sent to a cluster.
FILE_PATTERNS = (CONFIG, PREPROCESSING, "model*.safetensors", "model.safetensors.index.json")
INSTALL = "pip install 'protostudy[encoders]'"
# For a model that does not say how it was trained, those of most: ImageNet's.
USUAL_SIDE = 224
USUAL_MEAN = (0.485, 0.456, 0.406)
USUAL_DEVIATION = (0.229, 0.224, 0.225)
_HUB_NAME = re.compile(r"\w[\w.-]*(/\w[\w.-]*)?")


def require_transformers() -> None:
    """Refuse to go on without the library, before any slow work."""
    if importlib.util.find_spec("transformers") is None:
        raise StudyError(f"an encoder needs the library transformers. Install it with: {INSTALL}")


def locate(name: str, revision: str | None = None, may_download: bool = True) -> Path:
    """The folder that holds the files of an encoder. A download is announced before it begins."""
    require_transformers()
    folder = Path(name).expanduser()
    if not os.path.isdir(folder):  # noqa: PTH112, since unlike Path it takes any text
        if not _HUB_NAME.fullmatch(name):
            raise StudyError(f"encoder: there is no folder {name!r}")
        folder = _from_hub(name, revision, may_download)
    if not (folder / CONFIG).is_file():
        raise StudyError(f"encoder: {name!r} has no {CONFIG}, so it is no Hugging Face model")
    if not _weight_files(folder):
        raise StudyError(
            f"encoder: {name!r} has no model.safetensors. Weights in other formats are not loaded, since they can run "
            "code; if you trust them, load the model with transformers and call save_pretrained."
        )
    return folder


def locate_same(record: EncoderRecord, place: str | None = None, may_download: bool = True) -> Path:
    """The folder of the recorded encoder, which may now be at another `place`. Other weights are refused."""
    folder = locate(place or record.name, None if place else record.revision, may_download)
    found = weights_hash(folder)
    if found != record.weights_hash:
        raise StudyError(
            f"encoder: {place or record.name!r} has other weights than the study used (SHA-256 {found[:12]}, not "
            f"{record.weights_hash[:12]}), so the model would misread its embeddings. --encoder names a folder with "
            "the right ones."
        )
    return folder


def describe(name: str, folder: Path, side: int | None) -> EncoderRecord:
    """The record of the encoder in that folder, as far as its files tell. `side` overrides theirs."""
    config = _read_json(folder / CONFIG)
    config = config.get("vision_config") or config
    preprocessing = _read_json(folder / PREPROCESSING) if (folder / PREPROCESSING).is_file() else {}
    is_from_hub = not os.path.isdir(os.path.expanduser(name))  # noqa: PTH111, PTH112

    n_channels = config.get("num_channels", 3)
    mean = preprocessing.get("image_mean") or USUAL_MEAN[:n_channels]
    deviation = preprocessing.get("image_std") or USUAL_DEVIATION[:n_channels]
    if not preprocessing.get("do_normalize", True):
        mean = [0.0] * n_channels
        deviation = [1.0] * n_channels
    sizes = [preprocessing.get("size"), config.get("image_size"), USUAL_SIDE]
    if preprocessing.get("do_center_crop"):
        sizes.insert(0, preprocessing.get("crop_size"))
    return EncoderRecord(
        name=name if is_from_hub else str(folder.resolve()),
        revision=folder.name if is_from_hub else None,
        weights_hash=weights_hash(folder),
        side=side or next(_shorter_side(size) for size in sizes if size),
        mean=tuple(mean),
        deviation=tuple(deviation),
    )


def model_files(folder: Path) -> list[Path]:
    """All that it takes to load the encoder."""
    return sorted({file for pattern in FILE_PATTERNS for file in folder.glob(pattern)})


def weights_hash(folder: Path) -> str:
    """See `EncoderRecord`."""
    digest = hashlib.sha256()
    for path in _weight_files(folder):
        with path.open("rb") as file:
            hashlib.file_digest(file, lambda: digest)
    return digest.hexdigest()


def _weight_files(folder: Path) -> list[Path]:
    return [file for file in model_files(folder) if file.suffix == ".safetensors"]


def _from_hub(name: str, revision: str | None, may_download: bool) -> Path:
    from huggingface_hub import constants, snapshot_download

    def fetch(local_files_only: bool) -> Path:
        patterns = list(FILE_PATTERNS)
        return Path(
            snapshot_download(name, revision=revision, allow_patterns=patterns, local_files_only=local_files_only)
        )

    try:
        cached = fetch(local_files_only=True)
        if (cached / CONFIG).is_file() and _weight_files(cached):
            return cached
    except (OSError, ValueError):
        pass  # it is not in the cache
    if not may_download:
        raise StudyError(
            f"the encoder {name!r} is no longer in this machine's cache; python -m study.predict fetches it"
        )

    # Not logged: the user must always see this.
    print(f"Downloading the encoder {name} from {constants.ENDPOINT}. None of your data is sent.", file=sys.stderr)
    try:
        return fetch(local_files_only=False)
    except Exception as error:  # those of the network come from a library that differs between its versions
        cause = str(error).strip().splitlines()[0]
        raise StudyError(
            f"encoder: {name!r} is no folder, and could not be downloaded ({cause}). Check its name; or fetch it on "
            "another machine, and give its folder."
        ) from None


def _read_json(path: Path) -> dict[str, Any]:
    try:
        return dict(json.loads(path.read_bytes()))
    except (ValueError, TypeError) as error:
        raise StudyError(f"encoder: {path} cannot be read: {error}") from None


def _shorter_side(size: Any) -> int:
    """A size may be a number, a pair, or a mapping such as {"height": 224, "width": 224}."""
    if isinstance(size, dict):
        size = [value for value in size.values() if value]
    return int(min(size) if isinstance(size, list) else size)
