"""Defaults that depend on the kind and size of the data, and on the models."""

from collections.abc import Collection, Iterator, Mapping
from typing import Any

from study.config.data_kinds import EMBEDDINGS, IMAGES, DataSize
from study.config.parsing import merged
from study.config.presets import preset_fields
from study.config.space import entries_for
from study.config.spec import Spec
from trainables.adapters.user.family import UserModel
from trainables.registry import family_named

WIDE_INPUTS = 200
MANY_FEATURES = 500
MAX_SHAPLEY_VALUES = 200_000  # of one fit and game, where there are many features

# They hold on a GPU too, since the same command must mean the same study on every machine.
ON_IMAGES: dict[str, Any] = {
    "model": ["panvae"],
    "folds": 3,
    "repeats": 1,
    "shuffles": 0,
    "halves": 2,
    "panels": False,
    "learning_curve": False,
    "bootstraps": 0,
    "explain_trials": 2,
    "verdict_trials": 4,
    "explain": {"background": 16, "rows": 128, "pairs": 2, "pfi_rows": 500, "pfi_repeats": 3, "exact_features": 7},
}
# Nothing is said of an embedding's dimensions, so the stages that serve features have nothing to do.
ON_EMBEDDINGS: dict[str, Any] = {
    "objectives": ["accuracy", "map_halves"],
    "repeats": 1,
    "shuffles": 0,
    "halves": 0,
    "panels": False,
    "learning_curve": False,
    "bootstraps": 0,
}

DEMO = {
    "data": "wine",
    "model": ["gmlvq", "panvae"],
    "folds": 3,
    "repeats": 1,
    "explain": {"rows": 30, "background": 10},
}
DEMO_SPACE = {"epochs": 100}
DEMO_TRIALS = 12
DEMO_OUT = "runs/demo"


def with_demo(fields: Mapping[str, Any]) -> dict[str, Any]:
    """The fields of a request that names no data, over those of the demo."""
    spec = Spec.parse(fields)
    demo: dict[str, Any] = dict(DEMO)
    if "model" not in fields:  # the user's choice of model may lack these parameters
        demo["space"] = DEMO_SPACE
    asked = {**merged(demo, fields), "data": DEMO["data"]}
    if spec.trials is None and spec.search != "grid" and spec.preset == "standard":
        asked["trials"] = DEMO_TRIALS
    return asked


def with_defaults(fields: Mapping[str, Any], size: DataSize, user_models: Collection[UserModel] = ()) -> Spec:
    """The spec of those fields, with fitting values for the ones that they leave open."""
    fields = preset_fields(Spec.parse(fields), size.kind) | dict(fields)
    if size.kind == EMBEDDINGS:
        return Spec.parse(merged(ON_EMBEDDINGS, fields))
    examined = {user_model.path: user_model.family() for user_model in user_models}
    families = [examined.get(model) or family_named(model) for model in Spec.parse(fields).model]
    if all("prototypes" in family.missing for family in families):
        fields = merged({"objectives": ["accuracy"]}, fields)
    if size.kind == IMAGES:
        return Spec.parse(merged(ON_IMAGES, fields))

    explain: dict[str, Any] = {}
    space: dict[str, Any] = {}
    for family in families:
        explain.update(family.explain)
        if _is_wide(size):
            space.update(family.wide_defaults)
    if size.n_features > MANY_FEATURES:
        explain["background"] = 8
        explain["rows"] = min(100, MAX_SHAPLEY_VALUES // size.n_features)
    return Spec.parse(merged({"explain": explain, "space": space}, fields))


def describe_defaults(spec: Spec, size: DataSize) -> Iterator[str]:
    """Which of the savings for images and wide tables are in force, if any."""
    in_force = []
    if size.kind == IMAGES:
        for name in ("folds", "repeats", "shuffles", "halves"):
            if getattr(spec, name) == ON_IMAGES[name]:
                in_force.append(f"{name}={ON_IMAGES[name]}")
        if in_force:
            settings = ", ".join(in_force)
            yield f"Defaults for images suit a CPU: {settings}. Raise them for firmer figures or a chance level."
    elif size.kind.has_features and _is_wide(size):
        for model in spec.model:
            for name, value in family_named(model).wide_defaults.items():
                if entries_for(spec, model).get(name) == value:
                    in_force.append(f"space.{name}={value}")
        if in_force:
            yield f"The table is wide, so the matrix has a limited rank: {', '.join(in_force)}."


def _is_wide(size: DataSize) -> bool:
    """Whether a table has more inputs than rows, or more than a full matrix is worth."""
    return size.n_inputs > min(size.n_rows, WIDE_INPUTS)
