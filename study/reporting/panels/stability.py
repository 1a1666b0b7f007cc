"""Panels of how far explanations agree, between samples, between folds and between equally good solutions."""

from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from analysis.arrays import Floats, Ints
from analysis.explanations.profiles import LABELS
from analysis.explanations.variance_sources import SOURCES
from analysis.figures.bars import bars, ranges
from analysis.figures.folds import MAX_FEATURES, WIDTH_IN_PRINT, WIDTH_ON_A_SCREEN, FoldPanels, fold_chart, fold_panels
from analysis.figures.style import BLUE, GREEN, SKY
from study.reporting.panels.base import LET_IT_FINISH, NotAvailable, Panel, StudyView
from study.reporting.panels.features import check_profile
from study.results.topics.explanations.halves import HEADLINE_PROFILE, Halves
from study.storage.keys import Batch

CcmsByFold: TypeAlias = dict[int, Callable[[Ints], Floats]]

MAX_STRATEGY_FEATURES = 15
MAX_MATRIX_FEATURES = 50  # a CCM has the square of that many entries
SIMILARITY_COLUMNS = ["value", "low", "high", "chance", "p_value", "close_low", "close_high"]


def folds(
    view: StudyView,
    trial: int | None = None,
    repeat: int = 0,
    seed: int = 0,
    first_rank: int = 0,
    max_folds: int | None = None,
) -> Panel:
    """The CCM and the profiles of each fold of one cross-validation, side by side.

    The figure has a dozen features from the `first_rank` on, and for print at most `max_folds`. The table has all.
    """
    view.require_features()
    trial = view.trial(trial)
    ccms, profiles = _by_fold(view, trial, repeat, seed)
    cells = fold_panels(ccms, profiles, slice(first_rank, first_rank + MAX_FEATURES))
    drawn = cells.of_first_folds(max_folds or len(profiles))

    contents = "its profiles" if cells.matrices.empty else "its CCM, its profiles"
    caption = f"Each column is a fold: {contents}, and the Spearman correlations between them over all features."
    n_features = len(view.snapshot.features)
    if len(cells.features) < n_features:
        ranks = f"{first_rank + 1} to {first_rank + len(cells.features)}"
        caption += f" Of {n_features} features, those of ranks {ranks} are drawn; the table has all."
    if max_folds is not None and max_folds < len(profiles):
        caption += f" These are the first {max_folds} of {len(profiles)} folds."
    if ccms and n_features > MAX_MATRIX_FEATURES:
        caption += f" Of the CCM, the table has the {MAX_MATRIX_FEATURES} leading features."
    if LABELS["shap_cost"] not in set(cells.profiles["profile"]):
        caption += " This trial has no Shapley values; a run with a larger explain_trials gives more trials some."

    chart = fold_chart(drawn, WIDTH_ON_A_SCREEN if max_folds is None else WIDTH_IN_PRINT)
    title = f"Trial {trial}, fold by fold"
    if view.confirmation_of(trial) is not None:
        title += ", on fresh splits"
    return Panel(f"folds-{trial}", title, caption, _fold_table(ccms, profiles), chart, wide=True)


def _fold_table(ccms: CcmsByFold, profiles: dict[int, pd.DataFrame]) -> pd.DataFrame:
    """A column for each fold: every feature's share of each profile, and then the entries of the CCM."""
    shares = fold_panels({}, profiles, slice(None))
    entries = fold_panels(ccms, profiles, slice(MAX_MATRIX_FEATURES)).matrices
    matrix_lines = entries.assign(feature=entries["row"], profile="CCM with " + entries["column"].astype("str"))
    parts: list[pd.DataFrame] = []
    for lines, values in ((shares.profiles, "share"), (matrix_lines, "value")):
        if not lines.empty:
            spread = lines.pivot(index=["feature", "profile"], columns="fold", values=values)
            parts.append(spread.reindex(index=shares.features, level="feature")[lines["fold"].unique()])
    return pd.concat(parts).reset_index()


def fold_cells(view: StudyView, trial: int, repeat: int, seed: int) -> FoldPanels:
    """Return what `folds` draws of the leading features."""
    return fold_panels(*_by_fold(view, trial, repeat, seed))


def _by_fold(view: StudyView, trial: int, repeat: int, seed: int) -> tuple[CcmsByFold, dict[int, pd.DataFrame]]:
    """The CCMs and the profiles: from the confirmation, if the trial has one, and else from the search."""
    batch = view.confirmation_of(trial)
    if batch is None:
        batch = Batch("search", trial)
        profiles_by_kind = view.snapshot.search_profiles(trial)
    else:
        profiles_by_kind = view.snapshot.profiles(batch)
    if not profiles_by_kind:
        raise NotAvailable(f"Trial {trial} has no profiles. A run with a larger explain_trials gives more trials some.")

    ccm_by_fold: CcmsByFold = {}
    profiles_by_fold = {}
    for key, fit in view.folder.stored_fits(batch, only=["omega"]).items():
        if key.repeat != repeat or key.seed != seed:
            continue
        of_this_fit = {}
        for kind, profiles in profiles_by_kind.items():
            is_this_fit = (profiles.keys == key).all(axis=1)
            of_this_fit[kind] = profiles.values[is_this_fit][0]
        profiles_by_fold[key.fold] = pd.DataFrame(of_this_fit, index=list(view.snapshot.features)).T
        if "omega" in fit.arrays:
            ccm_by_fold[key.fold] = fit.preprocessor.by_feature(fit.arrays["omega"]).ccm
    return ccm_by_fold, profiles_by_fold


def in_another_sample(view: StudyView) -> Panel:
    """The agreement to expect with another sample's ranking, beside that between this sample's folds."""
    view.require_features()
    trial = view.trial()
    halves = view.snapshot.topic(Halves)
    if not halves.reproducibility:
        raise NotAvailable(f"Reproducibility is not measured: {halves.why_undefined(HEADLINE_PROFILE)}.")

    table = halves.table.dropna(subset="halves").drop(columns="reason")
    between_folds = {kind: entry["spearman"] for kind, entry in view.summary["stability"].items()}
    table = table.assign(
        profile=table["profile"].map(LABELS), between_folds=table["profile"].map(between_folds).astype(float)
    )
    lines = table.assign(
        name=table["profile"],
        low=table["halves"],
        high=table["full"],
        value=(table["halves"] + table["full"]) / 2,
        chance=table["between_folds"],
    )
    chart = ranges(lines, "Spearman correlation (1 is the same order)", limits=(min(0, table["halves"].min()), 1))
    caption = (
        "Each line runs from the agreement between two halves that have no one in common to its projection for two "
        "samples of the full size. It is no confidence interval. Crosses are the agreement between folds, which share "
        "their rows. Features that do not matter count too, so the leading ones can be surer than the whole order."
    )
    return Panel("reproducibility", f"Agreement to expect with another sample (trial {trial})", caption, table, chart)


def against_chance(view: StudyView) -> Panel:
    """How alike the recommended trial's fresh folds are, beside the same figures under shuffled labels."""
    view.require_features()
    trial = view.trial()
    top_measure = f"top {view.summary['top_k']} (Nogueira)"
    table = _similarities(view.summary, top_measure)
    if table.empty:
        raise NotAvailable(f"The recommended trial is not confirmed yet, or its profiles are constant. {LET_IT_FINISH}")

    lines = table.assign(name=table["profile"] + ", " + table["measure"], series=table["measure"])
    chart = ranges(lines, "similarity between folds", {"Spearman": BLUE, top_measure: GREEN, "cosine": SKY})

    caption = "Means over pairs of fresh folds. Lines span 5 to 95% of the pairs, and are no confidence intervals."
    if table["chance"].notna().any():
        caption += " Crosses are the same figure under shuffled labels."
    else:
        caption += " The chance level is not measured; a run with shuffles=19 measures it."
    return Panel("stability", f"Stability between folds (trial {trial}), against chance", caption, table, chart)


def _similarities(summary: dict[str, Any], top_measure: str) -> pd.DataFrame:
    """Return a row for each profile and measure of similarity that is defined."""
    rows = []
    for kind, entry in summary["stability"].items():
        rows.append({**entry, "profile": LABELS[kind], "measure": "Spearman", "value": entry["spearman"]})
    for kind, entry in summary["stability"].items():
        top_k = entry["top_k"]
        rows.append({**top_k, "profile": LABELS[kind], "measure": top_measure, "value": top_k["nogueira"]})
    matrices = summary["ccm_similarity"]
    if matrices:
        rows.append({**matrices, "profile": "CCM", "measure": "cosine", "value": matrices["cosine"]})

    table = pd.DataFrame(rows)[["profile", "measure", *SIMILARITY_COLUMNS]]
    table = table.astype(dict.fromkeys(SIMILARITY_COLUMNS, float))
    return table.dropna(subset="value")


def variation(view: StudyView) -> Panel:
    """The shares of each profile's variance that come from the split, the seed, the settings and sampling."""
    view.require_features()
    view.require_trials()
    table = view.results.variation
    if table.empty:
        raise NotAvailable(
            f"The sources of variation are not measured yet; they need a verdict_trials above 0. {LET_IT_FINISH}"
        )
    shares = table.set_index(table["profile"].map(LABELS))[list(SOURCES)]
    chart = bars(shares, "share of the profile's variance", stacked=True)
    caption = (
        "Split, seed and sampling are those of the recommended trial. Settings is the variance between "
        "close-to-optimum trials, and is missing where only one has the profile."
    )
    return Panel("variation", "Where the variation comes from", caption, table, chart)


def strategies(view: StudyView, profile: str = "shap_cost") -> Panel:
    """The profiles of the two equally accurate solutions that differ most."""
    view.require_features()
    view.require_trials()
    check_profile(profile)
    table = view.results.strategies
    claim = view.summary["claims"]["different_strategies"]
    if "solutions" not in claim:
        raise NotAvailable(f"There are no two solutions to compare: {claim['reason']}. See explain_trials and epsilon.")
    if profile not in set(table["profile"]):
        raise NotAvailable(f"One of the two solutions has no {LABELS[profile]}; choose another profile.")

    shares = table[table["profile"] == profile].set_index("feature")[["first", "second"]]
    shares = shares.set_axis([_solution_name(solution, view.spec.seeds) for solution in claim["solutions"]], axis=1)
    largest_first = np.argsort(-shares.max(axis=1).to_numpy(), kind="stable")
    chart = bars(shares.iloc[largest_first[:MAX_STRATEGY_FEATURES]], f"share of {LABELS[profile]}")
    caption = (
        "Of the solutions as accurate as the best trial on their own split, the two whose ShapCosts differ most. "
        "Their scores can differ, since they were scored on different rows."
    )
    return Panel("strategies", "The two most dissimilar solutions", caption, table, chart)


def _solution_name(solution: dict[str, Any], n_seeds: int) -> str:
    name = f"trial {solution['trial']}, repeat {solution['repeat'] + 1}, fold {solution['fold'] + 1}"
    if n_seeds > 1:
        name += f", seed {solution['seed'] + 1}"
    return f"{name} (score {solution['score']:.3f})"
