"""The jobs that come before the search in a study with an encoder: each embeds some images, once."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from analysis.arrays import Ints
from analysis.images.near_duplicates import near_duplicates
from study.data.dataset import Dataset
from study.data.encoder.frozen import Encoder
from study.data.splits import draw_folds, splits_table
from study.errors import GO_ON, StudyError
from study.fitting.maps import CHECKED_IMAGES
from study.seeds import Stream, generator, sample
from study.storage.embedding_files import GROUPED_SPLITS, NEAR_DUPLICATES, part_content, part_files
from study.storage.folder import StudyFolder
from trainables.core.images import Bytes
from trainables.core.protocols import Checkpointer

CONTENT = "content"


@dataclass(frozen=True)
class EmbeddingJob:
    """The `images` at some `positions`, for the part of that `file`. They come with the job, so no worker needs all."""

    file: str
    positions: range
    images: Bytes
    kept_rows: Ints


def embed(encoder: Encoder, device: str, job: EmbeddingJob, checkpointer: Checkpointer | None) -> dict[str, bytes]:
    """Do a job, in a worker."""
    return {CONTENT: part_content(job.positions, encoder.patches(job.images, device), job.kept_rows)}


class EmbeddingSource:
    """Hands out the parts that a folder lacks, and stores them. `report` is told how many images are done, of all."""

    def __init__(self, folder: StudyFolder, report: Callable[[int, int], None]) -> None:
        self._folder = folder
        self._report = report
        data = folder.data
        self._kept_rows = sample(data.n_study_rows, CHECKED_IMAGES, generator(folder.spec.seed, Stream.MAPS))
        parts = part_files(len(data.rows))
        self._waiting = {file: positions for file, positions in parts.items() if not (folder.path / file).exists()}
        self._n_left = sum(map(len, self._waiting.values()))
        self._report_progress()

    def ready(self) -> bool:
        """Whether a job can start now."""
        return bool(self._waiting)

    def take(self) -> EmbeddingJob | None:
        if not self._waiting:
            return None
        file = next(iter(self._waiting))
        positions = self._waiting.pop(file)
        return EmbeddingJob(file, positions, self._folder.read_images(positions), self._kept_rows)

    def name(self, job: EmbeddingJob) -> str:
        return f"embedding-{job.positions.start}"

    def deliver(self, job: EmbeddingJob, files: Mapping[str, bytes]) -> None:
        self._folder.write(job.file, files[CONTENT])
        self._n_left -= len(job.positions)
        self._report_progress()

    def give_up(self, job: EmbeddingJob, reason: str) -> None:
        raise StudyError(f"the images from number {job.positions.start} on cannot be embedded: {reason}. {GO_ON}")

    def finish(self) -> str | None:
        """Once every part is stored, find the near-duplicates, and group them if asked. Return a line about them."""
        folder = self._folder
        embedded = folder.read_embedded(pd.DataFrame())
        if not np.isfinite(embedded.embeddings).all():
            raise StudyError("the encoder gave values that are not finite; choose another, and another --out")
        pairs = near_duplicates(embedded.embeddings.astype(np.float64), folder.data.labels)
        if embedded.are_grouped:
            data: Dataset = replace(folder.data, embedded=replace(embedded, near_duplicates=pairs))
            splits = splits_table(draw_folds(data.study_labels, data.groups, folder.spec))
            folder.write(GROUPED_SPLITS, splits.to_parquet(index=False))
        folder.write(NEAR_DUPLICATES, pairs.to_parquet(index=False))
        if pairs.empty:
            return None
        if embedded.are_grouped:
            return f"{len(pairs):,} images nearly repeat another, and stay in its fold."
        advice = "In a new study, --set images.near_duplicates=group keeps each with its like."
        return f"! {len(pairs):,} images nearly repeat another. {advice}"

    def _report_progress(self) -> None:
        n_images = len(self._folder.data.rows)
        self._report(n_images - self._n_left, n_images)
