"""The sentences of the methods text on what was done to a table's values."""

from collections.abc import Iterator

import pandas as pd

from study.config.table_options import ColumnOptions, Preprocess
from study.data.dataset import Dataset
from study.storage.manifest import Manifest
from study.wording import counted, in_prose, joined

_BELOW_A_LIMIT = {"limit": "that limit", "half": "half of it", "zero": "0"}
_NORMALISATIONS = {
    "total": "each sample was normalised to the same total",
    "quotient": "each sample was normalised by its probabilistic quotient (Dieterle et al. 2006)",
}


def reading_sentences(manifest: Manifest) -> Iterator[str]:
    """Yield a sentence for the values that the spec changed in the whole table, and one for each single column."""
    options = manifest.spec.table
    shared = ColumnOptions(missing=options.missing, below_limit=options.below_limit, limits=options.limits)
    changes = list(_changes(shared))
    if changes:
        text = in_prose(changes)
        yield f"{text[0].upper()}{text[1:]}."
    for name, settings in options.columns.items():
        changes = list(_changes(settings))
        if changes:
            yield f"In {name}, {in_prose(changes)}."
    if options.repeats:
        yield f"The rows of one {manifest.roles.identifier} were merged, with each column's {options.repeats} value."


def _changes(settings: ColumnOptions) -> Iterator[str]:
    if settings.missing:
        yield f"cells marked {joined(settings.missing)} were read as missing"
    if settings.below_limit:
        yield f"cells marked {joined(settings.below_limit)} were read as 0"
    if settings.limits == "missing":
        yield "values beyond a limit of detection were read as missing"
    elif settings.limits:
        yield (
            f"values under a limit of detection were read as {_BELOW_A_LIMIT[settings.limits]} (and those over an "
            "upper limit as that limit)"
        )
    for unit, factor in settings.unit.items():
        if factor != 1:
            yield f"values in {unit} were multiplied by {factor:g}"
    for rule in settings.rescale:
        side = f"under {rule.under:g}" if rule.under is not None else f"over {rule.over:g}"
        yield f"values {side} were multiplied by {rule.times:g}"
    if settings.plausible is not None:
        yield f"values outside {settings.plausible[0]:g} to {settings.plausible[1]:g} were read as missing"


def preprocessing_sentences(manifest: Manifest, data: Dataset) -> list[str]:
    """The sentences on what each fit did first."""
    numbers = data.study_features.select_dtypes("number")
    categories: pd.DataFrame = data.study_features.select_dtypes("str")
    has_gaps = bool(numbers.isna().any(axis=None))
    options = manifest.spec.preprocess if data.assay is not None else Preprocess()

    steps = []
    if options.max_gaps < 1:
        steps.append(f"features with over {options.max_gaps:.0%} missing values were dropped")
    if options.normalise is not None:
        steps.append(_NORMALISATIONS[options.normalise])
    n_logged = len(data.logged)
    if n_logged:
        steps.append(
            f"{n_logged} features were replaced by their logarithms (0 by that of half the least positive value)"
        )
    if has_gaps:
        steps.append(f"missing numbers took {_filling(options)}")
    if not numbers.empty:
        steps.append("numbers were Pareto-scaled" if options.scale == "pareto" else "numbers were standardised")
    if not categories.empty:
        steps.append("categories were coded as indicators")

    sentences = [f"Within the training part of each split, {in_prose(steps)}."]
    if data.assay is not None and len(data.assay.columns) < numbers.shape[1]:
        spared = [name for name in numbers.columns if name not in data.assay.columns]
        sentences.append(f"Only the median and standardising were applied to {joined(spared)}.")
    if options.normalise is not None:
        sentences.append(
            "Effects and prototypes are given in values that were normalised against all the study's rows."
        )
    return sentences


def _filling(options: Preprocess) -> str:
    if options.impute == "half_minimum":
        return "half the feature's least positive value (the median, if it has negative values)"
    if options.impute == "neighbours":
        return f"the mean of the {counted(options.neighbours, 'nearest training row')}"
    return "the median"
