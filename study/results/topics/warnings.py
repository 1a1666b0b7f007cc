"""The warnings of a study. Each names a cause and a remedy, and the gravest come first."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from analysis.explanations.profiles import LABELS
from analysis.explanations.stability import tied_share
from analysis.performance.selection import RANK_SHARE
from study.config.space import Domain, Range, varying
from study.results.snapshot import Snapshot
from study.storage.trial_scores import mean_scores, score_error
from study.wording import listed

LEVEL = 0.05
FEW_CATEGORIES, FEW_PEOPLE, FEW_HELD_OUT = 4, 30, 20
COLLAPSED_RANK = 1.25
EDGE = 0.05  # of a range's length, on its own scale


def warnings(study: Snapshot, confirmation: pd.DataFrame | None, summary: dict[str, Any]) -> Iterator[str]:
    """`confirmation` holds its fits, and `summary` all else that the study found."""
    if study.selection is not None and not study.finished:
        yield "The study is not finished, so its choices may change. The same command goes on with it."
    if confirmation is not None:
        yield from _scores(study, confirmation, summary)
    yield from study.folder.manifest.warnings
    if confirmation is not None:
        yield from _explanations(study, confirmation, summary)
        yield from _prototypes(study, confirmation)
    if summary["fairness"]:
        small = [group["group"] for group in summary["fairness"]["groups"] if group["people"] < FEW_PEOPLE]
        if small:
            yield (
                f"Groups of under {FEW_PEOPLE} people have rough rates, and a gap there can go undetected: "
                f"{listed(small, 3)}. Use wider bands, fewer --sensitive columns or more rows."
            )
    if study.selection is not None:
        yield from _edges(study, study.selection.best)
        yield from _faults(study)


def _scores(study: Snapshot, confirmation: pd.DataFrame, summary: dict[str, Any]) -> Iterator[str]:
    data, accuracy = study.folder.data, mean_scores(confirmation)["accuracy"]
    if not summary["beats_chance"]:
        yield (
            "The recommended trial is not shown to beat chance, so draw no conclusion from its profiles. "
            "It needs more rows or more telling features."
        )
    majority = max(data.class_sizes.values()) / data.n_study_rows
    if study.folder.spec.objectives[0] == "accuracy" and accuracy - majority <= score_error(confirmation, "accuracy"):
        yield (
            f"The recommended trial ({accuracy:.3f}) is no better than always naming the majority class "
            f"({majority:.3f}). If the classes are unequal, score by objectives=[balanced_accuracy,diversity]."
        )
    recalls = pd.DataFrame(confirmation["recalls"].tolist(), columns=list(data.classes)).mean()
    if missed := recalls.index[recalls < 0.2].tolist():
        yield f"The recommended trial finds under 20% of {listed(missed, 3)}; see space.class_weight."


def _explanations(study: Snapshot, confirmation: pd.DataFrame, summary: dict[str, Any]) -> Iterator[str]:
    """Why the recommended trial's explanations may mean less than they seem to."""
    spec, data, stability = study.folder.spec, study.folder.data, summary["stability"]
    means, params = mean_scores(confirmation), summary["recommended"]["params"]
    if weak := [LABELS[kind] for kind, entry in stability.items() if (entry["p_value"] or 0) > LEVEL]:
        yield (
            f"Stability is not shown to exceed that under shuffled labels for {', '.join(weak)}. "
            "Quote the verdicts rather than a ranking."
        )
    if means["rank_share"] > RANK_SHARE:
        remedy = "lower space.logdet_weight" if "logdet_weight" in params else "use Shapley values or PFI"
        yield f"The recommended matrix is near the identity, so CIP and relevance say little; {remedy}."
    elif means["effective_rank"] < COLLAPSED_RANK and params.get("rank") != 1:
        remedy = (
            "Raise the low end of space.logdet_weight" if "logdet_weight" in params else "Use Shapley values or PFI"
        )
        yield (
            f"The rank of the recommended matrix has collapsed to {means['effective_rank']:.2f}, so CIP and relevance "
            f"describe one direction and may miss features that would serve as well. {remedy}."
        )
    categories: pd.Series = data.study_features.select_dtypes("str").nunique()
    if stability["cip"]["reason"] is None and (many := categories.index[categories > FEW_CATEGORIES].tolist()):
        yield f"CIP and relevance overrate columns of many categories; use Shapley or PFI for {listed(many, 2)}."
    pfi = study.profiles(study.batch_of("confirm")).get("pfi")
    if pfi and len(study.features) > 1 and tied_share(pfi.values) > 0.5:
        remedy = "Use explain.pfi_score=cost" if spec.explain.pfi_score == "accuracy" else "--drop constant columns"
        yield f"PFI is mostly ties, since most columns change nothing in a fold, so its ranks say little. {remedy}."
    if summary["verdicts"]["reason"] is None and (people := (data.groups.max() + 1) // spec.folds) < FEW_HELD_OUT:
        yield (
            f"A fold holds out only {people} {'groups' if spec.group else 'rows'}, so a feature that is never "
            "important may only have gone undetected. Use fewer --folds or more data."
        )
    if data.images is not None and spec.explain.rows < data.n_study_rows // spec.folds:
        yield f"Shapley profiles rest on explain.rows = {spec.explain.rows} images a fit; more would be stabler."


def _prototypes(study: Snapshot, confirmation: pd.DataFrame) -> Iterator[str]:
    means = mean_scores(confirmation)
    if means["coverage"] == 0 and means["live_prototypes"] > len(study.folder.data.classes):
        yield "The recommended trial's prototypes lie outside the data, so it has no coverage; train it for longer."
    if confirmation["coverage"].isna().all() and confirmation["explained"].notna().any():
        yield "No class's rows span an area, so diversity is the explained variance, not coverage."


def _edges(study: Snapshot, best: int) -> Iterator[str]:
    """Parameters at whose end the best trial lies, where no other trial equals it and the range could go on."""
    trial, manifest = study.trials[best], study.folder.manifest
    score, space = manifest.spec.objectives[0], varying(manifest.spaces[trial.model])
    equals = [study.trials[number] for number in study.close if study.rows[number][score] == study.rows[best][score]]
    for parameter in manifest.family(trial.model).parameters:
        if parameter.name not in space or (parameter.inactive_if and parameter.inactive_if(trial.params)):
            continue
        sides = {_edge(space[parameter.name], t.params[parameter.name]) for t in equals if t.model == trial.model}
        if len(sides) == 1 and (edge := sides.pop()) and parameter.low < edge[1] < parameter.high:
            yield (
                f"The best trial has {parameter.name} = {trial.params[parameter.name]}, at the {edge[0]} edge of the "
                f"search range, so a better one may lie beyond. Widen space.{parameter.name} in a new study."
            )


def _edge(domain: Domain, value: object) -> tuple[str, float] | None:
    """The end of the domain that a value lies at, if any."""
    numbers = (
        (domain.low, domain.high) if isinstance(domain, Range) else [v for v in domain if isinstance(v, int | float)]
    )
    if not isinstance(value, int | float) or len(numbers) < 2:
        return None
    low, high, near = min(numbers), max(numbers), 0.0
    place = (value - low) / (high - low)
    if isinstance(domain, Range):
        near = EDGE
        if domain.log and value > 0:
            place = math.log(value / domain.least) / math.log(high / domain.least)
    return ("upper", high) if place >= 1 - near else ("lower", low) if place <= near else None


def _faults(study: Snapshot) -> Iterator[str]:
    """What went wrong while the study ran."""
    if failed := len(study.trials) - len(study.complete):
        yield f"{failed} of {len(study.trials)} trials failed and were left out; the table of trials says why."
    batches = study.batches_of("confirm", "reseed", "refit")
    later = study.cached("later fits", lambda: study.gather("fits", batches, ["status", "converged"]))
    if diverged := int((later["status"] == "failed").sum()):
        yield f"{diverged} fits of the recommended trial diverged after the search; lower space.learning_rate."
    searched = study.folder.spec.fits * np.array([1 - study.rows[trial]["converged"] for trial in study.complete])
    if unsettled := round(searched.sum()) + int((later.loc[later["status"] == "complete", "converged"] == 0).sum()):
        fits = len(searched) * study.folder.spec.fits + len(later)
        yield f"{unsettled} of {fits} fits did not converge; space.max_steps gives them longer."
    if any(math.isnan(study.rows[trial]["log_volume"]) for trial in study.complete):
        yield "Some trials were stored without Davies-Bouldin, log-volume, group entropy, recurrence and epochs."
    if len(study.folder.manifest.versions) > 1:
        yield "The study was resumed with other library versions, so a rerun may differ slightly."
