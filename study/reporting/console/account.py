"""One short account of what was read, and of all that was left out."""

from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

import pandas as pd

from study.config.defaults import describe_defaults
from study.config.space import describe_space, varying
from study.data.dataset import Dataset
from study.readers.tables.roles import NAMED
from study.storage.manifest import Manifest
from study.wording import describe_images, listed


def account(manifest: Manifest, data: Dataset) -> Iterator[str]:
    """Its lines. Those that start with `!` are the study's warnings about its data."""
    spec, roles, shape = manifest.spec, manifest.roles, manifest.image_shape
    read = f"rows, {len(roles.features)} features"
    if shape:
        read = f"{describe_images(shape)}, in {len(roles.features)} patches"
    yield (
        f"{Path(spec.data or '').name}: {data.n_study_rows} {read}, {len(data.classes)} classes in {roles.target!r}"
        + (f"; {len(data.rows) - data.n_study_rows} more to test on." if len(data.rows) > data.n_study_rows else ".")
    )
    sizes = [f"{name!r} {size}" for name, size in data.class_sizes.items()]
    yield "Classes: " + ", ".join(sizes[:NAMED]) + f" and {len(sizes) - NAMED} more" * (len(sizes) > NAMED) + "."
    if not shape:
        yield f"Features: {'; '.join(_features(manifest, data))}."
    by_reason = defaultdict(list)
    for name, reason in roles.unused.items():
        by_reason[reason].append(name)
    if by_reason:
        columns = (f"{listed(own, NAMED)} ({reason})" for reason, own in by_reason.items())
        yield f"Not among the features: {'; '.join(columns)}."
    if roles.omitted:
        yield f"Rows left out: {'; '.join(roles.omitted)}."
    if roles.group:
        yield f"Folds keep each of the {data.groups.max() + 1} groups of {roles.group!r} together."
    for model, space in manifest.spaces.items():
        if varying(space):
            yield f"Searching {model}: {describe_space(space)}."
    yield from describe_defaults(spec, data.size)
    yield from (f"! {warning}" for warning in manifest.warnings)


def _features(manifest: Manifest, data: Dataset) -> Iterator[str]:
    text: pd.DataFrame = data.features.select_dtypes("str")
    logged = manifest.roles.logged
    if numbers := data.features.shape[1] - text.shape[1]:
        yield f"{numbers} of numbers" + f", {len(logged)} as logarithms" * bool(logged)
    if text.shape[1]:
        yield f"{text.shape[1]} of categories ({listed(text)})"
    if gaps := int(data.study_features.isna().to_numpy().sum()):
        yield f"{gaps:,} gaps, filled within each split"
