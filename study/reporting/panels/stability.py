"""Panels of how far explanations agree, between samples, between folds and between equally good solutions."""

from typing import Any

import numpy as np
import pandas as pd

from analysis.explanations.profiles import LABELS
from analysis.explanations.variance_sources import SOURCES
from analysis.figures.bars import bars, ranges
from analysis.figures.folds import FoldPanels, fold_chart, fold_panels
from analysis.figures.style import BLUE, GREEN, ORANGE
from study.reporting.panels.base import LET_IT_FINISH, NotAvailable, Panel, StudyView
from study.reporting.panels.features import check_profile
from study.results.topics.explanations.halves import HEADLINE_PROFILE, Halves
from study.storage.keys import Batch

MAX_STRATEGY_FEATURES = 15
SIMILARITY_COLUMNS = ["value", "low", "high", "chance", "p_value", "close_low", "close_high"]


def folds(view: StudyView, trial: int | None = None, repeat: int = 0, seed: int = 0) -> Panel:
    """The CCM and the profiles of each fold of one cross-validation, side by side."""
    view.require_features()
    trial = view.trial(trial)
    cells = fold_cells(view, trial, repeat, seed)

    shares = cells.profiles.pivot(index=["feature", "profile"], columns="fold", values="share")
    fold_names = cells.profiles["fold"].unique()
    table = shares.reindex(index=cells.features, level="feature")[fold_names].reset_index()

    contents = "its profiles" if cells.matrices.empty else "its CCM, its profiles"
    caption = f"Each column is a fold: {contents}, and the Spearman correlations between them over all features."
    n_features = len(view.snapshot.features)
    if len(cells.features) < n_features:
        caption += f" The leading {len(cells.features)} of {n_features} features are drawn."
    if LABELS["shap_cost"] not in set(cells.profiles["profile"]):
        caption += " This trial has no Shapley values; a run with a larger explain_trials gives more trials some."

    title = f"Trial {trial}, fold by fold"
    if view.confirmation_of(trial) is not None:
        title += ", on fresh splits"
    return Panel(f"folds-{trial}", title, caption, table, fold_chart(cells), wide=True)


def fold_cells(view: StudyView, trial: int, repeat: int, seed: int) -> FoldPanels:
    """Return what `folds` draws: from the confirmation, if the trial has one, and else from the search."""
    batch = view.confirmation_of(trial)
    if batch is None:
        batch = Batch("search", trial)
        profiles_by_kind = view.snapshot.search_profiles(trial)
    else:
        profiles_by_kind = view.snapshot.profiles(batch)
    if not profiles_by_kind:
        raise NotAvailable(f"Trial {trial} has no profiles. A run with a larger explain_trials gives more trials some.")

    ccm_by_fold = {}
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
    return fold_panels(ccm_by_fold, profiles_by_fold)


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
    chart = ranges(lines, "similarity between folds", {"Spearman": BLUE, top_measure: GREEN, "cosine": ORANGE})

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
    caption = "Of the solutions as accurate as the best trial on their own split, the two whose ShapCosts differ most."
    return Panel("strategies", "The two most dissimilar solutions", caption, table, chart)


def _solution_name(solution: dict[str, Any], n_seeds: int) -> str:
    name = f"trial {solution['trial']}, repeat {solution['repeat'] + 1}, fold {solution['fold'] + 1}"
    if n_seeds > 1:
        name += f", seed {solution['seed'] + 1}"
    return f"{name} (score {solution['score']:.3f})"
