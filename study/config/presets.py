"""Sets of defaults that trade time against evidence. docs/spec.md has what each gives up."""

from typing import Any

from study.config.data_kinds import EMBEDDINGS, IMAGES, TABLE, DataKind
from study.config.spec import Spec

_QUICK_ON_TABLES = {
    "trials": 12,
    "repeats": 1,
    "shuffles": 0,
    "halves": 0,
    "panels": False,
    "learning_curve": False,
    "bootstraps": 0,
    "explain_trials": 1,
    "verdict_trials": 4,
}
_THOROUGH_ON_TABLES = {
    "trials": 100,
    "repeats": 5,
    "shuffles": 99,
    "halves": 30,
    "bootstraps": 100,
    "explain_trials": 10,
}
PRESETS: dict[str, dict[str, dict[str, Any]]] = {
    "quick": {
        TABLE.name: _QUICK_ON_TABLES,
        IMAGES.name: {"trials": 3, "halves": 0, "explain_trials": 1, "verdict_trials": 0},
        EMBEDDINGS.name: {"trials": 5},
    },
    "thorough": {
        TABLE.name: _THOROUGH_ON_TABLES,
        IMAGES.name: {"trials": 30, "folds": 5, "halves": 5},
        EMBEDDINGS.name: {"trials": 50, "repeats": 3},
    },
}


def preset_fields(spec: Spec, kind: DataKind) -> dict[str, Any]:
    """The defaults that the spec's preset changes. A grid keeps all its trials."""
    fields = dict(PRESETS.get(spec.preset, {}).get(kind.name, {}))
    if spec.search == "grid":
        fields.pop("trials", None)
    return fields
