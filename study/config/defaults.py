"""Defaults that depend on the kind of data and on the models."""

from collections.abc import Iterator, Mapping
from typing import Any

from study.config.parsing import merged
from study.config.spec import Spec
from study.data.dataset import Dataset
from study.data.preprocessing import input_widths
from trainables.registry import FAMILIES

WIDE_INPUTS, MANY_FEATURES = 200, 500
SHAPLEY_VALUES = 200_000  # of one fit and game, where there are many features
# They hold on a GPU too, since the same command must mean the same study on every machine.
ON_IMAGES: dict[str, Any] = {
    "model": ["panvae"],
    "folds": 3,
    "repeats": 1,
    "shuffles": 0,
    "explain_trials": 2,
    "verdict_trials": 4,
    "explain": {"background": 16, "rows": 128, "pairs": 2, "pfi_rows": 500, "pfi_repeats": 3, "exact_features": 7},
}


def is_wide(data: Dataset) -> bool:
    """Whether a table has more inputs than rows, or more than a full matrix is worth."""
    return data.images is None and int(input_widths(data.study_features).sum()) > min(data.n_study_rows, WIDE_INPUTS)


def with_defaults(fields: Mapping[str, Any], data: Dataset) -> Spec:
    """The spec of those fields, with fitting values for the ones that they leave open."""
    families = [FAMILIES[model] for model in Spec.parse(fields).model]
    if all("prototypes" in family.missing for family in families):
        fields = merged({"objectives": ["accuracy"]}, fields)
    if data.images is not None:
        return Spec.parse(merged(ON_IMAGES, fields))
    explain = {name: value for family in families for name, value in family.explain.items()}
    space = (
        {name: value for family in families for name, value in family.wide_defaults.items()} if is_wide(data) else {}
    )
    if (features := data.features.shape[1]) > MANY_FEATURES:
        explain |= {"background": 8, "rows": min(100, SHAPLEY_VALUES // features)}
    return Spec.parse(merged({"explain": explain, "space": space}, fields))


def describe_defaults(spec: Spec, data: Dataset) -> Iterator[str]:
    """Which of the savings for images and wide tables are in force, if any."""
    if data.images is not None:
        names = [name for name in ("folds", "repeats", "shuffles") if getattr(spec, name) == ON_IMAGES[name]]
        if kept := ", ".join(f"{name}={ON_IMAGES[name]}" for name in names):
            yield f"Defaults for images suit a CPU: {kept}. Raise them for firmer figures or a chance level."
    elif is_wide(data):
        own = [pair for model in spec.model for pair in FAMILIES[model].wide_defaults.items()]
        if kept := ", ".join(f"space.{name}={value}" for name, value in own if spec.space.get(name) == value):
            yield f"The table is wide, so the matrix has a limited rank: {kept}."


DEMO = {
    "data": "wine",
    "model": ["gmlvq", "panvae"],
    "folds": 3,
    "repeats": 1,
    "explain": {"rows": 30, "background": 10},
}
DEMO_SPACE = {"epochs": 100}  # unless the models are the user's choice
DEMO_TRIALS, DEMO_OUT = 12, "runs/demo"
