"""Defaults that depend on the kind of data and on the models."""

from collections.abc import Iterator, Mapping
from typing import Any

from study.spec import Spec
from study.spec_text import merged
from trainables.families import FAMILIES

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


def with_defaults(fields: Mapping[str, Any], images: bool) -> Spec:
    """The spec of those fields, with fitting values for the ones that they leave open."""
    if images:
        return Spec.of(merged(ON_IMAGES, fields))
    explain = {name: value for model in Spec.of(fields).model for name, value in FAMILIES[model].explain.items()}
    return Spec.of(merged({"explain": explain}, fields))


def describe_defaults(spec: Spec) -> Iterator[str]:
    """Which of the savings of an image study are in force, if any."""
    kept = [
        f"{name}={ON_IMAGES[name]}"
        for name in ("folds", "repeats", "shuffles")
        if getattr(spec, name) == ON_IMAGES[name]
    ]
    if kept:
        yield f"Defaults for images suit a CPU: {', '.join(kept)}. Raise them for firmer figures or a chance level."
