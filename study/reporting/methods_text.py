"""A methods paragraph, filled in from what a study really ran."""

from collections import Counter
from collections.abc import Iterator
from typing import Any

from analysis.explanations import verdicts
from analysis.fairness import gaps as fairness
from analysis.performance import selection_bias as search_bias
from study.config.space import describe_space, varying
from study.metrics.registry import label_of
from study.results.snapshot import Snapshot
from study.wording import describe_images, joined


def methods(study: Snapshot, summary: dict[str, Any]) -> str:
    versions = "; then ".join(
        ", ".join(f"{name} {version}" for name, version in own.items()) for own in study.folder.manifest.versions
    )
    parts = (*_data(study), *_search(study, summary), *_explanations(study, summary), *_fairness(summary))
    return " ".join([*parts, f"The seed was {study.folder.spec.seed}. Software: {versions}."])


def _data(study: Snapshot) -> Iterator[str]:
    manifest, data = study.folder.manifest, study.folder.data
    classes = joined([f"{name}: {size:,}" for name, size in data.class_sizes.items()], 12)
    if manifest.roles.omitted:
        yield f"Rows were left out beforehand: {'; '.join(manifest.roles.omitted)}."
    if manifest.spec.threshold:
        cuts = joined([f"{cut:g}" for cut in manifest.spec.threshold])
        yield f"The classes came from cutting {manifest.roles.target} at {cuts}."
    if shape := manifest.image_shape:
        size = f"{data.n_study_rows:,} {describe_images(shape)}"
        yield f"The study used {size} in {len(data.classes)} classes ({classes})."
        yield f"The features of the explanations were {len(study.features)} patches."
    else:
        size = f"{data.n_study_rows:,} rows with {len(study.features)} features"
        yield f"The study used {size} in {len(data.classes)} classes ({classes})."
        if below := manifest.spec.table.below_limit:
            yield f"Cells marked {joined(list(below))} were read as 0."
        logged = len(manifest.roles.logged)
        steps = [f"{logged} features were replaced by their logarithms (0 by that of half the least positive value)"]
        steps = steps * bool(logged) + ["numbers were standardised"] * bool(data.features.select_dtypes("number").size)
        steps += ["missing numbers took the median"] * bool(
            data.study_features.select_dtypes("number").isna().any(axis=None)
        )
        steps += ["categories were coded as indicators"] * bool(data.features.select_dtypes("str").size)
        yield f"Within the training part of each split, {' and '.join(steps)}."


def _search(study: Snapshot, summary: dict[str, Any]) -> Iterator[str]:
    spec, manifest, chosen = study.folder.spec, study.folder.manifest, summary["recommended"]
    score, counts = label_of(spec.objectives[0]), Counter(trial.model for trial in study.trials.values())
    tried = " and ".join(
        f"{count} of {manifest.family(model).title}"
        + (f" ({describe_space(manifest.spaces[model])})" if varying(manifest.spaces[model]) else "")
        for model, count in counts.items()
    )
    how = "on a grid" if spec.search == "grid" else "by Optuna (fixed opening trials, random ones, then TPE)"
    yield f"Configurations were chosen {how} for {' and '.join(map(label_of, spec.objectives))}: {tried}."
    if summary["trials"]["failed"]:
        yield f"Of these, {summary['trials']['failed']} failed and were left out."
    yield (
        f"Each was scored by stratified {spec.folds}-fold cross-validation"
        + f", grouped by {manifest.roles.group}" * bool(manifest.roles.group)
        + f", repeated {spec.repeats} times" * (spec.repeats > 1)
        + f", with {spec.seeds} seeds a split" * (spec.seeds > 1)
        + ", on the same splits."
    )
    yield (
        f"The best {score} was corrected for its selection by {search_bias.DRAWS:,} bootstrap draws of the held-out "
        "predictions (Tsamardinos et al. 2018)."
    )
    close = summary["close_to_optimum"]
    usual = study.folder.spec.epsilon is None and close["epsilon"] == study.study_epsilon
    origin = ", one corrected standard error (Nadeau and Bengio 2003) or at least one row's share," * usual
    yield f"Configurations within {close['epsilon']:.3g}{origin} of the best counted as close to optimum."
    yield f"That held for {len(close['trials'])}."
    params = ", ".join(f"{name} {value}" for name, value in chosen["params"].items() if value is not None)
    yield f"Trial {chosen['trial']} ({manifest.family(chosen['model']).title}; {params}) was r{chosen['reason'][1:]}"
    if summary["confirmation"]:
        yield "It was cross-validated again on fresh splits and seeds of the same rows."
    if summary["test"]:
        yield f"Refitted on all rows, it was scored on {summary['test']['rows']:,} test rows."
    if summary["yardsticks"]:
        inputs = ", on the images' leading principal components" * bool(manifest.image_shape)
        yield f"Untuned logistic regression and gradient boosting were fitted to the search's splits{inputs}."


def _explanations(study: Snapshot, summary: dict[str, Any]) -> Iterator[str]:
    if not summary["confirmation"]:
        return
    spec, explain = study.folder.spec, study.folder.spec.explain
    exact = len(study.features) <= explain.exact_features
    how = "exact" if exact else f"sampled from {explain.pairs} antithetic pairs of permutations a background row"
    yield (
        f"Shapley values were {how}, for up to {explain.rows} held-out rows a fit, against up to {explain.background} "
        f"training rows. Permutation importance (PFI) was the change in held-out {explain.pfi_score} over "
        f"{explain.pfi_repeats} replacements of a feature by values of training rows."
    )
    yield "Stability is the mean Spearman correlation between the profiles of different folds (Panda et al. 2025)."
    if any(entry["p_value"] is not None for entry in summary["stability"].values()):
        yield f"Its chance level came from {spec.shuffles} shuffles of the labels."
    if (found := summary["verdicts"])["reason"] is None:
        yield (
            f"A feature counted as important in a fit if its PFI by cost was above zero (one-sided t-test, p ≤ "
            f"{verdicts.LEVEL}) and at least {verdicts.SIZE:.0%} of the fit's largest; as always important if it was "
            f"so in at least {verdicts.MOST:.0%} of {found['solutions']} close-to-optimum fits, and as never important "
            f"in at most {verdicts.FEW:.0%}."
        )
        if found["clusters"]:
            yield f"Features with pairwise associations of at least {explain.correlation:g} were also replaced jointly."
    yield "Ambiguity and discrepancy follow Marx et al. (2020)."


def _fairness(summary: dict[str, Any]) -> Iterator[str]:
    if found := summary["fairness"]:
        measures = ", ".join(map(label_of, dict.fromkeys(gap["measure"] for gap in found["gaps"])))
        attributes = joined(list(dict.fromkeys(gap["attribute"] for gap in found["gaps"])))
        positive = f", with {found['positive']} as the positive class" * (found["positive"] is not None)
        yield (
            f"Gaps in {measures} by {attributes} were tested by {fairness.SHUFFLES:,} shuffles of the groups among "
            f"people, with Holm's adjustment{positive}. Intervals are Wilson's and Newcombe's."
        )
