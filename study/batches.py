"""Trials, and the batches of fits that a study consists of."""

import hashlib
from dataclasses import dataclass
from typing import Literal, TypeAlias

from analysis.selection import Selection
from study.spec import Spec
from trainables.contract import Value

Purpose: TypeAlias = Literal["search", "confirm", "explain", "shuffle", "refit"]


@dataclass(frozen=True)
class Trial:
    """One configuration."""

    number: int
    model: str
    params: dict[str, Value]


@dataclass(frozen=True)
class Batch:
    """One unit of work, whose name is its key in the folder.

    `recipe` stands for the explain settings, in the batches that compute Shapley values and PFI.
    """

    purpose: Purpose
    trial: int
    recipe: str | None = None
    shuffle: int | None = None

    @property
    def name(self) -> str:
        parts = (self.purpose, f"{self.trial:04d}", self.recipe, self.shuffle)
        return "-".join(str(part) for part in parts if part is not None)


def recipe(spec: Spec) -> str:
    """A short key of the explain settings that differ from their defaults.

    A new setting therefore renames no stored batch; a changed default needs a migration.
    """
    return hashlib.sha256(spec.explain.model_dump_json(exclude_defaults=True).encode()).hexdigest()[:8]


def follow_up(spec: Spec, selection: Selection) -> list[Batch]:
    """The batches that come after the search, the longest first."""
    chosen, key = selection.recommended, recipe(spec)
    return [
        Batch("confirm", chosen, key),
        *(Batch("explain", trial, key) for trial in selection.to_explain(spec.explain_trials)),
        *(Batch("shuffle", chosen, key, number) for number in range(spec.shuffles)),
        Batch("refit", chosen),
    ]
