"""The results of a study as users get them. docs/results.md describes every column."""

import copy
import os
from functools import cached_property
from typing import TYPE_CHECKING, Any

import pandas as pd

from study.results.answers.base import Answer
from study.results.answers.registry import answers_of
from study.results.findings.registry import findings_of
from study.results.model import Model
from study.results.refit import refitted_model
from study.results.snapshot import Snapshot
from study.results.statements import Finding, StudyWarning
from study.results.summary import summarise
from study.results.topics.clinical.covariates import Covariates
from study.results.topics.clinical.instability import PredictionInstability
from study.results.topics.clinical.learning_curve import LearningCurve
from study.results.topics.clinical.panels import Panels
from study.results.topics.clinical.performance import Performance
from study.results.topics.clinical.probabilities import Probabilities
from study.results.topics.clinical.sites import Sites
from study.results.topics.cohort.effects import Effects
from study.results.topics.cohort.people import People
from study.results.topics.disagreement import Disagreement
from study.results.topics.explanations import class_profiles
from study.results.topics.explanations.halves import Halves
from study.results.topics.explanations.orderings import Orderings
from study.results.topics.explanations.paper_claims import Claims
from study.results.topics.explanations.stability import Stability
from study.results.topics.explanations.variation import Variation
from study.results.topics.explanations.verdicts import Verdicts
from study.results.topics.fairness import Fairness
from study.results.topics.families import Families
from study.results.topics.fits import Fits
from study.results.topics.images.heat_maps import HeatMaps
from study.results.topics.images.near_duplicates import NearDuplicates
from study.results.topics.prototypes import Prototypes
from study.results.topics.scores import Scores
from study.results.topics.trials import Trials
from study.results.warnings.registry import warnings_of
from study.storage.folder import StudyFolder

if TYPE_CHECKING:
    import shap

    from study.reporting.notebook import Figure


def load(path: str | os.PathLike[str]) -> "Results":
    """Open a study folder, finished or still running.

    Parameters
    ----------
    path : str or Path
        The folder that the study's `out` named.

    Returns
    -------
    Results
        What the folder holds now. Open it again to see the work that has been done since.

    Raises
    ------
    StudyError
        If the folder holds no study, or a damaged one.

    Examples
    --------
    >>> import study
    >>> results = study.load("runs/iris")
    >>> results.summary["data"]["rows"]
    150
    """
    return Results(Snapshot(StudyFolder(path)))


class Results:
    """The results of a study, as they were when it was opened. Get them from `study.load` or `study.run_study`.

    Each table is computed when it is first asked for. Every access gives a copy, which is yours to change.

    Parameters
    ----------
    study : Snapshot
        The opened folder. This is internal.

    Examples
    --------
    >>> import study
    >>> results = study.load("runs/iris")
    >>> trials = results.trials
    >>> trials["accuracy"] *= 100
    >>> bool(results.trials["accuracy"].max() <= 1)
    True
    """

    def __init__(self, study: Snapshot) -> None:
        self._study = study

    def __repr__(self) -> str:
        return f"<Results of {self._study.folder.path}>"

    def _repr_html_(self) -> str:
        from study.reporting.notebook import results_as_html  # slow to import, and a script has no use for it

        return results_as_html(self._study)

    def figure(self, name: str, **options: Any) -> "Figure":
        """Make one of the study's figures. A notebook shows it, and a script can save or restyle it.

        Parameters
        ----------
        name : str
            As for `python -m study.export --what`, such as "roc", "effects" or "pareto".
        **options
            Those that the figure takes, of `trial`, `axes`, `profile`, `attribute` and `towards`.

        Returns
        -------
        Figure
            With its `chart` or `picture`, its `caption` and its `table`.

        Raises
        ------
        StudyError
            If there is no such figure, or the study lacks what it shows.

        Examples
        --------
        >>> import study
        >>> study.load("runs/iris").figure("effects")
        <Figure: How the classes differ>
        """
        from study.reporting.notebook import figure_named

        return figure_named(self._study, name, options)

    def at(self, epsilon: float) -> "Results":
        """Give the results for the close-to-optimum set of another ε. The recommended trial stays the same.

        Parameters
        ----------
        epsilon : float
            How far under the best score a trial still counts as close to optimum, from 0 to 1.

        Returns
        -------
        Results
            With the verdicts and disputed rows of that set.

        Examples
        --------
        >>> import study
        >>> wide = study.load("runs/iris").at(0.5)
        >>> wide.trials["close_to_optimum"].tolist()
        [True, True]
        """
        return Results(self._study.at(epsilon))

    def front(self, *axes: str) -> pd.DataFrame:
        """Find the trials that no other beats in all of some objectives.

        Parameters
        ----------
        *axes : str
            The names of the objectives. By default those of the search.

        Returns
        -------
        DataFrame
            Their rows of `trials`, from the best in the first objective.

        Examples
        --------
        >>> import study
        >>> results = study.load("runs/iris")
        >>> front = results.front("accuracy", "cip_stability")
        >>> bool(front["accuracy"].iloc[0] == results.trials["accuracy"].max())
        True
        """
        return self._study.topic(Trials).front(axes or self._study.folder.spec.objectives)

    def model(self, trial: int | None = None) -> Model:
        """Give a trial's model, refitted on all of the study's rows.

        Parameters
        ----------
        trial : int, optional
            By default the recommended one, which the study has refitted. Any other is trained now, and the folder
            stays as it is.

        Returns
        -------
        Model
            It predicts, explains, and can be saved.

        Raises
        ------
        StudyError
            If the trial failed or has not run, or if it diverges on all rows.

        Examples
        --------
        >>> import study
        >>> study.load("runs/iris").model(trial=1)
        <gmlvq model of trial 1>
        """
        return refitted_model(self._study, trial)

    def explanation(
        self, profile: str = "shap_out", trial: int | None = None, *, towards: str | None = None
    ) -> "shap.Explanation":
        """Compute the Shapley values of a refitted model, for a sample of the study's rows.

        Parameters
        ----------
        profile : {"shap_out", "shap_cost"}
            What the values explain: the model's output, or its cost.
        trial : int, optional
            As for `model`.
        towards : str, optional
            A class. Then a positive value speaks for that class in every row, as for `Model.explain`.

        Returns
        -------
        shap.Explanation
            With `values` of shape (rows, features), ready for the plots of `shap`.

        Examples
        --------
        >>> import study
        >>> study.load("runs/iris").explanation().feature_names[0]
        'sepal length (cm)'
        """
        return self.model(trial).explain(profile=profile, towards=towards)

    @property
    def finished(self) -> bool:
        """Whether the study had ended when it was opened.

        Returns
        -------
        bool
            False while a batch is still to run. Then the choices may change.

        Examples
        --------
        >>> import study
        >>> study.load("runs/iris").finished
        True
        """
        return self._study.finished

    @property
    def summary(self) -> dict[str, Any]:
        """What `summary.json` holds.

        Returns
        -------
        dict
            Plain values, with None for what is undefined. docs/results.md lists the keys.

        Examples
        --------
        >>> import study
        >>> study.load("runs/iris").summary["trials"]
        {'complete': 2, 'failed': 0}
        """
        return copy.deepcopy(self._summary)

    @property
    def answers(self) -> list[Answer]:
        """The answers to the study's four questions, in plain words. The terminal and the report begin with them.

        Returns
        -------
        list of Answer
            Each has a `code`, a `question`, its `text`, how far to `trust` it, and further `details`. The list is empty
            until a trial is complete.

        Examples
        --------
        >>> import study
        >>> [answer.code for answer in study.load("runs/iris").answers]
        ['model', 'features', 'diversity', 'people']
        """
        return answers_of(self._study)

    @property
    def findings(self) -> dict[str, Finding]:
        """What the study concludes, as records.

        Returns
        -------
        dict of str to Finding
            By code. Each has its figures as fields, and its `sentence`.

        Examples
        --------
        >>> import study
        >>> accuracy = study.load("runs/iris").findings["accuracy"]
        >>> accuracy.corrected_low < accuracy.corrected < accuracy.corrected_high
        True
        >>> print(accuracy.sentence)  # doctest: +ELLIPSIS
        The recommended model (trial ...) has an estimated accuracy of 0.9...
        """
        return findings_of(self._study)

    @property
    def warnings(self) -> list[StudyWarning]:
        """What the study doubts, as records.

        Returns
        -------
        list of StudyWarning
            Each has a `code`, a `severity`, its figures as fields, and its `sentence`.

        Examples
        --------
        >>> import study
        >>> warnings = study.load("runs/iris").warnings
        >>> [warning.code for warning in warnings if warning.severity == "critical"]
        []
        """
        return warnings_of(self._study)

    @property
    def people(self) -> pd.DataFrame:
        """The people of each class, described as in a paper's first table.

        Returns
        -------
        DataFrame
            Of text: one row a characteristic, and a column for each class, for all, and for any test rows.

        Examples
        --------
        >>> import study
        >>> study.load("runs/iris").people.loc[0, ["characteristic", "setosa (n = 50)"]].tolist()
        ['sepal length (cm)', '5.00 (4.80 to 5.20)']
        """
        return self._study.topic(People).by_class.copy()

    @property
    def row_flow(self) -> pd.DataFrame:
        """How many rows were read, left out for each reason, held back and used.

        Returns
        -------
        DataFrame
            One row a step.

        Examples
        --------
        >>> import study
        >>> study.load("runs/iris").row_flow
                   step  rows
        0          Read   150
        1  In the study   150
        """
        return self._study.topic(People).flow.copy()

    @property
    def trials(self) -> pd.DataFrame:
        """The configurations that were tried, and how they did in the search.

        Returns
        -------
        DataFrame
            One row a trial.

        Examples
        --------
        >>> import study
        >>> study.load("runs/iris").trials[["trial", "model", "status"]]
           trial  model    status
        0      0  gmlvq  complete
        1      1  gmlvq  complete
        """
        return self._study.topic(Trials).table.copy()

    @property
    def pareto(self) -> pd.DataFrame:
        """The trials on the front of the search's objectives.

        Returns
        -------
        DataFrame
            Their rows of `trials`, best score first.

        Examples
        --------
        >>> import study
        >>> bool(study.load("runs/iris").pareto["best"].iloc[0])
        True
        """
        return self.front()

    @property
    def scores(self) -> pd.DataFrame:
        """The scores of the study's models, beside those of the yardsticks.

        Returns
        -------
        DataFrame
            One row a model and set of rows.

        Examples
        --------
        >>> import study
        >>> study.load("runs/iris").scores["rows"].unique().tolist()
        ['search splits', 'fresh splits']
        """
        return self._study.topic(Scores).table.copy()

    @property
    def performance(self) -> pd.DataFrame:
        """The recommended model's AUC, Brier score, recalls and further measures, with their 95% intervals.

        Returns
        -------
        DataFrame
            One row a set of rows and measure.

        Examples
        --------
        >>> import study
        >>> study.load("runs/iris").performance["measure"].iloc[0]
        'auc'
        """
        return self._study.topic(Performance).table.copy()

    @property
    def confusion(self) -> pd.DataFrame:
        """How many rows of each class the recommended model gives to each class.

        Returns
        -------
        DataFrame
            One row a set of rows, true class and predicted class.

        Examples
        --------
        >>> import study
        >>> round(study.load("runs/iris").confusion["count"].sum())
        150
        """
        return self._study.topic(Performance).confusion.copy()

    @property
    def probabilities(self) -> pd.DataFrame:
        """The recommended model's calibrated probabilities for rows that it did not learn from.

        Returns
        -------
        DataFrame
            One row for each time that a row was held out, on fresh splits or as a test row.

        Examples
        --------
        >>> import study
        >>> study.load("runs/iris").probabilities.columns[-1]
        'probability_virginica'
        """
        return self._study.topic(Probabilities).table.copy()

    @property
    def covariates(self) -> pd.DataFrame:
        """The AUC of the `covariates`, of the features and of both, with what the features add.

        Returns
        -------
        DataFrame
            One row a set of rows and model. It is empty if the study names no covariates.

        Examples
        --------
        >>> import study
        >>> study.load("runs/iris").covariates.columns[:3].tolist()
        ['rows', 'model', 'auc']
        """
        return self._study.topic(Covariates).table.copy()

    @property
    def sites(self) -> pd.DataFrame:
        """How the recommended trial does at each `site` when it learns from the others.

        Returns
        -------
        DataFrame
            One row a site. It is empty if the study names no such column.

        Examples
        --------
        >>> import study
        >>> study.load("runs/iris").sites.columns[:3].tolist()
        ['site', 'people', 'classes']
        """
        return self._study.topic(Sites).table.copy()

    @property
    def panels(self) -> pd.DataFrame:
        """The AUC of models of a few features, which each fold chose anew, beside that of all features.

        Returns
        -------
        DataFrame
            One row a set of rows and size of panel.

        Examples
        --------
        >>> import study
        >>> study.load("runs/iris").panels.columns[:3].tolist()
        ['rows', 'size', 'auc']
        """
        return self._study.topic(Panels).table.copy()

    @property
    def panel_features(self) -> pd.DataFrame:
        """How often the folds chose each feature for a panel.

        Returns
        -------
        DataFrame
            One row a size of panel and feature that was ever in one.

        Examples
        --------
        >>> import study
        >>> study.load("runs/iris").panel_features.columns[:3].tolist()
        ['size', 'feature', 'share']
        """
        return self._study.topic(Panels).features.copy()

    @property
    def learning_curve(self) -> pd.DataFrame:
        """The recommended trial's AUC when it learns from fewer people.

        Returns
        -------
        DataFrame
            One row a share of the training people.

        Examples
        --------
        >>> import study
        >>> study.load("runs/iris").learning_curve.columns[:3].tolist()
        ['share', 'people', 'auc']
        """
        return self._study.topic(LearningCurve).table.copy()

    @property
    def instability(self) -> pd.DataFrame:
        """How far the models of bootstrap samples differ on the rows that they did not learn from.

        Returns
        -------
        DataFrame
            One row a row of the study.

        Examples
        --------
        >>> import study
        >>> study.load("runs/iris").instability.columns[:3].tolist()
        ['row', 'line', 'id']
        """
        return self._study.topic(PredictionInstability).table.copy()

    @property
    def fits(self) -> pd.DataFrame:
        """What was measured on each fit, in every stage. Filter by `purpose` before you aggregate.

        Returns
        -------
        DataFrame
            One row a fit.

        Examples
        --------
        >>> import study
        >>> len(study.load("runs/iris").fits.query("purpose == 'search'"))  # 2 trials on 2 folds
        4
        """
        return self._study.topic(Fits).table.copy()

    @property
    def predictions(self) -> pd.DataFrame:
        """The held-out predictions of every fit.

        Returns
        -------
        DataFrame
            One row for each row that a fit held out.

        Examples
        --------
        >>> import study
        >>> len(study.load("runs/iris").predictions.query("purpose == 'confirm'"))
        150
        """
        return self._study.topic(Fits).predictions.copy()

    @property
    def profiles(self) -> pd.DataFrame:
        """The importance that each fit gives to each feature.

        Returns
        -------
        DataFrame
            One row a fit, kind of profile and feature.

        Examples
        --------
        >>> import study
        >>> sorted(study.load("runs/iris").profiles["profile"].unique())
        ['cip', 'pfi', 'relevance', 'shap_cost', 'shap_out']
        """
        return self._study.topic(Fits).profiles.copy()

    @property
    def class_profiles(self) -> pd.DataFrame:
        """The relevance of each feature for each class, by LGMLVQ: the recommended trial, or else its best one.

        Returns
        -------
        DataFrame
            One row a class and feature, the most relevant first. It is empty in a study without the model `lgmlvq`.

        Examples
        --------
        >>> import study
        >>> study.load("runs/iris").class_profiles.columns.tolist()
        ['trial', 'label', 'feature', 'relevance', 'low', 'high', 'fits', 'near_identity']
        """
        return class_profiles.of_study(self._study).copy()

    @property
    def reproducibility(self) -> pd.DataFrame:
        """How far another sample of the same size would rank the features alike.

        Returns
        -------
        DataFrame
            One row a kind of profile. The Spearman correlation to expect lies from `halves` to `full`.

        Examples
        --------
        >>> import study
        >>> study.load("runs/iris").reproducibility.columns.tolist()
        ['profile', 'halves', 'full', 'pairs', 'reason']
        """
        return self._study.topic(Halves).table.copy()

    @property
    def stability(self) -> pd.DataFrame:
        """How alike the profiles of different folds are. They share rows, so `reproducibility` is usually lower.

        Returns
        -------
        DataFrame
            One row a trial, set of splits and kind of profile. The confirmation comes first, with its chance level.

        Examples
        --------
        >>> import study
        >>> study.load("runs/iris").stability.loc[0, ["purpose", "profile"]].tolist()
        ['confirm', 'cip']
        """
        return self._study.topic(Stability).table.copy()

    @property
    def agreement(self) -> pd.DataFrame:
        """How alike the different kinds of profile of one fit are.

        Returns
        -------
        DataFrame
            One row a trial, set of splits and pair of kinds.

        Examples
        --------
        >>> import study
        >>> study.load("runs/iris").agreement.loc[0, ["profile", "other"]].tolist()
        ['cip', 'relevance']
        """
        return self._study.topic(Stability).agreement.copy()

    @property
    def families(self) -> pd.DataFrame:
        """How good the best trial of each model family is.

        Returns
        -------
        DataFrame
            One row a family, best first. It is empty in a study of one family.

        Examples
        --------
        >>> import study
        >>> study.load("runs/iris").families[["model", "corrected", "low", "high"]].empty
        True
        """
        return self._study.topic(Families).table.copy()

    @property
    def family_features(self) -> pd.DataFrame:
        """What each model family relies on, and whether the families agree.

        Returns
        -------
        DataFrame
            One row a family and feature or cluster. It is empty in a study of one family.

        Examples
        --------
        >>> import study
        >>> list(study.load("runs/iris").family_features.columns[:5])
        ['feature', 'features', 'across', 'model', 'conclusion']
        """
        table = self._study.topic(Families).features
        return table.assign(features=table["features"].map(" + ".join).astype("str"))

    @property
    def variation(self) -> pd.DataFrame:
        """Why the profiles vary.

        Returns
        -------
        DataFrame
            One row a kind of profile: the shares of its variance that come from split, seed, settings and sampling.

        Examples
        --------
        >>> import study
        >>> variation = study.load("runs/iris").variation.set_index("profile")
        >>> float(variation.loc["cip", "sampling"])  # CIP takes no random numbers
        0.0
        """
        return self._study.topic(Variation).table.copy()

    @property
    def features(self) -> pd.DataFrame:
        """Each feature's ranks in the confirmation, and among all close-to-optimum fits.

        Returns
        -------
        DataFrame
            One row a kind of profile and feature, the most important first.

        Examples
        --------
        >>> import study
        >>> study.load("runs/iris").features.query("profile == 'pfi'")["rank_median"].is_monotonic_increasing
        True
        """
        return self._study.topic(Verdicts).beside_ranks.copy()

    @property
    def verdicts(self) -> pd.DataFrame:
        """Whether each feature matters, depends on the model, or is not shown to matter; with its effect.

        Returns
        -------
        DataFrame
            One row a feature, the most important first. If there are no verdicts, `summary["verdicts"]` says why.

        Examples
        --------
        >>> import study
        >>> study.load("runs/iris").verdicts[["verdict", "conclusion"]].iloc[0].tolist()
        ['always important', 'matters']
        """
        return self._study.topic(Verdicts).table.copy()

    @property
    def effects(self) -> pd.DataFrame:
        """How each feature, taken alone, differs between the classes; beside its verdict.

        Returns
        -------
        DataFrame
            One row a feature, the clearest difference first. It is empty for images.

        Examples
        --------
        >>> import study
        >>> effects = study.load("runs/iris").effects.set_index("feature")
        >>> effects.loc["sepal width (cm)", ["direction", "against", "differs"]].tolist()
        ['setosa', 'versicolor', np.True_]
        """
        return self._study.topic(Effects).table.copy()

    @property
    def clusters(self) -> pd.DataFrame:
        """The verdicts on correlated features, taken together.

        Returns
        -------
        DataFrame
            One row a cluster, with its joint importance.

        Examples
        --------
        >>> import study
        >>> "petal length (cm) + petal width (cm)" in study.load("runs/iris").clusters["features"].iloc[0]
        True
        """
        clusters = self._study.topic(Verdicts).clusters.copy()
        clusters["features"] = clusters["features"].map(" + ".join).astype("str")
        return clusters

    @property
    def orderings(self) -> pd.DataFrame:
        """Which features are shown to outrank which, by fits to disjoint halves of the people.

        Returns
        -------
        DataFrame
            One row a kind of profile and pair of features.

        Examples
        --------
        >>> import study
        >>> len(study.load("runs/iris").orderings.query("profile == 'pfi'"))  # the pairs of 4 features
        6
        """
        return self._study.topic(Orderings).table.copy()

    @property
    def strategies(self) -> pd.DataFrame:
        """The profiles of the two most dissimilar close-to-optimum fits.

        Returns
        -------
        DataFrame
            One row a kind of profile and feature, with its share in each of the two.

        Examples
        --------
        >>> import study
        >>> shares = study.load("runs/iris").at(0.5).strategies.query("profile == 'shap_cost'")
        >>> shares[["first", "second"]].sum().round(6).tolist()
        [1.0, 1.0]
        """
        return self._study.topic(Claims).strategies.copy()

    @property
    def multiplicity(self) -> pd.DataFrame:
        """How the disagreement between good models grows with ε.

        Returns
        -------
        DataFrame
            One row for each ε at which the close-to-optimum set grows: its ambiguity and discrepancy.

        Examples
        --------
        >>> import study
        >>> study.load("runs/iris").multiplicity["ambiguity"].is_monotonic_increasing
        True
        """
        return self._study.topic(Disagreement).curve.copy()

    @property
    def cases(self) -> pd.DataFrame:
        """The rows whose prediction depends on which close-to-optimum model is chosen.

        Returns
        -------
        DataFrame
            One row a disputed row, with those that the models split over most evenly in front.

        Examples
        --------
        >>> import study
        >>> results = study.load("runs/iris")
        >>> len(results.cases) == results.summary["multiplicity"]["rows"]
        True
        """
        return self._study.topic(Disagreement).cases.copy()

    @property
    def fairness(self) -> pd.DataFrame:
        """The held-out rates of each sensitive group in the confirmation.

        Returns
        -------
        DataFrame
            One row a group. It is empty without a sensitive column.

        Examples
        --------
        >>> import study
        >>> study.load("runs/iris").fairness[["attribute", "group", "accuracy"]].shape
        (0, 3)
        """
        return self._study.topic(Fairness).groups.copy()

    @property
    def gaps(self) -> pd.DataFrame:
        """The largest gaps between sensitive groups, and their tests.

        Returns
        -------
        DataFrame
            One row an attribute and measure of fairness. It is empty without a sensitive column.

        Examples
        --------
        >>> import study
        >>> study.load("runs/iris").gaps.query("verdict == 'detected'").empty
        True
        """
        return self._study.topic(Fairness).gaps.copy()

    @property
    def group_pairs(self) -> pd.DataFrame:
        """The signed gap between each two sensitive groups, with its interval.

        Returns
        -------
        DataFrame
            One row an attribute, rate and pair of groups. It is empty without a sensitive column.

        Examples
        --------
        >>> import study
        >>> study.load("runs/iris").group_pairs.columns.tolist()
        ['attribute', 'rate', 'group', 'other', 'difference', 'low', 'high', 'label', 'positive']
        """
        return self._study.topic(Fairness).pairs.copy()

    @property
    def group_rates(self) -> pd.DataFrame:
        """Each sensitive group's recall in each class and its overall rates, among held-out rows and test rows.

        Returns
        -------
        DataFrame
            One row a set of rows, attribute, rate, class and group. It is empty without a sensitive column.

        Examples
        --------
        >>> import study
        >>> study.load("runs/iris").group_rates.columns.tolist()
        ['rows', 'attribute', 'group', 'rate', 'label', 'people', 'value', 'low', 'high', 'positive']
        """
        return self._study.topic(Fairness).rates.copy()

    @property
    def test_gaps(self) -> pd.DataFrame:
        """What `gaps` holds, for the refitted model on the test rows.

        Returns
        -------
        DataFrame
            One row an attribute and measure of fairness. It is empty unless test rows have a sensitive column.

        Examples
        --------
        >>> import study
        >>> study.load("runs/iris").test_gaps.empty
        True
        """
        return self._study.topic(Fairness).test_gaps.copy()

    @property
    def prototypes(self) -> pd.DataFrame:
        """The prototypes of each fit, and how often they recur in other fits.

        Returns
        -------
        DataFrame
            One row a fit and prototype.

        Examples
        --------
        >>> import study
        >>> int(study.load("runs/iris").prototypes.query("purpose == 'refit'")["rows"].sum())  # each row has one winner
        150
        """
        return self._study.topic(Prototypes).table.copy()

    @property
    def prototype_values(self) -> pd.DataFrame:
        """The prototypes of the refitted model in the data's units.

        A prototype's `value` is the mean of the rows of its own class that it wins, and stands beside the `class_mean`.

        Returns
        -------
        DataFrame
            One row a prototype and feature. It is empty until the model is refitted, and if that has no prototypes.

        Examples
        --------
        >>> import study
        >>> values = study.load("runs/iris").prototype_values
        >>> values.query("label == 'setosa'").groupby("feature")["class_mean"].first().round(2).tolist()
        [1.46, 0.25, 5.01, 3.43]
        """
        return self._study.topic(Prototypes).values.copy()

    @property
    def maps(self) -> pd.DataFrame:
        """The checks of the heat maps, in a study of images.

        Returns
        -------
        DataFrame
            One row for each trial whose maps were checked: `halves`, `faithful`, whether they are `trusted`, and the
            trial's `cost` in the score against the recommended one. It is empty for a table.

        Examples
        --------
        >>> import study
        >>> study.load("runs/iris").maps.empty
        True
        """
        return self._study.topic(HeatMaps).table

    @property
    def near_duplicates(self) -> pd.DataFrame:
        """The images that nearly repeat another, in a study with an encoder.

        Returns
        -------
        DataFrame
            One row a pair, with their `distance` as a share of the usual one within a class. It is empty otherwise.

        Examples
        --------
        >>> import study
        >>> study.load("runs/iris").near_duplicates.empty
        True
        """
        return self._study.topic(NearDuplicates).table.copy()

    @property
    def epochs(self) -> pd.DataFrame:
        """The learning curves.

        Returns
        -------
        DataFrame
            One row a fit and recorded epoch.

        Examples
        --------
        >>> import study
        >>> loss = study.load("runs/iris").epochs.query("purpose == 'refit'")["loss"]
        >>> bool(loss.iloc[-1] < loss.iloc[0])
        True
        """
        return self._study.topic(Fits).epochs.copy()

    @cached_property
    def _summary(self) -> dict[str, Any]:
        return summarise(self._study)
