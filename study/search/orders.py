"""What the scheduler sends to a worker, and what the worker makes of it.

An order names its batch, and the worker plans the fits from its copy of the folder. A batch is made whole, or in
pieces that a last order joins. Its files are the same either way.
"""

import pickle
import pkgutil
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from study.fitting.jobs import Job, Stopping, by_split
from study.fitting.output import Findings
from study.fitting.run_job import job_for, run_job
from study.fitting.stages.registry import STAGES
from study.search.stopping import Standing
from study.storage.folder import StoredFit, StudyFolder
from study.storage.folder_copy import FolderCopy
from study.storage.keys import Batch, FitKey, Trial
from trainables.core.protocols import Checkpointer

# A worker may answer with these beside a batch's files. They are pickled, and never enter the folder.
PIECE = "piece"
STANDING = "standing"
RELEASE_DEVICE = "trainables.core.torch_utils:release_device"  # by name, so that other workers import no torch


class Piece(NamedTuple):
    """One of `of` runs of neighbouring splits, from 0."""

    number: int
    of: int


@dataclass(frozen=True)
class Order:
    """The work on one batch.

    Attributes
    ----------
    batch, trial
        What to make, and for which configuration.
    stored
        The fits of the trial's search, for a stage that reads them.
    stopping
        For the search of a trial that may be stopped early.
    piece
        Which part to make, if not the whole.
    made_pieces
        All parts in order, if the work is only to join them.
    """

    batch: Batch
    trial: Trial
    stored: dict[FitKey, StoredFit] = field(default_factory=dict)
    stopping: Stopping | None = None
    piece: Piece | None = None
    made_pieces: tuple[bytes, ...] = ()

    @property
    def name(self) -> str:
        """One that is fit for a file."""
        return self.batch.name if self.piece is None else f"{self.batch.name}-piece{self.piece.number}"


def carry_out(
    folder: StudyFolder, order: Order, checkpointer: Checkpointer | None = None, gpu_models: tuple[str, ...] = ()
) -> Mapping[str, bytes]:
    """Do the work, in a worker. The families that `gpu_models` names use its GPU, and all others its CPU."""
    job = job_for(folder, order.batch, order.trial, order.stored)
    job = replace(job, stopping=order.stopping, device="cuda" if order.trial.model in gpu_models else "cpu")
    answer = _answer(folder, order, job, checkpointer)
    if job.device != "cpu":
        pkgutil.resolve_name(RELEASE_DEVICE)()  # other workers share the GPU's memory
    return answer


def _answer(folder: StudyFolder, order: Order, job: Job, checkpointer: Checkpointer | None) -> dict[str, bytes]:
    if order.piece is not None:
        return {PIECE: pickle.dumps(_make_piece(folder, job, order.piece))}

    if order.made_pieces:
        of_splits = [findings for piece in order.made_pieces for findings in pickle.loads(piece)]
        files = STAGES[order.batch.purpose].join(folder.data, job, of_splits).files()
    else:
        files = run_job(folder.data, job, checkpointer)

    if order.batch.purpose == "search" and order.batch.part is None:
        # This takes longer than all else that the driver does for a trial, and the driver has only one thread.
        standing = Standing.read(FolderCopy(folder).with_batch(order.batch, files), order.trial)
        files[STANDING] = pickle.dumps(standing)
    return files


def _make_piece(folder: StudyFolder, job: Job, piece: Piece) -> list[Findings]:
    """What each of the piece's splits gives. No piece knows enough to stop the trial, so the join decides that."""
    splits = by_split(replace(job, stopping=None))
    positions = np.array_split(np.arange(len(splits)), piece.of)[piece.number]
    stage = STAGES[job.batch.purpose]
    return [stage.run(folder.data, splits[position], None).findings for position in positions]
