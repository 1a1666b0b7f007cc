"""Exhibits of the explanations: how stable they are, and what holds across solutions."""

from functools import partial

import numpy as np
import pandas as pd

from analysis.explanations import verdicts as rules
from analysis.explanations.profiles import LABELS, ccm
from analysis.explanations.variance_sources import SOURCES
from analysis.figures import bars as lists
from analysis.figures import folds as figure
from analysis.figures.style import AMBER, BLUE, GREEN, GREY, ORANGE
from study.errors import StudyError
from study.reporting.panels.base import GO_ON, NotAvailable, Opened, Panel
from study.results.topics.features import RANKS, close_ranks
from study.storage.keys import Batch
from study.wording import hint

MAX_FEATURES = 25
VERDICT_COLOURS = {**dict(zip(rules.VERDICTS, (BLUE, AMBER, GREY), strict=True)), "no verdict": GREY}


def panels(opened: Opened, trial: int, repeat: int, seed: int) -> figure.FoldPanels:
    """Of the confirmation, if the trial has one, and else of the search."""
    study = opened.study
    confirmed = next((batch for batch in study.batches_of("confirm") if batch.trial == trial), None)
    kinds = study.profiles(confirmed) if confirmed else study.search_profiles(trial)
    if not kinds:
        raise NotAvailable(f"Trial {trial} has no profiles. A run with a larger explain_trials gives more trials some.")
    ccms, tables = {}, {}
    for key, fit in study.folder.stored_fits(confirmed or Batch("search", trial), only=["omega"]).items():
        if (key.repeat, key.seed) == (repeat, seed):
            own = {kind: found.values[(found.keys == key).all(axis=1)][0] for kind, found in kinds.items()}
            tables[key.fold] = pd.DataFrame(own, index=list(study.features)).T
            if "omega" in fit.arrays:
                ccms[key.fold] = partial(ccm, fit.arrays["omega"], fit.preprocessor.feature_of)
    return figure.fold_panels(ccms, tables)


def folds(opened: Opened, trial: int | None = None, repeat: int = 0, seed: int = 0) -> Panel:
    study, trial = opened.study, opened.trial(trial)
    found, fresh = (
        panels(opened, trial, repeat, seed),
        any(batch.trial == trial for batch in study.batches_of("confirm")),
    )
    caption = "Each column is a fold: " + "its CCM, " * (len(found.matrices) > 0)
    caption += "its profiles, and the Spearman correlations between them over all features."
    if len(found.features) < len(study.features):
        caption += f" The leading {len(found.features)} of {len(study.features)} features are drawn."
    if LABELS["shap_cost"] not in set(found.profiles["profile"]):
        caption += " This trial has no Shapley values; a run with a larger explain_trials gives more trials some."
    table = found.profiles.pivot(index=["feature", "profile"], columns="fold", values="share")
    table = table.reindex(index=found.features, level="feature")[found.profiles["fold"].unique()].reset_index()
    title = f"Trial {trial}, fold by fold" + ", on fresh splits" * fresh
    return Panel(f"folds-{trial}", title, caption, table, figure.fold_chart(found), wide=True)


def ranks(opened: Opened, profile: str = "pfi") -> Panel:
    kind = _kind(opened, profile)
    study, solutions = opened.study, opened.study.solutions(kind)
    if not solutions:
        raise NotAvailable(f"No close-to-optimum trial has {LABELS[kind]} yet. {GO_ON}")
    judged = opened.results.verdicts.set_index("feature")[["verdict", "important_share", "cluster"]]
    table = close_ranks(study, kind).join(judged, on="feature").sort_values(RANKS, kind="stable", ignore_index=True)
    lines = table.head(MAX_FEATURES).rename(columns=dict(zip(RANKS, ("value", "low", "high"), strict=True)))
    lines = lines.assign(name=lines["feature"], series=lines["verdict"].fillna("no verdict"))
    caption = (
        f"The median and the 5 to 95% range over {sum(len(own.keys) for own in solutions.values())} solutions, from "
        f"{len(solutions)} of the {len(study.close)} close-to-optimum trials. Verdicts rest on a test of held-out PFI."
    )
    if len(solutions) < len(study.close):
        caption += " A run with a larger explain_trials or verdict_trials, at this epsilon, adds the others."
    if len(table) > MAX_FEATURES:
        caption += f" The leading {MAX_FEATURES} of {len(table)} features are drawn."
    chart = lists.ranges(lines, f"rank by {LABELS[kind]} (1 is the most important)", VERDICT_COLOURS, ranks=True)
    return Panel(f"ranks-{kind}", "Rank ranges and verdicts", caption, table, chart)


def clusters(opened: Opened) -> Panel:
    opened.trial()
    if (table := opened.results.clusters).empty:
        raise NotAvailable("There is no cluster of correlated features, or none has been tested yet.")
    caption = "Near-copies hide each other, so each cluster is replaced as a whole and gets a verdict of its own."
    return Panel("clusters", "Correlated clusters", caption, table)


def against_chance(opened: Opened) -> Panel:
    trial, summary, rows = opened.trial(), opened.results.summary, []
    top = f"top {summary['top_k']} (Nogueira)"
    for kind, entry in summary["stability"].items():
        rows.append({"profile": LABELS[kind], "measure": "Spearman", **entry, "value": entry["spearman"]})
    for kind, entry in summary["stability"].items():
        rows.append({"profile": LABELS[kind], "measure": top, **entry["top_k"], "value": entry["top_k"]["nogueira"]})
    if ccms := summary["ccm_similarity"]:
        rows.append({"profile": "CCM", "measure": "cosine", **ccms, "value": ccms["cosine"]})
    figures = ["value", "low", "high", "chance", "p_value", "close_low", "close_high"]
    table = pd.DataFrame(rows)[["profile", "measure", *figures]].astype(dict.fromkeys(figures, float))
    if (table := table.dropna(subset="value")).empty:
        raise NotAvailable(f"The recommended trial is not confirmed yet, or its profiles are constant. {GO_ON}")
    caption = "Means over pairs of fresh folds. Lines span 5 to 95% of the pairs, and are no confidence intervals. "
    unmeasured = "The chance level is not measured; a run with shuffles=19 measures it."
    caption += "Crosses are the same figure under shuffled labels." if table["chance"].notna().any() else unmeasured
    lines = table.assign(name=table["profile"] + ", " + table["measure"], series=table["measure"])
    chart = lists.ranges(lines, "similarity between folds", {"Spearman": BLUE, top: GREEN, "cosine": ORANGE})
    return Panel("stability", f"Stability of the recommended trial ({trial}) against chance", caption, table, chart)


def variation(opened: Opened) -> Panel:
    opened.trial()
    if (table := opened.results.variation).empty:
        raise NotAvailable(
            f"The sources of variation are not measured yet; they need a verdict_trials above 0. {GO_ON}"
        )
    shares = table.set_index(table["profile"].map(LABELS))[list(SOURCES)]
    caption = (
        "Split, seed and sampling are those of the recommended trial. Settings is the variance between "
        "close-to-optimum trials, and is missing where only one has the profile."
    )
    chart = lists.bars(shares, "share of the profile's variance", stacked=True)
    return Panel("variation", "Where the variation comes from", caption, table, chart)


def strategies(opened: Opened, profile: str = "shap_cost") -> Panel:
    kind = _kind(opened, profile)
    table, claim = opened.results.strategies, opened.results.summary["claims"]["different_strategies"]
    if "solutions" not in claim:
        raise NotAvailable(f"There are no two solutions to compare: {claim['reason']}. See explain_trials and epsilon.")
    if kind not in set(table["profile"]):
        raise NotAvailable(f"One of the two solutions has no {LABELS[kind]}; choose another profile.")
    names = [
        f"trial {own['trial']}, repeat {own['repeat'] + 1}, fold {own['fold'] + 1}"
        + f", seed {own['seed'] + 1}" * (opened.study.folder.spec.seeds > 1)
        + f" (score {own['score']:.3f})"
        for own in claim["solutions"]
    ]
    shares = table[table["profile"] == kind].set_index("feature")[["first", "second"]].set_axis(names, axis=1)
    shown = shares.iloc[np.argsort(-shares.max(axis=1).to_numpy(), kind="stable")[:15]]
    caption = "Of the solutions as accurate as the best trial on their own split, the two whose ShapCosts differ most."
    chart = lists.bars(shown, f"share of {LABELS[kind]}")
    return Panel("strategies", "The two most dissimilar solutions", caption, table, chart)


def _kind(opened: Opened, profile: str) -> str:
    opened.trial()
    if profile not in LABELS:
        raise StudyError(f"there is no profile {profile!r}. {hint(profile, LABELS)}")
    return profile
