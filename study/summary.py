"""The content of `summary.json`: a study's findings, and the reasons to doubt them."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from analysis.profiles import KINDS, LABELS
from analysis.selection import RANK_SHARE, Selection
from study.batches import Purpose
from study.errors import listed
from study.scoring import mean_scores, score_error
from study.snapshot import Snapshot
from study.store import FORMAT_VERSION

HEADLINE = ("accuracy", "balanced_accuracy", "diversity")
STABILITY = ("spearman", "low", "high", "chance", "chance_high", "p_value")
CHANCE_ERRORS = 3
LEVEL = 0.05
FEW_CATEGORIES = 4


def summarise(
    study: Snapshot,
    trials: pd.DataFrame,
    stability: pd.DataFrame,
    features: pd.DataFrame,
    fairness: pd.DataFrame,
    recurrence: pd.DataFrame,
) -> dict[str, Any]:
    """Plain JSON values, with None for what is undefined or not measured. `recurrence` is the confirmation's."""
    folder, chosen = study.folder, study.selection
    data, complete = folder.data, int((trials["status"] == "complete").sum())
    summary: dict[str, Any] = {
        "format_version": FORMAT_VERSION,
        "finished": study.finished,
        "data": {"rows": data.size, "features": study.features, "classes": data.class_sizes},
        "objectives": folder.spec.objectives,
        "trials": {"complete": complete, "failed": len(trials) - complete},
        **dict.fromkeys(("best", "recommended", "close_to_optimum", "confirmation", "test")),
        "pareto": [],
        "stability": {kind: {**dict.fromkeys(STABILITY), "reason": "no trial is complete"} for kind in KINDS},
        "prototypes": {name: recurrence[name].astype(float).mean() for name in ("recurrence", "overlap")},
        "warnings": folder.manifest.warnings,
    }
    if chosen is not None:
        confirmation, refit = _fits(study, "confirm"), _fits(study, "refit")
        summary |= {
            "best": _trial(study, chosen.best),
            "recommended": _trial(study, chosen.recommended) | {"reason": chosen.reason},
            "close_to_optimum": {"epsilon": chosen.epsilon, "trials": chosen.close},
            "pareto": [_trial(study, number) for number in chosen.front],
            "stability": {kind: _stability(study, chosen, kind, stability, features) for kind in KINDS},
        }
        if confirmation is not None:
            means = mean_scores(confirmation)
            summary["confirmation"] = {name: means[name] for name in HEADLINE}
        if refit is not None and (test_rows := len(data.rows) - data.size):
            summary["test"] = {"rows": test_rows, **{name: refit[name].iloc[0] for name in HEADLINE[:2]}}
        doubts = [*_doubts(study, confirmation, summary["stability"]), *_gaps(fairness)]
        summary["warnings"] = [*doubts, *folder.manifest.warnings, *_faults(study, trials)]
    plain: dict[str, Any] = _plain(summary)
    return plain


def _fits(study: Snapshot, purpose: Purpose) -> pd.DataFrame | None:
    return next((study.folder.fits(batch) for batch in study.of(purpose)), None)


def _trial(study: Snapshot, number: int) -> dict[str, Any]:
    trial, row = study.trials[number], next(row for row in study.rows if row["trial"] == number)
    return {
        "trial": number,
        "model": trial.model,
        "params": trial.params,
        **{name: row[name] for name in HEADLINE},
    }


def _stability(
    study: Snapshot, chosen: Selection, kind: str, table: pd.DataFrame, features: pd.DataFrame
) -> dict[str, Any]:
    table = table[table["profile"] == kind]
    confirmed = table[table["purpose"] == "confirm"]
    close = table.loc[(table["purpose"] == "search") & table["trial"].isin(chosen.close), "spearman"].dropna()
    entry = {name: confirmed[name].iloc[0] if len(confirmed) else math.nan for name in STABILITY}
    reason = study.folder.manifest.family(study.trials[chosen.recommended].model).lacks.get(kind)
    if reason is None and math.isnan(entry["spearman"]):
        reason = "undefined: the profiles are constant" if len(confirmed) else "not confirmed yet"
    ranked = features[(features["profile"] == kind) & features["rank_median"].notna()]
    return entry | {
        "close_low": close.min(),
        "close_high": close.max(),
        "close_trials": len(close),
        "top_features": ranked["feature"].head(3).tolist(),
        "reason": reason,
    }


def _doubts(study: Snapshot, confirmation: pd.DataFrame | None, stability: dict[str, Any]) -> Iterator[str]:
    """Why the recommended trial's explanations may mean less than they seem to."""
    if not study.finished:
        yield "The study is not finished, so its choices may change."
    if confirmation is None:
        return
    means, classes = mean_scores(confirmation), study.folder.data.classes
    margin = CHANCE_ERRORS * score_error(confirmation, "balanced_accuracy")
    if not means["balanced_accuracy"] - 1 / len(classes) > margin:
        yield "The recommended trial is not shown to beat chance, so draw no conclusion from its profiles."
    if weak := [LABELS[kind] for kind, entry in stability.items() if entry["p_value"] > LEVEL]:
        yield f"Stability is not shown to exceed that under shuffled labels for {', '.join(weak)}."
    if means["rank_share"] > RANK_SHARE:
        yield "The recommended matrix is near the identity, so CIP and relevance say little."
    categories: pd.Series = study.folder.data.own_features.select_dtypes("str").nunique()
    if stability["cip"]["reason"] is None and (many := categories.index[categories > FEW_CATEGORIES].tolist()):
        yield f"CIP and relevance overrate columns of many categories; use Shapley or PFI for {listed(many, 2)}."
    recalls = pd.DataFrame(confirmation["recalls"].tolist(), columns=list(classes)).mean()
    if missed := recalls.index[recalls < 0.2].tolist():
        yield f"The recommended trial finds under 20% of {listed(missed, 3)}; see space.class_weight."
    spec, data = study.folder.spec, study.folder.data
    if data.images is not None and spec.explain.rows < data.size // spec.folds:
        yield f"Shapley profiles rest on explain.rows = {spec.explain.rows} images a fit, which lowers their stability."
    if means["coverage"] == 0 and means["live_prototypes"] > len(classes):
        yield "The recommended trial's prototypes lie outside the data, so it has no coverage; train it for longer."
    if confirmation["coverage"].isna().all() and confirmation["explained"].notna().any():
        yield "No class's rows span an area, so diversity is the explained variance, not coverage."


def _gaps(fairness: pd.DataFrame) -> Iterator[str]:
    for gap in fairness[fairness["p_holm"] <= LEVEL].drop_duplicates("attribute").to_dict("records"):
        yield f"Accuracy differs by {gap['gap']:.3f} between groups of {gap['attribute']!r} (p = {gap['p_holm']:.2g})."


def _faults(study: Snapshot, trials: pd.DataFrame) -> Iterator[str]:
    """What went wrong while the study ran."""
    if failed := int((trials["status"] == "failed").sum()):
        yield f"{failed} of {len(trials)} trials diverged and were left out."
    fits = study.gather("fits", study.batches, [])
    if diverged := int(((fits["status"] == "failed") & (fits["purpose"] != "search")).sum()):
        yield f"{diverged} fits of the recommended trial diverged after the search."
    if unsettled := int((~fits["converged"] & (fits["status"] == "complete")).sum()):
        yield f"{unsettled} of {len(fits)} fits did not converge; space.max_steps gives them longer."
    if ((trials["status"] == "complete") & trials["log_volume"].isna()).any():
        yield "Some trials were stored without Davies-Bouldin, log-volume, group entropy, recurrence and epochs."
    if len(study.folder.manifest.versions) > 1:
        yield "The study was resumed with other library versions, so a rerun may differ slightly."


def _plain(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    if isinstance(value, np.generic):
        value = value.item()
    return None if isinstance(value, float) and math.isnan(value) else value
