"""Find stored batches that have lost a file, and remove them so that a run makes them again."""

import logging
from collections.abc import Iterable, Mapping, Sequence

from study.errors import StudyError
from study.fitting.maps import PROTOTYPE_MAPS
from study.fitting.stages.registry import STAGES
from study.storage.batch_files import CONTENTS, MODELS, is_intact, read_contents, table_file
from study.storage.class_scores import CLASS_SCORES
from study.storage.folder import RUN_AGAIN, StudyFolder
from study.storage.keys import Batch, Trial

logger = logging.getLogger(__name__)

_FITS = table_file("fits")
# The earliest folders of format 1 have none of these files, and are whole without them.
_LATER_FILES = {table_file("prototypes"), table_file("epochs"), table_file("importance")}
_LATER_COLUMN = "davies_bouldin"  # their fits lack it, which tells them from a batch that has lost a file


def check_whole(folder: StudyFolder, batches: Iterable[Batch], trials: Sequence[Trial]) -> None:
    """Refuse to give results from batches that lack a file. This only lists the files, so it is quick."""
    for batch in batches:
        for part in folder.parts(batch):
            damage = _find_damage(folder, part, trials[part.trial], read_files=False)
            if damage is not None:
                raise StudyError(f"the batch {folder.path_of(part)} is damaged: {damage}. {RUN_AGAIN}")


def remove_damaged(folder: StudyFolder) -> None:
    """Remove each batch with a lost or changed file, and each that explains fits which are no longer there."""
    folder.check_trials_whole()
    trials = folder.trials()
    parts = [part for part in folder.stored_parts() if part.purpose in STAGES]
    # Those that read the search come last, so that they are never judged by a search batch that cannot be read.
    parts.sort(key=lambda part: STAGES[part.purpose].reads_search)
    for part in parts:
        stage = STAGES[part.purpose]
        searched = stage.search_behind(folder.spec, part)
        if stage.reads_search and not folder.has(searched):
            # On other hardware a fit comes out a little differently, and the model explained must be the one scored.
            logger.info("The batch %s is made again, since %s is.", part.name, searched.name)
            folder.remove_batch(part)
            continue
        damage = _find_damage(folder, part, trials[part.trial], read_files=True)
        if damage is not None:
            logger.warning("The batch %s is damaged, and is made again: %s.", part.name, damage)
            folder.remove_batch(part)


def _find_damage(folder: StudyFolder, part: Batch, trial: Trial, read_files: bool) -> str | None:
    """What is wrong with a stored batch, if anything. Files that are none of its own do not matter."""
    path = folder.path_of(part)
    present = {file.name for file in path.iterdir()}
    checksums: Mapping[str, str | None]
    if CONTENTS in present:
        try:
            checksums = read_contents(path)
        except (ValueError, TypeError):
            return f"{CONTENTS} cannot be read"
    else:
        checksums = dict.fromkeys(_files_of_stage(folder, part, trial))  # a batch of format 1 has no list

    if read_files:
        for name in sorted(checksums.keys() & present):
            if not is_intact(path / name, checksums[name]):
                return f"{name} is not as it was written"

    missing = checksums.keys() - present
    if missing and CONTENTS not in present:
        missing -= _never_written(folder, part, missing)
    if missing:
        return f"it lacks {' and '.join(sorted(missing))}"
    return None


def _files_of_stage(folder: StudyFolder, part: Batch, trial: Trial) -> set[str]:
    """The files that the batch's stage stores for such a trial."""
    stage = STAGES[part.purpose]
    tables = stage.tables(folder.manifest.family(trial.model), folder.data)
    if folder.manifest.format_version == 1:  # later on, nothing reads them
        tables |= stage.further_tables_in_format_1
    files = {table_file(name) for name in tables - {CLASS_SCORES, PROTOTYPE_MAPS}}  # format 1 has neither
    if _FITS in files:
        files.add(MODELS)
    return files


def _never_written(folder: StudyFolder, part: Batch, missing: set[str]) -> set[str]:
    """Those of the missing files that a batch of format 1 is whole without. The fits behind it tell."""
    stage = STAGES[part.purpose]
    if stage.reads_search:
        searched = stage.search_behind(folder.spec, part)
        fits = folder.table(searched, "fits")
    else:
        fits = folder.table(part, "fits")
        if fits is not None and not (fits["status"] == "complete").any():
            return missing  # failed fits leave nothing else
    if fits is not None and _LATER_COLUMN not in fits:
        return _LATER_FILES
    return set()
