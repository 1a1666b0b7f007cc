"""Panels of the recommended model's probabilities and decisions, on fresh splits or on the test rows."""

from collections.abc import Callable

import pandas as pd

from analysis.clinical import curves
from analysis.clinical.held_out import HeldOut
from analysis.figures import curves as figures
from study.reporting.panels.base import LET_IT_FINISH, NotAvailable, Panel, StudyView
from study.results.topics.base import Reason
from study.results.topics.clinical.performance import RECOMMENDED, Performance
from study.results.topics.clinical.probabilities import Probabilities
from study.results.topics.scores import FRESH, TEST

DIAGONAL = pd.DataFrame({"series": "diagonal", "x": [0, 1], "y": [0, 1]})
MEASURE_NAMES = {
    "auc": "AUC",
    "logistic_auc": "AUC of logistic regression",
    "auc_over_logistic": "AUC less that of logistic regression",
    "brier": "Brier score",
}
NET_BENEFIT_UNDER_ZERO = 0.15  # how much of the axis lies under 0, as a share of the prevalence


def measures(view: StudyView) -> Panel:
    """Every measure with its interval."""
    table = _performance(view, test=False).table
    if len(view.data.classes) == 2 and view.spec.risk_threshold is None:  # sensitivity and specificity are the recalls
        table = table[table["measure"] != "recall"]
    names = table["measure"].map(lambda name: MEASURE_NAMES.get(name, name.replace("_", " ")))
    names = names.where(table["label"].isna(), "recall of " + table["label"].astype("str"))
    caption = (
        "The intervals are of 95%, from resampling people. Fresh splits reuse the rows by which the model was "
        "chosen, so they can flatter it a little; test rows cannot."
    )
    return Panel("performance", "Measures of performance", caption, table.assign(measure=names).drop(columns="label"))


def roc(view: StudyView, test: bool = False) -> Panel:
    """The ROC curve."""
    table = _curves(view, test, curves.roc_curve)
    points = table.assign(x=table["false_positive_rate"], y=table["sensitivity"])
    chart = figures.curves(points, "1 − specificity", "sensitivity", DIAGONAL)
    caption = f"{_of_what(view)} Each point is one threshold of the probability, and the dashed line is guessing."
    if not test:
        caption += " The folds are pooled here, which gives a little less area than the AUC, a mean over the folds."
    return _panel("roc", "ROC curve", test, caption, table, chart)


def precision_recall(view: StudyView, test: bool = False) -> Panel:
    """The precision-recall curve."""
    table = _curves(view, test, curves.precision_recall_curve)
    points = table.assign(x=table["sensitivity"], y=table["precision"])
    chart = figures.curves(points, "sensitivity (recall)", "positive predictive value (precision)")
    caption = f"{_of_what(view)} Unlike the ROC curve, it depends on how common the class is."
    return _panel("precision_recall", "Precision-recall curve", test, caption, table, chart)


def calibration(view: StudyView, test: bool = False) -> Panel:
    """The observed share of a class against its predicted probability."""
    table = _curves(view, test, curves.calibration_curve)
    if _performance(view, test).positive is not None:
        table = table[table["series"] == RECOMMENDED]
    points = table.assign(x=table["probability"], y=table["observed"])
    chart = figures.curves(points, "predicted probability", "observed share", DIAGONAL, with_dots=True)
    caption = (
        f"{_of_what(view)} Each dot is a bin of equally many rows, with its 95% interval. Probabilities that mean "
        "what they say lie on the dashed line."
    )
    return _panel("calibration", "Calibration curve", test, caption, table, chart)


def decision_curve(view: StudyView, test: bool = False) -> Panel:
    """The net benefit by threshold, beside acting for all and for none."""
    if _performance(view, test).positive is None:
        raise NotAvailable("A decision curve needs two classes. The setting classes can merge some.")
    table = _curves(view, test, curves.decision_curve)
    is_model = table["series"] == RECOMMENDED
    points = table.assign(x=table["threshold"], y=table["net_benefit"])
    points.loc[~is_model, ["low", "high"]] = float("nan")
    of_model = points[is_model]
    reference = pd.concat(
        [of_model.assign(series="all", y=of_model["treating_all"]), of_model.assign(series="none", y=0)]
    )
    top = float(max(of_model[["y", "high", "treating_all"]].max().max(), 0.01))
    limits = (-NET_BENEFIT_UNDER_ZERO * top, top)
    chart = figures.curves(points, "risk from which one would act", "net benefit", reference, limits)
    caption = (
        f"{_of_what(view)} Net benefit is the share of people who are rightly treated, less the share wrongly treated "
        "times the odds of the threshold. The dashed lines are treating all and treating none, and the band is the "
        "95% interval at each threshold."
    )
    return _panel("decision_curve", "Decision curve", test, caption, table, chart)


def confusion(view: StudyView, test: bool = False) -> Panel:
    """How many rows of each class get each prediction."""
    table = _performance(view, test).confusion
    table = table[table["rows"] == _rows(test)].drop(columns="rows")
    caption = "The numbers of rows, by the class that the model names."
    if not test and view.spec.repeats * view.spec.seeds > 1:
        caption += " They are means over the repeats."
    return _panel("confusion", "Confusion matrix", test, caption, table, figures.confusion(table))


def _rows(test: bool) -> str:
    return TEST if test else FRESH


def _performance(view: StudyView, test: bool) -> Performance:
    view.require_trials()
    withheld = view.snapshot.topic(Probabilities).withheld
    if withheld is Reason.NOT_CONFIRMED:
        raise NotAvailable(f"Probabilities come from the confirmation, which has not run yet. {LET_IT_FINISH}")
    if withheld is not None:
        raise NotAvailable(f"There are no probabilities: {withheld}.")
    performance = view.snapshot.topic(Performance)
    if _rows(test) not in performance.by_rows:
        raise NotAvailable("No test rows have been scored. Give a study some with --test.")
    return performance


def _curves(view: StudyView, test: bool, curve: Callable[[HeldOut, int], pd.DataFrame]) -> pd.DataFrame:
    performance = _performance(view, test)
    if test and view.data.rows["label"].iloc[view.data.n_study_rows :].nunique() < 2:
        raise NotAvailable("A curve needs test rows of at least two classes.")
    return performance.curve(_rows(test), curve)


def _of_what(view: StudyView) -> str:
    positive = view.summary["performance"]["positive"]
    if positive is None:
        return "Each class stands against all the others."
    if view.spec.prevalence is None:
        return f"The positive class is {positive!r}."
    return f"The positive class is {positive!r}, at a prevalence of {100 * view.spec.prevalence:g}%."


def _panel(name: str, title: str, test: bool, caption: str, table: pd.DataFrame, chart: figures.Figure) -> Panel:
    file_name = f"test_{name}" if test else name
    return Panel(file_name, f"{title}, on {_rows(test)}", caption, table, chart, wide=name == "confusion")
