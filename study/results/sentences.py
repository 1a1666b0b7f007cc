"""The findings of a summary in sentences that can be quoted. Each topic gives None if it has nothing to say."""

from collections.abc import Callable
from typing import Any

from analysis.explanations.profiles import LABELS
from analysis.explanations.variance_sources import SOURCES
from analysis.explanations.verdicts import ALWAYS
from analysis.fairness.gaps import DETECTED, INESTIMABLE
from study.config.space import varying
from study.metrics.registry import label_of
from study.storage.keys import Trial
from study.storage.manifest import Manifest
from study.wording import counted, joined

Summary = dict[str, Any]
NAMED = 8


def always_important(verdicts: Summary, most: int = 3) -> list[str]:
    """The features that always matter, with a cluster that does so in place of its members."""
    clusters = [cluster for cluster in verdicts["clusters"] if cluster["verdict"] == ALWAYS]
    within = {name for cluster in clusters for name in cluster["features"]}
    sizes = {f"the cluster ({joined(cluster['features'], most)})": cluster["pfi"] for cluster in clusters}
    singles = [own for own in verdicts["features"] if own["verdict"] == ALWAYS and own["feature"] not in within]
    sizes |= {own["feature"]: own["pfi"] for own in singles}
    return sorted(sizes, key=lambda name: -sizes[name])


def main_source(summary: Summary) -> tuple[str, dict[str, float]] | None:
    """A profile that every model has, and its measured sources of variation, the largest first."""
    parts = summary["variation"].get("shap_cost", {})
    found = {name: parts[name] for name in SOURCES if parts.get(name) is not None}
    return (LABELS["shap_cost"], dict(sorted(found.items(), key=lambda pair: -pair[1]))) if found else None


def trial_text(trial: Trial, manifest: Manifest) -> str:
    params = "".join(f", {name} {trial.params[name]}" for name in varying(manifest.spaces[trial.model]))
    return f"Trial {trial.number} is {manifest.family(trial.model).title}{params}."


def _search(summary: Summary) -> str:
    score, close, chosen = summary["objectives"][0], summary["close_to_optimum"], summary["recommended"]
    axes = " and ".join(map(label_of, summary["objectives"]))
    return (
        f"Of {counted(summary['trials']['complete'], 'trial')}, {len(close['trials'])} came within "
        f"{close['epsilon']:.3f} of the best {label_of(score)}, and {len(summary['pareto'])} made the front of {axes}. "
        f"Trial {chosen['trial']} ({label_of(score)} {chosen[score]:.3f}) was r{chosen['reason'][1:]}"
    )


def _accuracy(summary: Summary) -> str:
    score, corrected = summary["objectives"][0], summary["corrected"]
    text = (
        f"The best of {counted(summary['trials']['complete'], 'trial')} has a cross-validated {label_of(score)} of "
        f"{summary['best'][score]:.3f}, or {corrected[score]:.3f} once corrected for the search (95% interval "
        f"{corrected['score_low']:.3f} to {corrected['score_high']:.3f})."
    )
    if yardsticks := summary["yardsticks"]:
        text += f" On the same splits: {', '.join(f'{name} {own[score]:.3f}' for name, own in yardsticks.items())}."
    if confirmed := summary["confirmation"]:
        text += (
            f" The recommended trial ({summary['recommended']['trial']}) has {confirmed[score]:.3f} on fresh splits."
        )
    if (test := summary["test"]) and test[score] is not None:
        text += f" Refitted on all rows, it scores {test[score]:.3f} on the {test['rows']:,} test rows"
        unseen = test["unseen"]
        text += f", and {unseen[score]:.3f} on the {unseen['rows']:,} that are not in the study." if unseen else "."
    return text


def _features(summary: Summary) -> str:
    found = summary["verdicts"]
    if found["reason"]:
        return f"No feature gets a verdict: {found['reason']}."
    always = always_important(found)
    opening = f"Always important: {joined(always)}." if always else "No feature is always important."
    return (
        f"{opening} Taken singly, of {len(found['features'])} features {len(found['always'])} matter always, "
        f"{len(found['sometimes'])} in some solutions and {len(found['never'])} never, across {found['solutions']} "
        f"solutions from {found['trials']} of the {len(summary['close_to_optimum']['trials'])} close-to-optimum trials."
    )


def _stability(summary: Summary) -> str | None:
    def figure(entry: Summary, name: str) -> str:
        return f"{entry[name]:.2f}" + ("" if entry["chance"] is None else f" (chance {entry['chance']:.2f})")

    measured = {kind: entry for kind, entry in summary["stability"].items() if entry["spearman"] is not None}
    if not measured:
        return None
    figures = ", ".join(f"{LABELS[kind]} {figure(entry, 'spearman')}" for kind, entry in measured.items())
    text = f"Between fresh folds, the recommended trial's profiles have a mean Spearman correlation of: {figures}."
    if (ccm := summary["ccm_similarity"]) and ccm["cosine"] is not None:
        text += f" Its CCMs have a cosine of {figure(ccm, 'cosine')}."
    return text


def _variation(summary: Summary) -> str | None:
    if (found := main_source(summary)) is None:
        return None
    parts = ", ".join(f"{name} {share:.0%}" for name, share in found[1].items())
    return f"The variation of {found[0]} comes from: {parts}."


def _strategies(summary: Summary) -> str | None:
    claim = summary["claims"]["different_strategies"]
    if claim["answer"] is None:
        return None
    first, second = (joined(own["top_features"]) for own in claim["solutions"])
    opening = "use" if claim["answer"] == "yes" else "were not found to use"
    return (
        f"Equally accurate solutions {opening} different strategies: the two most dissimilar give "
        f"{claim['moved']:.0%} of their Shapley importance to different features (sampling alone moves "
        f"{claim['moved_by_sampling']:.0%}). One leads with {first}; the other with {second}."
    )


def _stand_in(summary: Summary) -> str | None:
    def figures(claim: Summary) -> str:
        rhos = {LABELS[game]: claim[game]["spearman"] for game in ("shap_cost", "shap_out")}
        return " and ".join(f"{rho:.2f} with {game}" for game, rho in rhos.items() if rho is not None)

    cip, relevance = (summary["claims"][f"{kind}_stands_in"] for kind in ("cip", "relevance"))
    if cip["answer"] is None:
        return None
    verb = {"yes": "stands", "partly": "partly stands", "no": "does not stand"}[cip["answer"]]
    return f"CIP {verb} in for Shapley values: Spearman {figures(cip)}. Plain relevance has {figures(relevance)}."


def _cases(summary: Summary) -> str:
    found = summary["multiplicity"]
    if found["trials"] == 1 and not found["rows"]:
        return "No other trial is close to optimum, so there is no model to disagree with the recommended one."
    return (
        f"For {found['ambiguity']:.1%} of rows some close-to-optimum model predicts another class than the "
        f"recommended one (ambiguity); a single model does so for up to {found['discrepancy']:.1%} (discrepancy)."
    )


def pair_text(pair: Summary) -> str:
    return (
        f"{label_of(pair['rate'])} of {pair['group']} minus that of {pair['other']} is {pair['difference']:+.3f} "
        f"(95% interval {pair['low']:+.3f} to {pair['high']:+.3f})"
    )


def fairness_text(summary: Summary) -> str | None:
    if not summary["fairness"]:
        return None
    gaps = [gap for gap in summary["fairness"]["gaps"] if gap["verdict"] != INESTIMABLE]
    detected = [gap for gap in gaps if gap["verdict"] == DETECTED]
    if not gaps:
        return "No gap is estimable, since no sensitive column has two groups."
    parts = [f"A gap was detected in {len(detected)} of {len(gaps)} tests."]
    if not detected:
        parts = [f"No gap was detected in {len(gaps)} tests, which does not show that there is none."]
    for measure in dict.fromkeys(gap["measure"] for gap in detected):
        gap = next(gap for gap in detected if gap["measure"] == measure)
        parts.append(f"By {gap['attribute']}, the {pair_text(gap)}.")
    parts += [f"The {pair_text(pair)}." for pair in summary["fairness"]["compared"][:1]]
    return " ".join(parts)


def _costs(summary: Summary) -> str | None:
    parts = [
        f"The {name} trial ({own['trial']}, {label_of(own['measure'])} {own['value']:.3f}) "
        + (f"costs {own['cost']:.3f} in" if own["cost"] else "costs no")
        + f" {label_of(summary['objectives'][0])} against the best."
        for name in ("stablest", "fairest")
        if (own := summary[name])
    ]
    return " ".join(parts) or None


TOPICS: dict[str, Callable[[Summary], str | None]] = {
    "accuracy": _accuracy,
    "search": _search,
    "features": _features,
    "stability": _stability,
    "variation": _variation,
    "strategies": _strategies,
    "stand_in": _stand_in,
    "cases": _cases,
    "fairness": fairness_text,
    "costs": _costs,
}


def sentences(summary: Summary) -> dict[str, str]:
    """By topic."""
    return {topic: text for topic, on_event in TOPICS.items() if summary["best"] and (text := on_event(summary))}
