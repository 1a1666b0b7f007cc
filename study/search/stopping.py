"""Which studies stop poor trials early, and the bar that earlier trials set for a later one."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from analysis.arrays import Floats
from analysis.performance.stopping import Bar, stopping_points
from study.config.spec import Spec
from study.fitting.jobs import Stopping
from study.metrics.base import FitMetric
from study.metrics.registry import metrics_named
from study.storage.folder import StudyFolder
from study.storage.keys import Batch, Trial
from study.storage.manifest import Manifest
from study.storage.trial_records import read_trial
from study.storage.trial_scores import as_if_complete, gains_by_split


def why_no_stopping(manifest: Manifest) -> str | None:
    """The reason that no trial of such a study can be stopped, if there is one."""
    spec = manifest.spec
    if spec.search == "grid":
        return "a grid runs every combination in full"
    if not spec.learns:
        return f"a {spec.search} search waits for no trial that another could be held against"
    if manifest.kind.long_fits:
        return "the fits of a trial on images run side by side"
    if not stopping_points(spec.folds * spec.repeats):
        return f"a trial of {spec.folds * spec.repeats} splits has too few to save any"
    for objective in metrics_named(spec.objectives):
        if not isinstance(objective, FitMetric):
            return f"the objective {objective.name} needs all of a trial's fits"
    return None


def stops_by_default(manifest: Manifest) -> bool:
    """A study that sets its own ε asks for all the trials within it, and stopping would leave some out."""
    return manifest.spec.epsilon is None and why_no_stopping(manifest) is None


def gains_of(spec: Spec, figures: Mapping[str, Any]) -> list[float]:
    """A trial's objectives, signed so that more is better."""
    return [metric.sign * figures[metric.name] for metric in metrics_named(spec.objectives)]


@dataclass(frozen=True)
class Standing:
    """What the search needs to know of a trial that has ended.

    Attributes
    ----------
    trial, row
        It, and its figures.
    gains
        Its objectives, signed so that more is better: estimates if it was stopped, and None if it failed.
    by_split
        (splits, objectives): the same on each split, if later trials can be held against it.
    """

    trial: Trial
    row: dict[str, Any]
    gains: list[float] | None
    by_split: Floats | None = None

    @classmethod
    def read(cls, folder: StudyFolder, trial: Trial) -> Self:
        """From the trial's search batch."""
        spec = folder.spec
        row = read_trial(folder, trial).row
        if row["status"] == "failed":
            return cls(trial, row, gains=None)
        gains = gains_of(spec, as_if_complete(row))
        if row["status"] == "stopped" or not spec.stop_early:
            return cls(trial, row, gains)
        fits = folder.fits(Batch("search", trial.number))
        return cls(trial, row, gains, gains_by_split(fits, spec.objectives, spec.seeds))


def stopping_for(trial: Trial, earlier: Sequence[Standing], spec: Spec, n_rows: int) -> Stopping | None:
    """What the trial is held against, unless it has no rival.

    Only trials of its own family count, so that each family's best is found, however poor it is beside another's.
    """
    rivals = [rival for rival in earlier if rival.by_split is not None and rival.trial.model == trial.model]
    if not rivals:
        return None
    bar = Bar.set_by(
        gains=np.array([rival.gains for rival in rivals]),
        by_split=np.array([rival.by_split for rival in rivals]),
        is_as_simple=np.array([_n_prototypes(rival.trial) <= _n_prototypes(trial) for rival in rivals]),
        folds=spec.folds,
        n_rows=n_rows,
    )
    return Stopping(bar, tuple(rival.trial.number for rival in rivals), tuple(spec.objectives))


def _n_prototypes(trial: Trial) -> int:
    count = trial.params.get("prototypes_per_class")
    return count if isinstance(count, int) else 0
