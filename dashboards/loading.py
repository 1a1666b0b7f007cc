"""Find studies, and keep what was read and drawn of them until their folders change."""

import functools
from collections.abc import Callable, Hashable
from pathlib import Path

from streamlit import net_util

from study.errors import StudyError
from study.reporting.panels.base import Opened, Panel
from study.results.snapshot import Snapshot
from study.storage.folder import MANIFEST, StudyFolder

KEPT_STUDIES = 3
_kept: dict[Path, tuple[tuple[int, ...], Opened]] = {}


def stay_local() -> None:
    """A request from a foreign origin makes Streamlit look up this machine's addresses, and no option stops that."""
    net_util.get_external_ip = net_util.get_internal_ip = lambda: None  # type: ignore[assignment]


def find_studies(place: Path) -> list[Path]:
    """The study at that place, or those up to two folders below it, the latest first."""
    place = place.expanduser().resolve()
    if StudyFolder(place).holds_study:
        return [place]
    found = [*place.glob(f"*/{MANIFEST}"), *place.glob(f"*/*/{MANIFEST}")]
    if not found:
        raise StudyError(f"{str(place)!r} holds no study")
    return [file.parent for file in sorted(found, key=lambda file: -file.stat().st_mtime_ns)]


def state(path: Path) -> tuple[int, ...]:
    """It changes whenever the study does. The first entry changes with each run."""
    watched = [path / name for name in (MANIFEST, "trials", "batches")]
    return tuple(entry.stat().st_mtime_ns for entry in watched if entry.exists())


def current(path: Path) -> Opened:
    """The study as it is now. Within one run, trials that were read before are not read again."""
    now, (then, opened) = state(path), _kept.get(path, ((), None))
    if opened is None or now != then:
        known = opened.study.records if opened and now[:1] == then[:1] else None
        opened = Opened(Snapshot(StudyFolder(path), known))
        _kept.pop(path, None)
        _kept[path] = now, opened
        for old in list(_kept)[:-KEPT_STUDIES]:
            _kept.pop(old, None)
    return opened


@functools.lru_cache(16)
def at(opened: Opened, epsilon: float) -> Opened:
    return opened if epsilon == opened.study.study_epsilon else Opened(opened.study.at(epsilon))


@functools.lru_cache(64)
def exhibit(make: Callable[..., Panel], opened: Opened, *arguments: Hashable) -> Panel:
    return make(opened, *arguments)
