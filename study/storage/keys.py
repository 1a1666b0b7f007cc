"""Trials, and the batches of fits that a study consists of."""

import hashlib
import re
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from study.config.spec import Spec
from trainables.core.protocols import Value
from trainables.registry import former_values

_BATCH_NAME = re.compile(
    r"(?P<purpose>[a-z_]+)-(?P<trial>\d{4,})(-(?P<key>[0-9a-f]{8}))?(-(?P<shuffle>\d+))?(-fit(?P<part>\d+))?"
)


@dataclass(frozen=True)
class Trial:
    """One configuration: a model family, and a value for each of its parameters.

    Its proposal used the scores of all earlier trials but the `unseen`. That is None if it used none, or is old.
    """

    number: int
    model: str
    params: dict[str, Value]
    unseen: tuple[int, ...] | None = None

    def __post_init__(self) -> None:
        """JSON has no tuples, so a stored trial has lists in their place."""
        as_given = {name: tuple(value) if isinstance(value, list) else value for name, value in self.params.items()}
        object.__setattr__(self, "params", as_given)
        object.__setattr__(self, "unseen", None if self.unseen is None else tuple(self.unseen))

    @property
    def seen(self) -> list[int]:
        """The trials whose scores its proposal is recorded to have used."""
        return [] if self.unseen is None else sorted(set(range(self.number)).difference(self.unseen))

    def with_former_values(self) -> "Trial":
        """A stored trial as it ran, with a value for each parameter that is younger than it."""
        missing = {name: value for name, value in former_values(self.model).items() if name not in self.params}
        return replace(self, params={**self.params, **missing})


@dataclass(frozen=True)
class Batch:
    """One unit of work, whose name is its key in the folder. Get one from its stage.

    Attributes
    ----------
    purpose
        The name of its stage.
    trial
        The number of the trial whose configuration it fits.
    explain_key
        Stands for the explain settings, in the batches that compute Shapley values and PFI.
    shuffle
        Counts the batches of a stage that has many for one trial.
    part
        Long fits are run and stored one by one. Then this counts the fits of the whole.
    n_parts
        How many such parts there would be, unless there is one for each fit of a trial.
    """

    purpose: str
    trial: int
    explain_key: str | None = None
    shuffle: int | None = None
    part: int | None = None
    n_parts: int | None = field(default=None, compare=False)

    @property
    def name(self) -> str:
        """That of its folder."""
        name = f"{self.purpose}-{self.trial:04d}"
        if self.explain_key is not None:
            name += f"-{self.explain_key}"
        if self.shuffle is not None:
            name += f"-{self.shuffle}"
        if self.part is not None:
            name += f"-fit{self.part}"
        return name

    @classmethod
    def parse(cls, name: str) -> "Batch | None":
        """The batch of that name, if it is the name of one."""
        match = _BATCH_NAME.fullmatch(name)
        if match is None:
            return None
        shuffle = None if match["shuffle"] is None else int(match["shuffle"])
        part = None if match["part"] is None else int(match["part"])
        return cls(match["purpose"], int(match["trial"]), match["key"], shuffle, part)


def explain_key(spec: Spec) -> str:
    """A short key of the explain settings that differ from their defaults.

    A new setting therefore renames no stored batch; a changed default needs a migration.
    """
    settings = spec.explain.model_dump_json(exclude_defaults=True)
    return hashlib.sha256(settings.encode()).hexdigest()[:8]


class FitKey(NamedTuple):
    """Which fit of a batch. `seed` counts the seeds of one split from 0."""

    repeat: int
    fold: int
    seed: int

    @property
    def prefix(self) -> str:
        """Of the names of its arrays."""
        return f"{self.repeat}/{self.fold}/{self.seed}/"

    @property
    def in_words(self) -> str:
        """As readers count, from 1. The first seed goes without saying."""
        words = f"repeat {self.repeat + 1}, fold {self.fold + 1}"
        return f"{words}, seed {self.seed + 1}" if self.seed else words


FIRST_FIT = FitKey(repeat=0, fold=0, seed=0)
KEY = list(FitKey._fields)  # the columns that lead every table of a batch
