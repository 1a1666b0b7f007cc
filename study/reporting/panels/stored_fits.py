"""Read what a single fit of the search has stored, for the panels that show one."""

from collections.abc import Sequence

from study.reporting.panels.base import NotAvailable, StudyView
from study.storage.folder import BATCHES, StoredFit
from study.storage.keys import Batch, FitKey


class NotStored(NotAvailable):
    """A trial ran before studies stored what a panel needs."""

    def __init__(self, trial: int, purpose: str = "search") -> None:
        files = f"{BATCHES}/{Batch(purpose, trial).name}*"
        super().__init__(f"Trial {trial} was stored without this. Delete {files}, and the next run makes it again.")


def trial_with_prototypes(view: StudyView, asked: int | None) -> int:
    """Return the trial asked for, or else the recommended one, provided that its model has prototypes."""
    trial = view.trial(asked)
    if "prototypes" in view.family_of(trial).missing:
        raise NotAvailable("This needs a trial with prototypes; select one of another model.")
    return trial


def stored_fit(view: StudyView, trial: int, key: FitKey, arrays: Sequence[str] = ()) -> StoredFit:
    """Return a fit of the trial's search with the arrays of those names, or else with all."""
    part = view.folder.part_with(Batch("search", trial), key)
    fit = view.folder.stored_fits(part, only=arrays)[key]
    if len(fit.arrays) < len(arrays):
        raise NotStored(trial)
    return fit
