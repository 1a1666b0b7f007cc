"""The sentences of the methods text about probabilities, and the measures that rest on them."""

from collections.abc import Iterator

from study.reporting.panels.base import StudyView


def clinical_measures(view: StudyView) -> Iterator[str]:
    """Yield nothing for a study without probabilities."""
    found = view.summary["performance"]
    if found["reason"] is not None:
        return
    yield (
        "Held-out class scores were calibrated by a softmax with one slope and an intercept for each class, fitted to "
        "smoothed labels (after Platt 1999); each fold was judged under the calibration of the other folds."
    )
    if found["prevalence"] is not None:
        yield (
            f"Probabilities, predictive values and net benefit were adjusted to a prevalence of "
            f"{100 * found['prevalence']:g}% of {found['positive']}."
        )
    averaged = "folds" if found["positive"] is not None else "folds and over the classes, each against the rest"
    yield f"The AUC is a mean over {averaged}, with its error from people's placement values (DeLong et al. 1988)."
    if "auc_over_logistic" in found:
        yield "It was compared with that of untuned logistic regression by the paired difference on the same splits."
    if found["positive"] is not None:
        threshold = found["risk_threshold"]
        decision = "the model's own decisions" if threshold is None else f"a probability threshold of {threshold:g}"
        yield (
            f"Sensitivity and specificity are those of {decision}, with {found['positive']} as the positive class. "
            "Net benefit follows Vickers and Elkin (2006)."
        )
