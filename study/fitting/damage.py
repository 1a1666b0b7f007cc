"""Find stored batches that have lost a file, and remove them so that a run makes them again."""

import logging
from collections.abc import Iterable, Sequence

from study.errors import StudyError
from study.fitting.stages.registry import STAGES
from study.storage.batch_files import CONTENTS, MODELS, is_intact, read_contents, table_file
from study.storage.folder import RUN_AGAIN, StudyFolder
from study.storage.keys import Batch, Trial

logger = logging.getLogger(__name__)

_FITS = table_file("fits")
# The earliest folders of format 1 have none of these files, and are whole without them.
_LATER_FILES = {table_file("prototypes"), table_file("epochs"), table_file("importance")}


def check_whole(folder: StudyFolder, batches: Iterable[Batch], trials: Sequence[Trial]) -> None:
    """Refuse to give results from batches that lack a file. This only lists the files, so it is quick."""
    for batch in batches:
        for part in folder.parts(batch):
            damage = _find_damage(folder, part, trials[part.trial], read_files=False)
            if damage is not None:
                raise StudyError(f"the batch {folder.path_of(part)} is damaged: {damage}. {RUN_AGAIN}")


def remove_damaged(folder: StudyFolder) -> None:
    """Remove each batch with a lost or changed file, and each that explains fits which are no longer there."""
    trials = folder.trials()
    parts = [part for part in folder.stored_parts() if part.purpose in STAGES and part.trial < len(trials)]
    for part in parts:
        damage = _find_damage(folder, part, trials[part.trial], read_files=True)
        if damage is not None:
            logger.warning("The batch %s is damaged, and is made again: %s.", part.name, damage)
            folder.remove_batch(part)

    # On other hardware a fit comes out a little differently, and the model that is explained must be the one scored.
    for part in parts:
        searched = Batch("search", part.trial, part=part.part)
        if STAGES[part.purpose].reads_search and folder.has(part) and not folder.has(searched):
            logger.info("The batch %s is made again, since %s is.", part.name, searched.name)
            folder.remove_batch(part)


def _find_damage(folder: StudyFolder, part: Batch, trial: Trial, read_files: bool) -> str | None:
    """What is wrong with a stored batch, if anything."""
    path = folder.path_of(part)
    present = {file.name for file in path.iterdir()}
    checksums: dict[str, str] = {}
    if CONTENTS in present:
        try:
            checksums = read_contents(path)
        except (ValueError, TypeError):
            return f"{CONTENTS} cannot be read"
    if read_files:
        for name in sorted(present):
            if not is_intact(path / name, checksums.get(name)):
                return f"{name} is not as it was written"

    missing = checksums.keys() - present if CONTENTS in present else _missing_in_format_1(folder, part, trial, present)
    if missing:
        return f"it lacks {' and '.join(sorted(missing))}"
    return None


def _missing_in_format_1(folder: StudyFolder, part: Batch, trial: Trial, present: set[str]) -> set[str]:
    """A batch of format 1 has no list of its files, so its stage says which it should have."""
    stage = STAGES[part.purpose]
    expected = {table_file(name) for name in stage.tables(folder.manifest.family(trial.model), folder.data)}
    if _FITS in expected:
        expected.add(MODELS)
    missing = expected - present

    if missing and _FITS in present and not (folder.fits(part)["status"] == "complete").any():
        return set()  # failed fits leave nothing else
    if missing & _LATER_FILES:
        trained = Batch("search", part.trial, part=part.part) if stage.reads_search else part
        if not any((folder.path_of(trained) / name).exists() for name in _LATER_FILES):
            missing -= _LATER_FILES
    return missing
