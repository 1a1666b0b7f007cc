"""Find studies, and keep what was read and drawn of them until their folders change."""

import functools
from collections.abc import Callable, Hashable
from pathlib import Path
from typing import NamedTuple

from streamlit import net_util

from study.reporting.panels.base import Panel, StudyView
from study.results.snapshot import Snapshot
from study.storage.folder import BATCHES, MANIFEST, TRIALS, StudyFolder

MAX_KEPT_STUDIES = 6


class Changes(NamedTuple):
    """When each part of a study folder last changed, in nanoseconds; 0 for a part that is not there.

    The manifest changes once with each run.
    """

    manifest: int
    trials: int
    batches: int


class _Kept(NamedTuple):
    changes: Changes
    view: StudyView


# The one that was read last comes last. Streamlit runs each tab in a thread, and all share this.
_kept_studies: dict[Path, _Kept] = {}


def stay_local() -> None:
    """A request from a foreign origin makes Streamlit look up this machine's addresses, and no option stops that."""
    net_util.get_external_ip = lambda: None  # type: ignore[assignment]
    net_util.get_internal_ip = lambda: None


def find_studies(place: Path) -> list[Path]:
    """Return the study at that place, or those up to two folders below it, the latest first."""
    place = place.expanduser().resolve()
    if StudyFolder(place).holds_study:
        return [place]
    manifests = [*place.glob(f"*/{MANIFEST}"), *place.glob(f"*/*/{MANIFEST}")]
    manifests.sort(key=_changed_at, reverse=True)
    return [manifest.parent for manifest in manifests]


def last_changes(path: Path) -> Changes:
    """Return a value that changes whenever the study does."""
    return Changes(_changed_at(path / MANIFEST), _changed_at(path / TRIALS), _changed_at(path / BATCHES))


def _changed_at(path: Path) -> int:
    return path.stat().st_mtime_ns if path.exists() else 0


def open_study(path: Path) -> StudyView:
    """Return the study as it is now. Within one run, trials that were read before are not read again."""
    changes = last_changes(path)
    kept = _kept_studies.get(path)
    if kept is not None and kept.changes == changes:
        return kept.view

    known_trials = None
    if kept is not None and kept.changes.manifest == changes.manifest:
        known_trials = kept.view.snapshot.records
    view = StudyView(Snapshot(StudyFolder(path), known_trials))
    _ = view.data  # a folder that lacks its rows should fail here, and not in the middle of a page

    _kept_studies.pop(path, None)
    _kept_studies[path] = _Kept(changes, view)
    for oldest in list(_kept_studies)[:-MAX_KEPT_STUDIES]:
        _kept_studies.pop(oldest, None)
    return view


def is_current(snapshot: Snapshot) -> bool:
    """Whether the folder is still as it was when `open_study` gave that snapshot."""
    kept = _kept_studies.get(snapshot.folder.path)
    return kept is not None and kept.view.snapshot is snapshot and kept.changes == last_changes(snapshot.folder.path)


@functools.lru_cache(maxsize=16)
def at_epsilon(view: StudyView, epsilon: float) -> StudyView:
    """Return the study with the close-to-optimum set of that ε."""
    if epsilon == view.snapshot.study_epsilon:
        return view
    return StudyView(view.snapshot.at(epsilon))


@functools.lru_cache(maxsize=64)
def panel(make: Callable[..., Panel], view: StudyView, **options: Hashable) -> Panel:
    """Return `make(view, **options)`, which is computed only once."""
    return make(view, **options)
