"""A methods section, filled in from what a study really ran."""

from collections import Counter
from collections.abc import Iterator
from typing import Any

from analysis.explanations import orderings, verdicts
from analysis.fairness import equal_rates
from analysis.performance import selection_bias
from analysis.performance.selection import Grounds
from study.config.space import describe_space, varying
from study.fitting.stages import halves
from study.metrics.registry import label_of
from study.reporting.kind_words import words_for
from study.reporting.panels.base import StudyView
from study.reporting.panels.clinical.confounders import confounders_methods
from study.reporting.panels.clinical.few_features import panels_methods
from study.reporting.panels.clinical.sample_size import sample_size_methods
from study.reporting.panels.cohort.effects import effects_methods
from study.reporting.paper.methods_clinical import clinical_measures
from study.reporting.paper.methods_maps import heat_map_methods
from study.reporting.paper.methods_sources import definitions_and_departures
from study.results.topics.explanations.halves import Halves
from study.results.topics.explanations.stability import Stability
from study.results.topics.explanations.verdicts import Verdicts
from study.wording import counted, joined
from trainables.adapters.family import RIVALS

MAX_NAMED_CLASSES = 12
SEARCHES = {
    "tpe": "by Optuna (fixed opening trials, random ones, then TPE)",
    "sobol": "from a scrambled Sobol sequence (after fixed opening trials)",
    "random": "at random (after fixed opening trials)",
    "grid": "on a grid",
}


def methods(view: StudyView) -> str:
    """Return the whole text, for a study that has a complete trial."""
    return " ".join(methods_by_heading(view).values())


def methods_by_heading(view: StudyView) -> dict[str, str]:
    """Return the paragraphs that have something to say."""
    parts_by_heading = {
        "Data and preparation": [_data],
        "Search and choice": [_search, _scoring, _selection, _class_weights],
        "Evaluation": [_checks, clinical_measures, confounders_methods, sample_size_methods],
        "Analysis of the features": [_explanations, _rivals, _families, effects_methods, panels_methods],
        "Heat maps": [heat_map_methods],
        "Analysis of fairness": [_fairness],
        "Definitions, and departures from the papers": [definitions_and_departures],
        "Software": [_software],
    }
    paragraphs = {}
    for heading, parts in parts_by_heading.items():
        sentences = [sentence for part in parts for sentence in part(view)]
        if sentences:
            paragraphs[heading] = " ".join(sentences)
    return paragraphs


def _data(view: StudyView) -> Iterator[str]:
    roles = view.folder.manifest.roles
    if roles.omitted:
        yield f"Rows were left out beforehand: {'; '.join(roles.omitted)}."
    yield from _held_back(view)
    if view.spec.threshold:
        cuts = joined([f"{cut:g}" for cut in view.spec.threshold])
        yield f"The classes came from cutting {roles.target} at {cuts}."

    data = view.data
    words = words_for(view.folder.manifest, data)
    sizes = joined([f"{name}: {size:,}" for name, size in data.class_sizes.items()], MAX_NAMED_CLASSES)
    yield f"The study used {data.n_study_rows:,} {words.rows_in_methods()} in {len(data.classes)} classes ({sizes})."
    yield from words.features_in_methods()


def _held_back(view: StudyView) -> Iterator[str]:
    roles = view.folder.manifest.roles
    if roles.test_share is not None:
        people = "groups" if roles.group else "rows"
        yield f"A random {100 * roles.test_share:g}% of each class's {people} were held back as test rows."
    if roles.test_column is not None:
        yield f"The test rows were held back by their value of {roles.test_column}."


def _search(view: StudyView) -> Iterator[str]:
    manifest = view.folder.manifest
    tried = []
    for model, count in Counter(trial.model for trial in view.snapshot.trials.values()).items():
        text = f"{count} of {manifest.family(model).title}"
        if varying(manifest.spaces[model]):
            text += f" ({describe_space(manifest.spaces[model])})"
        tried.append(text)

    how = SEARCHES[view.spec.search]
    objectives = " and ".join(map(label_of, view.spec.objectives))
    yield f"Configurations were chosen {how} for {objectives}: {' and '.join(tried)}."
    n_failed = view.summary["trials"]["failed"]
    if n_failed:
        yield f"Of these, {n_failed} failed and were left out."


def _scoring(view: StudyView) -> Iterator[str]:
    spec = view.spec
    group = view.folder.manifest.roles.group
    clauses = [f"stratified {spec.folds}-fold cross-validation"]
    if group:
        clauses.append(f"grouped by {group}")
    if spec.repeats > 1:
        clauses.append(f"repeated {spec.repeats} times")
    if spec.seeds > 1:
        clauses.append(f"with {spec.seeds} seeds a split")
    yield f"Each was scored by {', '.join(clauses)}, on the same splits."
    if view.snapshot.stopped:
        yield (
            f"Of these, {len(view.snapshot.stopped)} were stopped after some of the splits, on which they promised no "
            "gain over an earlier configuration, and could not count as close to optimum."
        )


def _selection(view: StudyView) -> Iterator[str]:
    selection = view.snapshot.selection
    assert selection is not None
    margin = f"{selection.epsilon:.3g}"
    is_default_margin = view.spec.epsilon is None and selection.epsilon == view.snapshot.study_epsilon
    if is_default_margin:
        margin += ", one corrected standard error (Nadeau and Bengio 2003) or at least one row's share,"
    yield f"Configurations within {margin} of the best counted as close to optimum."
    yield f"That held for {len(selection.close)}."

    trial = view.snapshot.trials[selection.recommended]
    settings = ", ".join(f"{name} {value}" for name, value in trial.params.items() if value is not None)
    title = view.family_of(trial.number).title
    recommendation = f"Trial {trial.number} ({title}; {settings}) was recommended {selection.grounds}"
    if selection.epsilon == view.snapshot.study_epsilon:
        yield f"{recommendation}."
    else:
        yield f"{recommendation}, at the study's own margin of {view.snapshot.study_epsilon:.3g}."
        if trial.number not in selection.close:
            yield "It lies outside the narrower margin that is used here."
    if selection.grounds in (Grounds.SIMPLEST, Grounds.REPRODUCIBLE_MAPS):
        yield "Simplicity went by the model family, and then by the number of prototypes."
    yield (
        f"Its {label_of(view.score)} was corrected for that choice by repeating the choice on "
        f"{selection_bias.DRAWS:,} bootstrap samples of people's held-out predictions, and scoring it on the people "
        "left out (after Tsamardinos et al. 2018)."
    )
    yield (
        "The 95% intervals of scores are Wilson's, with the effective sample size that resampling people gives "
        "(after Korn and Graubard 1998); those of cross-validated scores were widened, by amounts calibrated in "
        "simulations, for the dependence between folds and for the refit's larger training set."
    )


def _class_weights(view: StudyView) -> Iterator[str]:
    trial = view.snapshot.trials[view.trial()]
    if "class_weight" in trial.params:
        how = "had equal weight" if trial.params["class_weight"] == "balanced" else "were not reweighted"
        yield f"In its training the classes {how}, and no rows were resampled."


def _checks(view: StudyView) -> Iterator[str]:
    summary = view.summary
    if summary["confirmation"]:
        yield "The recommended trial was cross-validated again on fresh splits and seeds of the same rows."
    if summary["test"]:
        yield f"Refitted on all rows, it was scored on {summary['test']['rows']:,} test rows."
    if summary["yardsticks"]:
        text = "Untuned logistic regression and gradient boosting were fitted to the search's splits"
        inputs = words_for(view.folder.manifest, view.data).yardstick_inputs()
        yield f"{text}." if inputs is None else f"{text}, on {inputs}."


def _explanations(view: StudyView) -> Iterator[str]:
    summary = view.summary
    if not summary["confirmation"] or not view.data.kind.has_features:
        return
    explain = view.spec.explain
    if len(view.snapshot.features) <= explain.exact_features:
        how = "exact"
    else:
        how = f"sampled from {explain.pairs} antithetic pairs of permutations a background row"
    yield (
        f"Shapley values were {how}, for up to {explain.rows} held-out rows a fit, "
        f"against up to {explain.background} training rows."
    )
    yield (
        f"Permutation importance (PFI) was the change in held-out {explain.pfi_score} over {explain.pfi_repeats} "
        "replacements of a feature by values of training rows."
    )
    yield "Stability is the mean Spearman correlation between the profiles of different folds."
    if any(entry["p_value"] is not None for entry in summary["stability"].values()):
        n_shuffles = view.spec.shuffles - len(view.snapshot.topic(Stability).diverged_shuffles)
        yield f"Its chance level came from {n_shuffles} shuffles of the labels."
    yield from _halves(view)
    yield from _verdicts(view)
    yield "Ambiguity and discrepancy follow Marx et al. (2020)."


def _halves(view: StudyView) -> Iterator[str]:
    if view.snapshot.topic(Halves).withheld:
        return
    people = "groups" if view.spec.group else "rows"
    yield (
        f"For reproducibility, the {people} were divided into {counted(view.spec.halves, 'pair')} of disjoint, "
        f"stratified halves, and each half was cross-validated alone in {halves.FOLDS} folds. The range runs from "
        "the mean Spearman correlation h between the halves' profiles to its Spearman-Brown projection for "
        f"{halves.growth(view.spec):.2g} times as many training rows."
    )
    if view.summary["orderings"]["reason"] is None:
        yield (
            "One feature counted as outranking another by a t-test of their shares of a profile, with its error from "
            f"the gaps between halves and Bonferroni's adjustment over all pairs of features (p ≤ {orderings.LEVEL})."
        )


def _verdicts(view: StudyView) -> Iterator[str]:
    found = view.summary["verdicts"]
    if found["reason"] is not None:  # why there are none
        return
    if found["pooled_reason"] is None:
        yield from _pooled_test(found)
        yield from _association(view)
    else:
        yield (
            f"A feature was said to matter if, in at least {verdicts.MIN_ALWAYS_SHARE:.0%} of {found['solutions']} "
            f"close-to-optimum fits, its PFI by cost was above zero (one-sided t-test, p ≤ "
            f"{verdicts.SIGNIFICANCE_LEVEL}) and at least {verdicts.MIN_SHARE_OF_LARGEST:.0%} of the fit's largest, "
            "and if the folds' p-values, joined by Stouffer's method, passed Holm's adjustment."
        )
    if found["clusters"]:
        correlation = view.spec.explain.correlation
        yield f"Features with pairwise associations of at least {correlation:g} were also replaced jointly."


def _pooled_test(found: dict[str, Any]) -> Iterator[str]:
    yield (
        "For the verdicts, each held-out person's loss of classification margin under those replacements was averaged "
        f"over repeats and {counted(found['trials'], 'close-to-optimum trial')}. A feature was said to matter if the "
        f"mean over people was above zero (one-sided t-test, standard error times {verdicts.FOLD_DEPENDENCE} for the "
        f"overlap of folds, Holm's adjustment over all tests, p ≤ {verdicts.SIGNIFICANCE_LEVEL}). Effects are shares "
        "of the loss from replacing all features, with delta-method intervals. False-discovery rates follow "
        "Benjamini and Hochberg (1995)."
    )
    if found["conditional_reason"] is None:
        yield (
            "Conditional importance, which also counted for the verdict, replaced a feature by its linear regression "
            "on the others plus the residual of a training row."
        )
    if found["trials"] > 1:
        yield (
            "A verdict was said to depend on the model if an adjusted paired test showed that one trial lost under "
            f"{verdicts.MAX_WEAKER_RELIANCE:.0%} as much as another."
        )


def _association(view: StudyView) -> Iterator[str]:
    judged = view.snapshot.topic(Verdicts)
    family = view.folder.manifest.family
    compared = view.summary["families"]["compared"] if view.summary["families"] else []
    is_needed = judged.nonlinear_families or not all(family(model).linear_margin for model in compared)
    if is_needed and judged.association is not None:
        yield (
            "For models without a linear margin, the p-value of a feature's loss was raised to that of its difference "
            "between the classes, in level or in spread, wherever the latter was larger."
        )


def _rivals(view: StudyView) -> Iterator[str]:
    tried = {trial.model for trial in view.snapshot.trials.values()}
    titles = [family.title for family in RIVALS if family.name in tried]
    if titles and not view.data.kind.has_features:
        yield f"The ordinary models ({joined(titles)}) were scikit-learn's."
    elif titles:
        yield f"The ordinary models ({joined(titles)}) were scikit-learn's, and their cost was minus the margin."
        if len(view.snapshot.features) > view.spec.explain.exact_features:
            yield "The Shapley values of that cost were exact wherever shap's linear or tree explainer plays that game."


def _families(view: StudyView) -> Iterator[str]:
    found = view.summary["families"]
    if found is None:
        return
    yield "Families were compared by their best trials, whose scores were corrected for that choice in the same way."
    if found["prototype_cost"] is not None:
        yield (
            "The difference between the best prototype model and the best other model has a paired t interval over "
            "people, widened by an amount calibrated in simulations."
        )
    if found["reason"] is None:
        yield (
            "A feature was said to matter to all families if each passed the test for verdicts alone, and to one only "
            "if adjusted paired tests showed that every other family lost under "
            f"{verdicts.MAX_WEAKER_RELIANCE:.0%} as much."
        )


def _fairness(view: StudyView) -> Iterator[str]:
    found = view.summary["fairness"]
    if not found:
        return
    measures = dict.fromkeys(label_of(gap["measure"]) for gap in found["gaps"])
    attributes = dict.fromkeys(gap["attribute"] for gap in found["gaps"])
    rows = "held-out predictions"
    if found["test"] and any(gap["gap"] is not None for gap in found["test"]["gaps"]):
        rows += " and on the test rows"
    text = f"Gaps in {', '.join(measures)} by {joined(list(attributes))} were measured on {rows}"
    if found["positive"] is not None:
        text += f", with {found['positive']} as the positive class"
    yield f"{text}."
    yield (
        f"Each rate was compared among groups of at least {equal_rates.MIN_TESTED_PEOPLE} people by a studentised "
        f"permutation test (up to {equal_rates.SHUFFLES:,} shuffles of the groups among people) and a χ² test, taking "
        "the larger p-value. Overall rates were tested again as differences from the mean of each row's class, to "
        "tell a gap from case mix. Holm's adjustment covered all these tests."
    )
    yield (
        "Rates have Wilson intervals. The clearest pair of each gap has Newcombe's interval from Clopper-Pearson "
        "limits, with Bonferroni's adjustment for all gaps and pairs."
    )


def _software(view: StudyView) -> Iterator[str]:
    yield f"The seed was {view.spec.seed}."
    environments = []
    for versions in view.folder.manifest.versions:
        environments.append(", ".join(f"{name} {version}" for name, version in versions.items()))
    yield f"Software: {'; then '.join(environments)}."
