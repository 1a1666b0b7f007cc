"""Trials, and the batches of fits that a study consists of."""

import hashlib
from dataclasses import dataclass
from typing import Literal, NamedTuple, TypeAlias

from study.config.spec import Spec
from trainables.core.protocols import Value

Purpose: TypeAlias = Literal["search", "confirm", "reseed", "explain", "pfi", "shuffle", "refit", "yardsticks"]


@dataclass(frozen=True)
class Trial:
    """One configuration."""

    number: int
    model: str
    params: dict[str, Value]


@dataclass(frozen=True)
class Batch:
    """One unit of work, whose name is its key in the folder.

    `explain_key` stands for the explain settings, in the batches that compute Shapley values and PFI. On images the
    work is done and stored fit by fit; `part` then counts the fits of the whole.
    """

    purpose: Purpose
    trial: int
    explain_key: str | None = None
    shuffle: int | None = None
    part: int | None = None

    @property
    def name(self) -> str:
        parts = (self.purpose, f"{self.trial:04d}", self.explain_key, self.shuffle)
        last = "" if self.part is None else f"-fit{self.part}"
        return "-".join(str(part) for part in parts if part is not None) + last

    def size(self, spec: Spec) -> int:
        """The number of parts that the whole has on images."""
        return {"refit": 1, "yardsticks": 1, "shuffle": spec.folds, "reseed": spec.folds}.get(self.purpose, spec.fits)


def explain_key(spec: Spec) -> str:
    """A short key of the explain settings that differ from their defaults.

    A new setting therefore renames no stored batch; a changed default needs a migration.
    """
    return hashlib.sha256(spec.explain.model_dump_json(exclude_defaults=True).encode()).hexdigest()[:8]


class FitKey(NamedTuple):
    """Which fit of a batch. `seed` counts the seeds of one split from 0."""

    repeat: int
    fold: int
    seed: int

    @property
    def prefix(self) -> str:
        return f"{self.repeat}/{self.fold}/{self.seed}/"
