"""An encoder as the rest of a study uses it. It is cheap to hold and to pickle, and loads its network on first use."""

import pkgutil
import tempfile
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from study.data.encoder.files import describe, locate, locate_same, model_files
from study.data.encoder.record import EncoderRecord
from trainables.core.images import Bytes

Patches: TypeAlias = NDArray[np.float32]  # (images, grid, grid, width)
NETWORK = "study.data.encoder.network:EncoderNetwork"  # by name, since opening a study imports no torch
BLOCK_IMAGES = 64  # whose patches are in memory at once

_loaded: dict[tuple[EncoderRecord, str | None, str], Any] = {}  # the one network of this process


@dataclass(frozen=True)
class Encoder:
    """The recorded encoder. Its files are where the record says, or at another `place`, or at hand as `files`."""

    record: EncoderRecord
    place: str | None = None
    files: dict[str, bytes] | None = field(default=None, repr=False)

    @classmethod
    def examine(cls, name: str, side: int | None = None) -> "Encoder":
        """Find or fetch an encoder, and try it on a blank image, so that one which cannot serve is refused at once."""
        folder = locate(name)
        record = describe(name, folder, side)
        network = pkgutil.resolve_name(NETWORK)(folder, record, "cpu")
        _, grid, _, width = network.patches(np.zeros((1, record.side, record.side, 1), np.uint8)).shape
        return cls(replace(record, grid=grid, width=width))

    def folder(self, may_download: bool = False) -> Path:
        """Where its files lie on this machine. Other weights than the recorded ones are refused."""
        return locate_same(self.record, self.place, may_download)

    def in_memory(self) -> "Encoder":
        """The same encoder, naming no file: for workers on other machines."""
        return replace(self, files={file.name: file.read_bytes() for file in model_files(self.folder())})

    def patches(self, images: Bytes, device: str = "cpu") -> Patches:
        """What the encoder makes of each patch of some images."""
        patches: Patches = self._network(device).patches(images)
        return patches

    def embeddings(self, images: Bytes, device: str = "cpu") -> NDArray[np.float32]:
        """(images, width), for any number of images."""
        blocks = (images[start : start + BLOCK_IMAGES] for start in range(0, len(images), BLOCK_IMAGES))
        return np.concatenate([embeddings_of(self.patches(block, device)) for block in blocks])

    def _network(self, device: str) -> Any:
        key = (self.record, self.place, device)
        if key not in _loaded:
            _loaded.clear()
            _loaded[key] = self._load(device)
        return _loaded[key]

    def _load(self, device: str) -> Any:
        if self.files is None:
            folder = self.folder()
            return pkgutil.resolve_name(NETWORK)(folder, self.record, device)
        with tempfile.TemporaryDirectory() as scratch:
            for name, content in self.files.items():
                Path(scratch, name).write_bytes(content)
            return pkgutil.resolve_name(NETWORK)(Path(scratch), self.record, device)


def embeddings_of(patches: Patches) -> NDArray[np.float32]:
    """An image's embedding is the mean of its patches. So whatever is linear in it splits exactly over them."""
    return np.asarray(patches.mean(axis=(1, 2), dtype=np.float64), np.float32)
