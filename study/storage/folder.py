"""The study folder, which docs/folder.md describes. Every file and batch appears whole, by a rename."""

import json
import os
import shutil
import uuid
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import BinaryIO

import filelock
import numpy as np
import pandas as pd
import safetensors.numpy

from analysis.arrays import Ints
from study.config.spec import Spec
from study.data.dataset import Dataset
from study.data.preprocessing import PixelPreprocessor, TablePreprocessor, read_preprocessor
from study.errors import StudyError
from study.storage.keys import Batch, FitKey, Trial
from study.storage.manifest import FORMAT_VERSION, Manifest
from trainables.core.protocols import Arrays

MANIFEST, SUMMARY, LOG, LOCK, PARTIAL = "study.json", "summary.json", "ray.log", ".study.lock", ".partial"
IMAGES, PICTURES, REPORT, INDEX = "data/images.npy", "pictures", "report.html", "index.safetensors"
CHECKPOINTS, REMOTE = "checkpoints", ".remote"
OWN_NAMES: tuple[str, ...] = (MANIFEST, SUMMARY, LOG, LOCK, PARTIAL, PICTURES, REPORT, INDEX, CHECKPOINTS, REMOTE)
OWN_NAMES += ("data", "trials", "batches")
REMOTE_HOME = ".protostudy-runs"  # in the home folder of a cluster's head
GO_ON = "Finished batches are kept, and the same command goes on from them."


@dataclass(frozen=True)
class StoredFit:
    coding: TablePreprocessor | PixelPreprocessor
    arrays: Arrays


def batch_files(tables: Mapping[str, pd.DataFrame], models: Mapping[FitKey, Arrays]) -> dict[str, bytes]:
    """A batch as file names and contents."""
    files = {f"{name}.parquet": table.to_parquet(index=False) for name, table in tables.items()}
    if models:
        named = {key.prefix + name: a.copy(order="C") for key, arrays in models.items() for name, a in arrays.items()}
        files["models.safetensors"] = safetensors.numpy.save(named)
    return files


class StudyFolder:
    """Reads and writes one study. Reading needs no lock, and is safe while the study runs."""

    def __init__(self, path: str | os.PathLike[str]) -> None:
        self.path = Path(path).expanduser()

    @property
    def holds_study(self) -> bool:
        return (self.path / MANIFEST).is_file()

    @cached_property
    def manifest(self) -> Manifest:
        if not self.holds_study:
            raise StudyError(f"{str(self.path)!r} holds no study")
        with self._reading(MANIFEST) as path:
            stored = json.loads(path.read_bytes())
            version = stored.get("format_version") if isinstance(stored, dict) else None
            if isinstance(version, int) and version > FORMAT_VERSION:
                raise StudyError(
                    f"{str(self.path)!r} has format {version}, from a newer protostudy; upgrade to open it"
                )
            return Manifest.model_validate(stored)

    @property
    def spec(self) -> Spec:
        return self.manifest.spec

    @cached_property
    def data(self) -> Dataset:
        features, rows = self._frame("data/features.parquet"), self._frame("data/rows.parquet")
        sensitive = self._frame("data/sensitive.parquet").reindex(rows.index)
        with self._reading(IMAGES) as path:
            images = np.load(path.resolve(), mmap_mode="r") if self.manifest.image_shape else None
        return Dataset(features, rows, sensitive, self.manifest.classes, images, self.manifest.roles.logged)

    @cached_property
    def splits(self) -> pd.DataFrame:
        return self._frame("data/splits.parquet")

    def folds(self, purpose: str) -> Ints:
        """(repeats, rows): the fold that holds each row out, in the search or the confirmation."""
        return self.splits.loc[self.splits["purpose"] == purpose, "fold"].to_numpy().reshape(self.spec.repeats, -1)

    def trials(self) -> list[Trial]:
        """Every trial proposed so far, in order."""
        trials: list[Trial] = []
        while (self.path / (name := _trial_file(len(trials)))).exists():
            with self._reading(name) as path:
                trials.append(Trial(**json.loads(path.read_bytes())))
        return trials

    def parts(self, batch: Batch) -> list[Batch]:
        """The units in which a batch is run and stored: itself, or on images each of its fits."""
        if batch.part is not None or self.manifest.image_shape is None:
            return [batch]
        return [replace(batch, part=part) for part in range(batch.size(self.spec))]

    def has(self, batch: Batch) -> bool:
        return all((self.path / "batches" / part.name).is_dir() for part in self.parts(batch))

    def table(self, batch: Batch, name: str) -> pd.DataFrame | None:
        """A batch's table of that name, if it has one."""
        files = [f"batches/{part.name}/{name}.parquet" for part in self.parts(batch)]
        found = [self._frame(file) for file in files if (self.path / file).exists()]
        return pd.concat(found, ignore_index=True) if found else None

    def fits(self, batch: Batch) -> pd.DataFrame:
        files = [f"batches/{part.name}/fits.parquet" for part in self.parts(batch)]
        return pd.concat(map(self._frame, files), ignore_index=True)

    def stored_fits(self, batch: Batch, only: Collection[str] | None = None) -> dict[FitKey, StoredFit]:
        """The coding and the arrays of each complete fit: all of them, or `only` those with these names."""
        stored = {}
        for part in self.parts(batch):
            fits = self.fits(part).query("status == 'complete'")
            if fits.empty:
                continue
            with (
                self._reading(f"batches/{part.name}/models.safetensors") as path,
                safetensors.safe_open(path, "numpy") as file,
            ):
                held = file.keys()
                for numbers, coding in zip(fits[list(FitKey._fields)].to_numpy().tolist(), fits["coding"], strict=True):
                    key = FitKey(*numbers)
                    names = [name.removeprefix(key.prefix) for name in held if name.startswith(key.prefix)]
                    arrays = {name: file.get_tensor(key.prefix + name) for name in names if not only or name in only}
                    stored[key] = StoredFit(read_preprocessor(coding), arrays)
        return stored

    def check_free(self) -> None:
        """Refuse a place that holds anything but a study, or what an interrupted start left of one."""
        if self.holds_study or not self.path.exists():
            return
        if not self.path.is_dir():
            raise StudyError(f"--out {str(self.path)!r} is a file, not a folder")
        names = {entry.name for entry in self.path.iterdir()} - {".DS_Store"}
        if names and not (LOCK in names and names <= {LOCK, PARTIAL, "data"}):
            raise StudyError(f"{str(self.path)!r} is not empty and holds no study; choose another --out")

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Be the folder's only writer."""
        self.path.mkdir(parents=True, exist_ok=True)
        try:
            held = filelock.FileLock(self.path / LOCK).acquire(timeout=1)
        except filelock.Timeout:
            raise StudyError(f"another run is working in {str(self.path)!r}") from None
        with held:
            self.__dict__.pop("manifest", None)  # another run may have changed it
            shutil.rmtree(self.path / PARTIAL, ignore_errors=True)
            yield
            shutil.rmtree(self.path / PARTIAL, ignore_errors=True)

    def write_data(self, data: Dataset, splits: pd.DataFrame) -> None:
        frames = {"features": data.features, "rows": data.rows, "sensitive": data.sensitive, "splits": splits}
        for name, frame in frames.items():
            self.write(f"data/{name}.parquet", frame.to_parquet(index=False))
        if data.images is not None:
            with self._staged(IMAGES) as staged, _writing_through(staged) as file:
                np.save(file, data.images)

    def write_manifest(self, manifest: Manifest) -> None:
        self.write(MANIFEST, manifest.model_dump_json(indent=2).encode())
        self.__dict__["manifest"] = manifest

    def write_trial(self, trial: Trial) -> None:
        self.write(_trial_file(trial.number), json.dumps(asdict(trial), indent=2).encode())

    def write_batch(self, batch: Batch, files: Mapping[str, bytes]) -> None:
        self.write_folder(f"batches/{batch.name}", files)
        (self.path / CHECKPOINTS / batch.name).unlink(missing_ok=True)

    def write_folder(self, name: str, files: Mapping[str, bytes]) -> None:
        with self._staged(name) as staged:
            staged.mkdir()
            for own, content in files.items():
                with _writing_through(staged / own) as file:
                    file.write(content)

    def write(self, name: str, content: bytes) -> None:
        with self._staged(name) as staged, _writing_through(staged) as file:
            file.write(content)

    @contextmanager
    def _staged(self, name: str) -> Iterator[Path]:
        staged, final = self.path / PARTIAL / uuid.uuid4().hex, self.path / name
        try:
            for path in (staged, final):
                path.parent.mkdir(exist_ok=True)
            yield staged
            staged.replace(final)
        except OSError as error:
            shutil.rmtree(staged.parent, ignore_errors=True)
            raise StudyError(f"{final} cannot be written: {error.strerror or error}. {GO_ON}") from None

    def _frame(self, name: str) -> pd.DataFrame:
        with self._reading(name) as path:
            return pd.read_parquet(path)

    @contextmanager
    def _reading(self, name: str) -> Iterator[Path]:
        try:
            yield self.path / name
        except (OSError, ValueError, TypeError, safetensors.SafetensorError) as error:
            remedy = (
                " Delete its batch's folder, and the next run makes it again." if name.startswith("batches") else ""
            )
            raise StudyError(f"{self.path / name} cannot be read: {str(error).splitlines()[0]}.{remedy}") from None


def _trial_file(number: int) -> str:
    return f"trials/{number:04d}.json"


@contextmanager
def _writing_through(path: Path) -> Iterator[BinaryIO]:
    """Reach the disk before the rename, or a power cut could leave an empty file under the final name."""
    with path.open("wb") as file:
        yield file
        file.flush()
        os.fsync(file.fileno())


def check_unclaimed(folder: StudyFolder, where: str | Path) -> None:
    """Two runs of one study could propose different trials under one number, if their hardware differs."""
    if (mark := folder.path / REMOTE).is_file() and (other := mark.read_text().partition("\n")[2]) != str(where):
        raise StudyError(
            f"{str(folder.path)!r} has a run on another cluster. Attach to it with --address {other}. To give up what "
            f"has not arrived, delete {mark}, and ~/{REMOTE_HOME} on that head."
        )
