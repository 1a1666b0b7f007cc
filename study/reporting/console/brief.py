"""A study's findings in a few words each, for the closing summary."""

from analysis.explanations.profiles import LABELS
from analysis.explanations.verdicts import DEPENDS, MATTERS, NOT_SHOWN
from analysis.fairness.gaps import DETECTED, INESTIMABLE
from study.metrics.registry import accuracy_beside, label_of
from study.results.findings.fairness import measure_in_words
from study.results.findings.reproducibility import agreement_text
from study.results.summary import Summary
from study.results.topics.explanations.halves import HEADLINE_PROFILE
from study.wording import counted, joined

MAX_NAMED_FEATURES = 5
MAX_NAMED_GAPS = 2
# Of the parameters, metrics and yardsticks whose own names would crowd a line of 80 characters.
SHORT_NAMES = {
    "prototypes_per_class": "protos",
    "volume_scale": "volume",
    "orthonormality_scale": "ortho",
    "logdet_weight": "logdet",
    "components": "comps",
    "map_halves": "maps",
    "class_weight": "weights",
    "balanced_accuracy": "balanced",
    "majority class": "majority",
}
CLAIM_NAMES = {
    "different_strategies": "different strategies",
    "cip_stands_in": "CIP for Shapley",
    "relevance_stands_in": "relevance",
}


def short_name(name: str) -> str:
    """Return a name as the terminal shows it."""
    return SHORT_NAMES.get(name, name)


def figure_text(value: float | None, digits: int) -> str:
    """Return the number, or a dash where it is undefined."""
    return "-" if value is None else f"{value:.{digits}f}"


def brief_findings(summary: Summary) -> dict[str, list[str]]:
    """Return the phrases of each line, by its label. A line with nothing to say is left out."""
    score = summary["objectives"][0]
    lines = {
        _heading(score): _scores(summary, score),
        "Clinical": _performance(summary),
        "Covariates": _covariates(summary),
        "Sites": _sites(summary),
        "Yardsticks": _yardsticks(summary, score),
        "Diversity": _diversity_cost(summary, accuracy_beside(score)),
        "Heat maps": _maps(summary, score),
        "Important": _verdicts(summary),
        "Families": _families(summary, accuracy_beside(score)),
        "Ranking": _reproducibility(summary),
        "Claims": _claims(summary),
        "Cases": _cases(summary),
        "Fairness": _fairness(summary),
    }
    return {label: phrases for label, phrases in lines.items() if phrases}


def _heading(score: str) -> str:
    name = SHORT_NAMES.get(score, label_of(score))
    return name[0].upper() + name[1:]


def _scores(summary: Summary, score: str) -> list[str]:
    test = summary["test"]
    by_rows = {
        "fresh splits": summary["confirmation"],
        "test rows": test,
        "those not in the study": test["unseen"] if test else None,
    }
    corrected = summary["corrected"]
    phrases = [f"corrected {corrected[score]:.3f} ({corrected['score_low']:.2f} to {corrected['score_high']:.2f})"]
    phrases += [f"{rows} {figure_text(scores[score], digits=3)}" for rows, scores in by_rows.items() if scores]
    return phrases


def _performance(summary: Summary) -> list[str]:
    found = summary["performance"]
    if found.get("auc") is None:
        return []
    phrases = [f"AUC {found['auc']:.2f} ({found['auc_low']:.2f} to {found['auc_high']:.2f})"]
    if found["positive"] is None:
        return [*phrases, f"recalls {min(found['recall'].values()):.0%} to {max(found['recall'].values()):.0%}"]
    return [*phrases, f"sensitivity {found['sensitivity']:.0%}", f"specificity {found['specificity']:.0%}"]


def _covariates(summary: Summary) -> list[str]:
    found = summary["covariates"]
    if found is None or found["reason"]:
        return []
    gain = f"{found['gain']:+.3f} ({found['gain_low']:+.3f} to {found['gain_high']:+.3f})"
    return [f"AUC {found['auc_alone']:.2f} alone", f"the features add {gain}"]


def _sites(summary: Summary) -> list[str]:
    found = summary["sites"]
    if found is None:
        return []
    if found["reason"]:
        return [found["reason"]]
    return [f"AUC {found['auc']:.2f} ({found['auc_low']:.2f} to {found['auc_high']:.2f}) within unseen sites"]


def _yardsticks(summary: Summary, score: str) -> list[str]:
    return [f"{short_name(name)} {scores[score]:.3f}" for name, scores in summary["yardsticks"].items()]


def _diversity_cost(summary: Summary, score: str) -> list[str]:
    found = summary["diversity_cost"]
    if found is None:
        return []
    verdict = {"costs": "has a cost", "unknown": "cost unknown"}.get(found["verdict"], found["verdict"])
    interval = f"{-found['high']:+z.3f} to {-found['low']:+z.3f}"
    return [f"up to {found['diversity']:.2f}, {verdict}: {short_name(score)} {-found['cost']:+z.3f} ({interval})"]


def _maps(summary: Summary, score: str) -> list[str]:
    found = summary["maps"]
    if found is None or found["trial"] is None:
        return []

    def figures(entry: Summary) -> str:
        return f"halves {figure_text(entry['halves'], digits=2)}, faithful {entry['faithful']:.2f}"

    phrases = [f"{'passed both checks' if found['trusted'] else 'not to be trusted'} ({figures(found)})"]
    other = found["best_trusted"]
    if other is not None and not found["trusted"]:
        phrases.append(f"trial {other['trial']} passed ({figures(other)}), {short_name(score)} {-other['cost']:+z.3f}")
    return phrases


def _verdicts(summary: Summary) -> list[str]:
    if not summary["data"]["features"]:
        return []
    verdicts = summary["verdicts"]
    if verdicts["reason"]:
        return [f"no verdict: {verdicts['reason']}"]
    phrases = [f"{MATTERS}: {joined(verdicts['always_important'], MAX_NAMED_FEATURES) or 'none shown'}"]
    if verdicts["sometimes"]:
        phrases.append(f"{DEPENDS}: {len(verdicts['sometimes'])}")
    phrases.append(f"{NOT_SHOWN}: {len(verdicts['never'])}")
    return phrases


def _families(summary: Summary, score: str) -> list[str]:
    found = summary["families"]
    if found is None:
        return []
    phrases = []
    cost = found["prototype_cost"]
    if cost is not None:
        interval = f"{-cost['high']:+z.2f} to {-cost['low']:+z.2f}"
        models = f"{cost['model']} against {cost['other_model']}"
        phrases.append(f"{models}: {short_name(score)} {-cost['cost']:+z.3f} ({interval})")
    if found["reason"] is None:
        phrases.append(f"matter to all: {len(found['all'])}, to one only: {len(found['one_only'])}")
    return phrases


def _reproducibility(summary: Summary) -> list[str]:
    if not summary["data"]["features"]:
        return []
    expected = summary["reproducibility"][HEADLINE_PROFILE]
    if expected["reason"]:
        return [f"not tested on halves: {expected['reason']}"]
    agreement = agreement_text(expected["halves"], expected["full"])
    return [f"another sample would agree at about {agreement} ({LABELS[HEADLINE_PROFILE]}, Spearman)"]


def _claims(summary: Summary) -> list[str]:
    answers = {name: summary["claims"][claim]["answer"] for claim, name in CLAIM_NAMES.items()}
    return [f"{name}: {answer}" for name, answer in answers.items() if answer]


def _cases(summary: Summary) -> list[str]:
    multiplicity = summary["multiplicity"]
    return [
        f"ambiguity {multiplicity['ambiguity']:.1%}",
        f"discrepancy {multiplicity['discrepancy']:.1%}",
        f"{counted(multiplicity['rows'], 'row')} disputed",
    ]


def _fairness(summary: Summary) -> list[str]:
    fairness = summary["fairness"]
    if not fairness:
        return []
    phrases = [_unequal_by(fairness["gaps"])]
    detected = [gap for gap in fairness["gaps"] if gap["verdict"] == DETECTED]
    if detected and not any(gap["beyond_case_mix"] for gap in detected):
        names = [f"{measure_in_words(gap['measure'], gap['positive'])} by {gap['attribute']}" for gap in detected]
        phrases.append(f"may be only case mix: {joined(names, MAX_NAMED_GAPS)}")
    if fairness["test"]:
        on_test_rows = _unequal_by(fairness["test"]["gaps"])
        phrases.append("the same on test rows" if phrases == [on_test_rows] else f"on test rows, {on_test_rows}")
    if fairness["compared"]:
        pair = fairness["compared"][0]
        interval = f"{pair['low']:+.3f} to {pair['high']:+.3f}"
        phrases.append(f"{label_of(pair['rate'])} of {pair['attribute']} {pair['difference']:+.3f} ({interval})")
    return phrases


def _unequal_by(gaps: list[Summary]) -> str:
    """The attributes with a gap that is more than case mix. Its size is left out: a tiny group's luck may set it."""
    if all(gap["verdict"] == INESTIMABLE for gap in gaps):
        return "too few people to test"
    attributes = dict.fromkeys(gap["attribute"] for gap in gaps if gap["beyond_case_mix"])
    if not attributes:
        return "no gap shown beyond case mix"
    return f"gaps beyond case mix by {joined(list(attributes), MAX_NAMED_GAPS)}"
