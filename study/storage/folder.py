"""The study folder, which docs/folder.md describes. Every file and batch appears whole, by a rename."""

import json
import os
import shutil
import uuid
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager, suppress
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
from study.data.encoder.embedded import Embedded
from study.data.encoder.frozen import Encoder
from study.data.preprocessing.assay import assay_of
from study.data.preprocessing.base import Preprocessor
from study.data.preprocessing.registry import read_preprocessor
from study.errors import GO_ON, StudyError
from study.storage.batch_files import CONTENTS, MODELS, READ_ERRORS, table_file, with_contents
from study.storage.embedding_files import EMBEDDING, GROUPED_SPLITS, NEAR_DUPLICATES, joined_parts, part_files
from study.storage.keys import KEY, Batch, FitKey, Trial
from study.storage.locks import is_held
from study.storage.manifest import FORMAT_VERSION, Manifest
from trainables.core.images import Bytes
from trainables.core.protocols import Arrays

MANIFEST = "study.json"
SUMMARY = "summary.json"
REPORT = "report.html"
INDEX = "index.safetensors"
LOG = "ray.log"
LOCK = ".study.lock"
PARTIAL = ".partial"  # holds what is being written, until its rename
REMOTE = ".remote"
DATA = "data"
IMAGES = "data/images.npy"
TRIALS = "trials"
BATCHES = "batches"
PICTURES = "pictures"
CHECKPOINTS = "checkpoints"
ENCODER_COPY = ".encoder"  # only on a cluster's head, which may reach no hub
OWN_NAMES = (
    *(MANIFEST, SUMMARY, REPORT, INDEX, LOG, LOCK, PARTIAL, REMOTE),
    *(DATA, EMBEDDING, TRIALS, BATCHES, PICTURES, CHECKPOINTS),
)

REMOTE_HOME = ".protostudy-runs"  # in the home folder of a cluster's head
RUN_AGAIN = "Run the study again, and it makes that batch anew."


@dataclass(frozen=True)
class StoredFit:
    """All that it takes to use a fit's model again."""

    preprocessor: Preprocessor
    arrays: Arrays


class StudyFolder:
    """Reads and writes one study. Reading needs no lock, and is safe while the study runs."""

    def __init__(self, path: str | os.PathLike[str]) -> None:
        self.path = Path(path).expanduser()

    @property
    def holds_study(self) -> bool:
        """Whether a study was begun here."""
        return (self.path / MANIFEST).is_file()

    @cached_property
    def manifest(self) -> Manifest:
        """The content of `study.json`."""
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
        """As the latest run left it."""
        return self.manifest.spec

    @cached_property
    def data(self) -> Dataset:
        """The study's rows. Images stay in their file."""
        features = self._frame("data/features.parquet")
        rows = self._frame("data/rows.parquet")
        sensitive = self._frame("data/sensitive.parquet").reindex(rows.index)  # without columns it has no rows
        images = None
        if self.manifest.image_shape:
            with self._reading(IMAGES) as path:
                images = np.load(path.resolve(), mmap_mode="r")
        roles = self.manifest.roles
        covariates = self._frame("data/covariates.parquet") if roles.covariates else pd.DataFrame()
        assay = assay_of(roles, self.spec)
        data = Dataset(features, rows, sensitive, self.manifest.classes, images, roles.logged, covariates, assay)
        if self.manifest.encoder is None:
            return data
        copy = self.path.resolve() / ENCODER_COPY
        encoder = Encoder(self.manifest.encoder, str(copy) if copy.is_dir() else None)
        embedded = None if self.awaits_embedding else self.read_embedded(self._frame(NEAR_DUPLICATES))
        return replace(data, encoder=encoder, embedded=embedded)

    @property
    def awaits_embedding(self) -> bool:
        """Whether the study has an encoder, and lacks any file of its work."""
        if self.manifest.encoder is None:
            return False
        files = [*part_files(self._n_rows), NEAR_DUPLICATES]
        if self._groups_near_duplicates:
            files.append(GROUPED_SPLITS)
        return not all((self.path / file).exists() for file in files)

    def read_embedded(self, near_duplicates: pd.DataFrame) -> Embedded:
        """The work of the encoder, once all its parts are stored."""
        parts = []
        for file in part_files(self._n_rows):
            with self._reading(file) as path:
                parts.append(safetensors.numpy.load_file(path))
        return joined_parts(parts, near_duplicates, self._groups_near_duplicates)

    def read_images(self, positions: range) -> Bytes:
        """A copy of some images. The file is mapped anew, so that what was read before does not stay in memory."""
        with self._reading(IMAGES) as path:
            return np.array(np.load(path, mmap_mode="r")[positions.start : positions.stop])

    @cached_property
    def _n_rows(self) -> int:
        return len(self._frame("data/rows.parquet"))

    @property
    def _groups_near_duplicates(self) -> bool:
        return self.spec.images.near_duplicates == "group"

    @cached_property
    def splits(self) -> pd.DataFrame:
        """As `splits_table` gave them."""
        return self._frame(GROUPED_SPLITS if self._groups_near_duplicates else "data/splits.parquet")

    def folds(self, purpose: str) -> Ints:
        """(repeats, rows): the fold that holds each row out, in the search or the confirmation."""
        return self._folds[purpose]

    @cached_property
    def _folds(self) -> dict[str, Ints]:
        by_purpose = self.splits.groupby("purpose")["fold"]
        return {str(purpose): folds.to_numpy().reshape(self.spec.repeats, -1) for purpose, folds in by_purpose}

    def trials(self) -> list[Trial]:
        """Every trial proposed so far, in order."""
        trials: list[Trial] = []
        while (self.path / _trial_file(len(trials))).exists():
            with self._reading(_trial_file(len(trials))) as path:
                trials.append(Trial(**json.loads(path.read_bytes())).with_former_values())
        return trials

    def parts(self, batch: Batch) -> list[Batch]:
        """The units in which a batch is run and stored: itself, or where fits are long, each of them."""
        if batch.part is not None or not self.manifest.kind.long_fits:
            return [batch]
        return [replace(batch, part=part) for part in range(batch.n_parts or self.spec.fits)]

    def part_with(self, batch: Batch, key: FitKey) -> Batch:
        """The unit that holds one fit of a cross-validation, or the refit."""
        parts = self.parts(batch)
        if len(parts) == 1:
            return parts[0]
        split = key.repeat * self.spec.folds + key.fold
        return parts[split * self.spec.seeds + key.seed]

    def path_of(self, part: Batch) -> Path:
        """The folder of one of those units."""
        return self.path / BATCHES / part.name

    def has(self, batch: Batch) -> bool:
        """Whether every part of the batch is stored."""
        return all(self.path_of(part).is_dir() for part in self.parts(batch))

    def is_of_format_1(self, batch: Batch) -> bool:
        """Whether a stored batch is that old. Such a one has no list of its files."""
        return not any((self.path_of(part) / CONTENTS).exists() for part in self.parts(batch))

    def stored_parts(self) -> list[Batch]:
        """All that the folder holds, also of an earlier recommendation."""
        parsed = [Batch.parse(path.name) for path in sorted(self.path.glob(f"{BATCHES}/*/"))]
        return [part for part in parsed if part is not None]

    def table(self, batch: Batch, name: str) -> pd.DataFrame | None:
        """A batch's table of that name, if it has one."""
        files = [batch_file(part, table_file(name)) for part in self.parts(batch)]
        found = [self._frame(file) for file in files if self._holds(file)]
        return pd.concat(found, ignore_index=True) if found else None

    def fits(self, batch: Batch) -> pd.DataFrame:
        """One row for each fit of a batch that trains."""
        tables = [self._frame(batch_file(part, table_file("fits"))) for part in self.parts(batch)]
        return pd.concat(tables, ignore_index=True)

    def stored_fits(self, batch: Batch, only: Collection[str] | None = None) -> dict[FitKey, StoredFit]:
        """Each complete fit, with all its arrays or `only` those of these names."""
        stored = {}
        neighbours = self.data.features if self.spec.preprocess.impute == "neighbours" else None
        for part in self.parts(batch):
            fits = self.fits(part)
            complete = fits[fits["status"] == "complete"]
            if complete.empty:
                continue
            keys = [FitKey(*numbers) for numbers in complete[KEY].to_numpy().tolist()]
            with self._reading(batch_file(part, MODELS)) as path:
                arrays = _read_arrays(path, keys, only)
                for key, text in zip(keys, complete["coding"], strict=True):
                    stored[key] = StoredFit(read_preprocessor(text, neighbours), arrays[key])
        return stored

    def check_trials_whole(self) -> None:
        """Refuse batches whose trial is lost, since another proposal could take its number, and so their scores.

        Only the holder of the lock may ask.
        """
        n_trials = len(self.trials())
        if any(part.trial >= n_trials for part in self.stored_parts()):
            raise StudyError(
                f"{self.path / _trial_file(n_trials)} is missing. Put it back, or delete all that "
                f"{TRIALS} and {BATCHES} hold of trial {n_trials} and of later ones."
            )

    def check_free(self) -> None:
        """Refuse a place that holds anything but a study, or what an interrupted start left of one."""
        if self.holds_study or not self.path.exists():
            return
        if not self.path.is_dir():
            raise StudyError(f"--out {str(self.path)!r} is a file, not a folder")
        names = {entry.name for entry in self.path.iterdir()} - {".DS_Store"}
        left_by_a_start = LOCK in names and names <= {LOCK, PARTIAL, DATA}
        if names and not left_by_a_start:
            raise StudyError(f"{str(self.path)!r} is not empty and holds no study; choose another --out")

    @property
    def is_locked(self) -> bool:
        """Whether a run is working here now."""
        return is_held(self.path / LOCK)

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Be the folder's only writer."""
        self.path.mkdir(parents=True, exist_ok=True)
        try:
            held = filelock.FileLock(self.path / LOCK).acquire(timeout=1)
        except filelock.Timeout:
            raise StudyError(f"another run is working in {str(self.path)!r}") from None
        except (OSError, NotImplementedError) as error:
            raise StudyError(
                f"{str(self.path)!r} cannot be locked against a second run ({error}). Some network drives have no "
                "locks; choose another --out"
            ) from None
        with held:
            self.__dict__.pop("manifest", None)  # another run may have changed it
            shutil.rmtree(self.path / PARTIAL, ignore_errors=True)
            try:
                yield
            finally:
                shutil.rmtree(self.path / PARTIAL, ignore_errors=True)

    def write_data(self, data: Dataset, splits: pd.DataFrame) -> None:
        """Store the rows and their folds."""
        frames = {"features": data.features, "rows": data.rows, "sensitive": data.sensitive, "splits": splits}
        if not data.covariates.empty:
            frames["covariates"] = data.covariates
        for name, frame in frames.items():
            self.write(f"{DATA}/{name}.parquet", frame.to_parquet(index=False))
        if data.images is not None:
            with self._staged(IMAGES) as staged, _writing_through(staged) as file:
                np.save(file, data.images)

    def write_manifest(self, manifest: Manifest) -> None:
        """Replace `study.json`."""
        self.write(MANIFEST, manifest.model_dump_json(indent=2).encode())
        self.__dict__["manifest"] = manifest

    def write_trial(self, trial: Trial) -> None:
        """Store a proposal, before any of its fits runs."""
        self.write(_trial_file(trial.number), json.dumps(asdict(trial), indent=2).encode())

    def write_batch(self, part: Batch, files: Mapping[str, bytes]) -> None:
        """Store a job's files with a list of them, and drop its checkpoint."""
        self.write_folder(f"{BATCHES}/{part.name}", with_contents(files))
        (self.path / CHECKPOINTS / part.name).unlink(missing_ok=True)

    def write_folder(self, name: str, files: Mapping[str, bytes]) -> None:
        """Create a folder with exactly these files."""
        with self._staged(name) as staged:
            staged.mkdir()
            for file_name, content in files.items():
                with _writing_through(staged / file_name) as file:
                    file.write(content)

    def remove_batch(self, part: Batch) -> None:
        """Make it vanish whole, as it appeared."""
        doomed = self.path / PARTIAL / uuid.uuid4().hex
        doomed.parent.mkdir(exist_ok=True)
        self.path_of(part).replace(doomed)
        shutil.rmtree(doomed, ignore_errors=True)

    def write(self, name: str, content: bytes) -> None:
        """Create or replace one file."""
        with self._staged(name) as staged, _writing_through(staged) as file:
            file.write(content)

    @contextmanager
    def _staged(self, name: str) -> Iterator[Path]:
        """A path to write to, which then gets that name."""
        staged = self.path / PARTIAL / uuid.uuid4().hex
        final = self.path / name
        try:
            staged.parent.mkdir(exist_ok=True)
            final.parent.mkdir(exist_ok=True)
            yield staged
            staged.replace(final)
        except OSError as error:
            _discard(staged)  # and nothing beside it, which another thread may be writing
            raise StudyError(f"{final} cannot be written: {error.strerror or error}. {GO_ON}") from None

    def _holds(self, name: str) -> bool:
        return (self.path / name).exists()

    def _frame(self, name: str) -> pd.DataFrame:
        with self._reading(name) as path:
            return pd.read_parquet(path)

    @contextmanager
    def _reading(self, name: str) -> Iterator[Path]:
        """The path of that name. A failure to read it becomes an error that names it."""
        try:
            yield self.path / name
        except READ_ERRORS as error:
            cause = "it is missing" if isinstance(error, FileNotFoundError) else str(error).splitlines()[0]
            message = f"{self.path / name} cannot be read: {cause}."
            if name.startswith(BATCHES):
                message += f" {RUN_AGAIN}"
            if name.startswith(EMBEDDING):
                message += " Delete it and run the study again, which makes it anew."
            raise StudyError(message) from None


def _discard(path: Path) -> None:
    with suppress(OSError):
        if path.is_dir():
            shutil.rmtree(path)
        else:
            path.unlink()


def _trial_file(number: int) -> str:
    return f"{TRIALS}/{number:04d}.json"


def batch_file(part: Batch, name: str) -> str:
    """The path of a batch's file, within the study folder."""
    return f"{BATCHES}/{part.name}/{name}"


def _read_arrays(path: Path, keys: list[FitKey], only: Collection[str] | None) -> dict[FitKey, Arrays]:
    arrays: dict[FitKey, Arrays] = {}
    with safetensors.safe_open(path, "numpy") as file:
        full_names = file.keys()
        for key in keys:
            names = [name.removeprefix(key.prefix) for name in full_names if name.startswith(key.prefix)]
            arrays[key] = {name: file.get_tensor(key.prefix + name) for name in names if not only or name in only}
    return arrays


@contextmanager
def _writing_through(path: Path) -> Iterator[BinaryIO]:
    """Reach the disk before the rename, or a power cut could leave an empty file under the final name."""
    with path.open("wb") as file:
        yield file
        file.flush()
        os.fsync(file.fileno())


def check_unclaimed(folder: StudyFolder, where: str | Path) -> None:
    """Refuse a study that runs on another cluster.

    Two runs of one study could propose different trials under one number, if their hardware differs.
    """
    mark = folder.path / REMOTE
    if not mark.is_file():
        return
    _, _, cluster_file = mark.read_text().partition("\n")
    if cluster_file != str(where):
        raise StudyError(
            f"{str(folder.path)!r} has a run on another cluster. Attach to it with --address {cluster_file}. "
            f"To give up what has not arrived, delete {mark}, and ~/{REMOTE_HOME} on that head."
        )
