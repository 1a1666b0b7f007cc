"""`index.safetensors`: the records of all trials in one file, so that a large study opens quickly.

It only repeats the batches. A folder without it, or with one of another layout, opens from them.
"""

import json
from collections.abc import Mapping

import safetensors.numpy

from analysis.explanations.profiles import Profiles
from study.storage.folder import INDEX, StudyFolder
from study.storage.trial_records import TrialRecord
from trainables.core.protocols import Arrays

LAYOUT = "1"  # raise it with any change to what a record holds or means


def write_index(folder: StudyFolder, records: Mapping[int, TrialRecord]) -> None:
    arrays: Arrays = {}
    for number, record in records.items():
        arrays |= {f"{number}/scores": record.scores, f"{number}/predicted": record.predicted}
        for kind, own in record.profiles.items():
            arrays |= {f"{number}/{kind}/keys": own.keys, f"{number}/{kind}/values": own.values}
    listed = json.dumps([(record.row, list(record.profiles)) for record in records.values()])
    arrays = {name: array.copy(order="C") for name, array in arrays.items()}
    folder.write(INDEX, safetensors.numpy.save(arrays, {f"layout {LAYOUT}": listed}))


def read_index(folder: StudyFolder) -> dict[int, TrialRecord]:
    try:
        with safetensors.safe_open(folder.path / INDEX, "numpy") as file:
            listed, get, records = (file.metadata() or {}).get(f"layout {LAYOUT}", "[]"), file.get_tensor, {}
            for row, kinds in json.loads(listed):
                n = row["trial"]
                profiles = {kind: Profiles(get(f"{n}/{kind}/keys"), get(f"{n}/{kind}/values")) for kind in kinds}
                records[n] = TrialRecord(row, get(f"{n}/scores"), profiles, get(f"{n}/predicted"))
            return records
    except (OSError, safetensors.SafetensorError):
        return {}
