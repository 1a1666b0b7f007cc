"""How often a text column of noise leads a profile, and whether one that tells the class is still seen."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from analysis.explanations.profiles import KINDS, LABELS, Profiles
from analysis.explanations.stability import leading_first
from analysis.explanations.text_columns import LEADING, doubtful_leaders
from benchmarks.error_rates.designs import DESIGNS, TARGET, Design
from benchmarks.error_rates.features import fitted_profiles
from benchmarks.error_rates.lines import Line
from study.data.dataset import Dataset

LEVEL = 0.05
N_CATEGORIES = 10
WITH_TEXT = next(design for design in DESIGNS if design.text_levels)
LOGDET_WEIGHTS = (0.0, 1.0)  # beside the default, 0.1
TELLING_SHIFT = 1.5  # of the number that is cut into categories


def lines(seeds: Sequence[int]) -> Iterator[Line]:
    yield from noise_lines(WITH_TEXT, seeds, KINDS, target=LEVEL)
    # On the further designs a model may really learn the column's noise, so the target is for the warning.
    for weight in LOGDET_WEIGHTS:
        named = replace(WITH_TEXT, name=f"{WITH_TEXT.name}, log-det {weight:g}")
        yield from noise_lines(named, seeds, ["cip"], logdet_weight=weight)
    for design in DESIGNS:
        if not design.text_levels and design.name != "200 people":  # that is WITH_TEXT without its text
            yield from noise_lines(replace(design, text_levels=(N_CATEGORIES,)), seeds, ["cip"])
    yield telling_line(seeds, logdet_weight=0.3)


def noise_lines(
    design: Design, seeds: Sequence[int], kinds: Sequence[str], target: float | None = None, **params: float
) -> Iterator[Line]:
    """How often a text column is among the three features that a study names, and how often without a warning."""
    n_categories = np.array([*[1] * len(design.shifts), *design.text_levels])
    is_text = n_categories > 1
    leads: dict[str, list[bool]] = {kind: [] for kind in kinds}
    unwarned = []
    for seed in seeds:
        data = fitted_profiles.drawn(design, seed)
        sample = _profiles(data, seed, params)
        leaders = {kind: leading_first(sample[kind].values)[:LEADING] for kind in kinds}
        for kind in kinds:
            leads[kind].append(bool(is_text[leaders[kind]].any()))
        n_people = data.people_by_class.min()
        warned_of = doubtful_leaders(sample["cip"].values, sample["pfi"].values, n_categories, n_people)
        unwarned.append(bool(is_text[np.setdiff1d(leaders["cip"], warned_of)].any()))

    for kind in kinds:
        yield Line(f"a text column in the top three by {LABELS[kind]}", design.name, "noise", leads[kind], high=target)
    yield Line("the same by CIP, without a warning", design.name, "noise", unwarned, high=LEVEL)


def telling_line(seeds: Sequence[int], **params: float) -> Line:
    """How often CIP ranks a text column that tells the class above every column of noise."""
    design = replace(WITH_TEXT, text_levels=())
    above_noise = []
    for seed in seeds:
        table = design.draw(seed)
        noise = np.random.default_rng([seed, 1]).normal(size=len(table))
        categories = pd.qcut(noise + TELLING_SHIFT * (table[TARGET] == "b"), N_CATEGORIES, labels=False)
        table["text"] = [f"level {category}" for category in categories]
        data = fitted_profiles.read(design, table)
        order = leading_first(_profiles(data, seed, params)["cip"].values).tolist()
        n_telling = len(design.real) + 1
        above_noise.append(len(design.shifts) in order[:n_telling])
    name = f"{WITH_TEXT.name}, log-det {params['logdet_weight']:g}"
    return Line("a text column among the four real ones by CIP", name, "it tells the class", above_noise)


def _profiles(data: Dataset, seed: int, params: dict[str, float]) -> dict[str, Profiles]:
    # A limited rank would spare the many inputs of a text column the penalty's pull, which is what makes them hard.
    is_wide = data.features.shape[1] > data.n_study_rows
    rank = fitted_profiles.PARAMS["rank"] if is_wide else None
    return fitted_profiles.of_folds(data, seed, {**fitted_profiles.PARAMS, "rank": rank, **params})
