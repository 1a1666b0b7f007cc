"""`index.safetensors`: the records of all trials in one file, so that a large study opens quickly.

It only repeats the batches. A trial that it lacks, or whose batch has changed since, is read from the batch.
"""

import json
from collections.abc import Mapping

import safetensors.numpy

from analysis.explanations.profiles import Profiles
from study.storage.batch_files import READ_ERRORS, fingerprint
from study.storage.folder import INDEX, StudyFolder
from study.storage.keys import Batch
from study.storage.trial_records import TrialRecord, figure_columns
from trainables.core.protocols import Arrays

LAYOUT = "layout 7"  # raise it with any change to what a record holds or means; a new metric needs none


def write_index(folder: StudyFolder, records: Mapping[int, TrialRecord]) -> None:
    """Store those records, which must be of the batches that the folder holds now."""
    arrays: Arrays = {}
    entries = []
    for number, record in records.items():
        arrays[f"{number}/scores"] = record.scores
        arrays[f"{number}/predicted"] = record.predicted
        arrays[f"{number}/row_scores"] = record.row_scores
        for kind, profiles in record.profiles.items():
            arrays[f"{number}/{kind}/keys"] = profiles.keys
            arrays[f"{number}/{kind}/values"] = profiles.values
        entries.append({"row": record.row, "kinds": list(record.profiles), "batch": _fingerprint(folder, number)})
    contiguous = {name: array.copy(order="C") for name, array in arrays.items()}
    folder.write(INDEX, safetensors.numpy.save(contiguous, {LAYOUT: json.dumps(entries)}))


def read_index(folder: StudyFolder) -> dict[int, TrialRecord]:
    """The records that still hold, by trial."""
    try:
        return _read_index(folder)
    except (*READ_ERRORS, KeyError):
        return {}  # it is missing or damaged, and the batches hold all that it does


def _read_index(folder: StudyFolder) -> dict[int, TrialRecord]:
    columns = set(figure_columns())
    records = {}
    with safetensors.safe_open(folder.path / INDEX, "numpy") as file:
        metadata = file.metadata() or {}
        for entry in json.loads(metadata.get(LAYOUT, "[]")):
            row = entry["row"]
            number = row["trial"]
            if entry["batch"] != _fingerprint(folder, number) or not columns <= row.keys():
                continue
            profiles = {
                kind: Profiles(file.get_tensor(f"{number}/{kind}/keys"), file.get_tensor(f"{number}/{kind}/values"))
                for kind in entry["kinds"]
            }
            scores = file.get_tensor(f"{number}/scores")
            predicted = file.get_tensor(f"{number}/predicted")
            records[number] = TrialRecord(row, scores, profiles, predicted, file.get_tensor(f"{number}/row_scores"))
    return records


def _fingerprint(folder: StudyFolder, number: int) -> list[str]:
    return [fingerprint(folder.path_of(part)) for part in folder.parts(Batch("search", number))]
