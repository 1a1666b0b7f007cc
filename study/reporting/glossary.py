"""The terms that a reader may not know. The dashboard, the report and the manual all explain them from here."""

import re
from collections.abc import Iterable
from dataclasses import dataclass


@dataclass(frozen=True)
class Term:
    """A `name` and its `meaning`. A text uses the term if the regular expression `spelling`, or the name, is in it."""

    name: str
    meaning: str
    spelling: str | None = None

    def is_in(self, text: str) -> bool:
        """Whether the text uses the term, in the singular or the plural."""
        return re.search(rf"\b({self.spelling or re.escape(self.name)})s?\b", text, re.IGNORECASE) is not None


MODELS = (
    Term("Prototype", "A typical case of a class, which the model learns. A new case is compared with the prototypes."),
    Term(
        "GMLVQ",
        "Generalised matrix learning vector quantisation. It gives a case the class of its nearest prototype, and "
        "learns how much each feature counts towards nearness.",
    ),
    Term("GLVQ", "Like GMLVQ, a model of nearest prototypes, but one to which all features count alike."),
    Term("LGMLVQ", "Localised GMLVQ, a model of nearest prototypes in which each class weighs features its own way."),
    Term("PanVAE", "A neural network with prototypes, which it spreads out so that they span each class."),
    Term("ProtoVAE", "A neural network with prototypes, which it keeps apart from each other."),
    Term("ProtoPNet", "A neural network whose prototypes are patches of training images."),
    Term("PLS-DA", "Partial least squares discriminant analysis: a linear model of a few weighted sums of features."),
    Term("Logistic regression", "The usual simple classifier, which goes by a weighted sum of the features."),
    Term("Gradient boosting", "A classifier made of many small decision trees, which is hard to look into."),
    Term("Family", "A kind of model, such as GMLVQ or a random forest.", "family|families"),
    Term("Encoder", "A pretrained network that turns each image into numbers, its embedding.", "encoder|embedding"),
    Term("Live prototype", "One that is the nearest to some training row.", "live prototype|are live"),
    Term("Recurrence", "The share of the other fits that have a prototype with much the same rows.", "recur(rence)?"),
    Term("Latent map", "The rows and the prototypes as the model sees them, flattened into a plane."),
    Term("Epoch", "One pass of training through the rows."),
)
SEARCH = (
    Term("Trial", "One model with one choice of settings. A study tries many, and numbers them from 0."),
    Term(
        "Fold",
        "A part of the rows that is held out to score a model of the rest. Each part takes its turn, and that is a "
        "cross-validation; a repeat is another one, with other parts.",
        r"fold(?! change)|held.out|cross-validation",
    ),
    Term(
        "Good models",
        "The trials that are close to optimum: their score is within ε (epsilon) of the best. By default ε is one "
        "standard error. Their fits are the solutions.",
        r"good model|close.to.optimum|close trial|solution|ε",
    ),
    Term("Recommended", "The simplest of the good models: of the simplest family, then with the fewest prototypes."),
    Term("Corrected", "Less the luck that made this trial be chosen among many.", "corrected"),
    Term("Fresh splits", "A second cross-validation of the recommended trial, on other folds of the same rows."),
    Term("Test rows", "Rows that were set aside, and had no part in choosing or training.", "test (row|case)"),
    Term("Yardstick", "An ordinary classifier that is scored on the same rows, for comparison."),
    Term("Front", "The trials that no other beats in both of two measures. It is also called the Pareto front."),
    Term("Diversity", "How much of each class the prototypes span, from 0 to 1.", "diversity|diverse|coverage"),
    Term("Volume scale", "How hard training pushes the prototypes of a class apart.", "volume.scale"),
    Term("Log-det weight", "How hard training keeps the model from using very few features.", "log.?det.weight"),
    Term("Davies-Bouldin", "How far the clusters of rows around the prototypes overlap. Lower is better."),
    Term("Log volume", "The logarithm of the space that a class's prototypes enclose."),
)
SCORES = (
    Term("95% interval", "The range that the data leave open. Such ranges hold the truth in about 19 of 20 studies."),
    Term("Standard error", "How far an estimate typically lies from the truth by chance."),
    Term("Balanced accuracy", "The share that is classified rightly, averaged over the classes."),
    Term("Recall", "The share of one class that the model recognises."),
    Term(
        "AUC",
        "The area under the ROC curve: how often the model ranks a case of a class above one of another. Guessing "
        "gets 0.5, and a perfect model 1.",
    ),
    Term("Positive class", "Of two classes, the one that is looked for, such as the disease."),
    Term("Sensitivity, specificity", "The recall of the positive class, and of the other.", "sensitivity|specificity"),
    Term("Calibrated", "Of the people who get a probability of 30%, about 30% have the class.", "calibrat(ed|ion)"),
    Term("Brier score", "The mean squared error of the probabilities. Lower is better."),
    Term(
        "Likelihood",
        "The geometric mean of the probability given to the true class. The log loss is minus its logarithm.",
        "likelihood|log loss",
    ),
    Term("Net benefit", "The share of people rightly treated, less that wrongly treated times the threshold's odds."),
    Term("Covariate", "A known predictor, such as age, to which the features should add."),
    Term("Panel", "A few features, and the model that is fitted to them alone."),
    Term("Bootstrap sample", "As many people as the study has, drawn from them with replacement."),
)
FEATURES = (
    Term("Feature", "A column that the model may use, such as a metabolite."),
    Term("Profile", "A figure of importance for every feature. CIP, Shapley values and PFI are kinds of profile."),
    Term("CCM", "The classification correlation matrix Λ: how much each pair of features counts towards nearness."),
    Term("CIP", "The classification influence profile: for each feature, the absolute sum of its row of the CCM."),
    Term("Relevance", "A feature's own weight in the model's distance: its entry on the diagonal of the CCM."),
    Term(
        "Informative",
        "Said of a CCM that weighs some features more than others. One near the identity weighs all alike.",
        "informative|the identity",
    ),
    Term(
        "Shapley value",
        "A feature's fair share in one prediction. ShapOut shares out the predicted class, and ShapCosts the "
        "model's cost, which is low where it is sure and right.",
        "Shapley value|ShapOut|ShapCosts",
    ),
    Term("PFI", "Permutation feature importance: how much worse the model does once a feature is scrambled."),
    Term("Separation", "How far a model favours people's own class, beyond what it would with all features scrambled."),
    Term("Matters", "Scrambling the feature harms the models on new people, by more than luck would.", "matters"),
    Term("Depends on the model", "One good model is shown to rely on the feature under a quarter as much as another."),
    Term("Not shown to matter", "These data do not show that the models rely on it. A larger study might."),
    Term("Cluster", "Features that correlate so closely that they are judged together."),
    Term("False-discovery rate", "The share of a list of findings that is expected to be wrong."),
    Term("Standardised difference", "How far two classes' means lie apart, in standard deviations within classes."),
    Term("Fold change", "A feature's mean in one class, divided by that in the other."),
    Term("Spearman", "A correlation of two rankings: 1 is the same order, and 0 an unrelated one."),
    Term("Nogueira's index", "How alike two lists of leading features are: 1 is the same, and 0 chance.", "Nogueira"),
    Term("Cosine", "How alike two matrices are, with 1 for the same."),
    Term("Reproducibility", "How far another sample would rank the features alike, judged by two halves of this one."),
    Term("Stability", "How alike the rankings of two folds are. Folds share rows, so even noise can look stable."),
    Term("Heat map", "A colouring of an image, by where a model finds its reasons for a class, and against it."),
    Term("Faithful", "Said of heat maps whose hottest part the model really needs."),
)
PEOPLE = (
    Term("Sensitive column", "One that divides people into groups whom the model should serve alike, such as sex."),
    Term("Selection rate", "The share of a group that the model puts into the positive class."),
    Term("True positive rate", "Of those in a group who have the positive class, the share that is recognised."),
    Term("False positive rate", "Of those in a group who do not have the positive class, the share that is given it."),
    Term("Fairness gap", "The largest difference in accuracy between two groups. Lower is better."),
    Term("Case mix", "A gap between groups that comes from their shares of the classes, not from unequal treatment."),
    Term("Entropy", "How evenly something is spread over the groups. It is 0 if one group has all."),
    Term("Disputed", "Said of a row that some good model gives another class than the recommended one does."),
    Term("Ambiguity", "The share of the rows that is disputed in one cross-validation, on average."),
    Term("Discrepancy", "The share of the rows whose class changes with the most different of the good models."),
)
TERMS_BY_SUBJECT = {
    "Models": MODELS,
    "The search": SEARCH,
    "Scores": SCORES,
    "Features": FEATURES,
    "Groups and cases": PEOPLE,
}
TERMS = tuple(term for terms in TERMS_BY_SUBJECT.values() for term in terms)


def terms_in(*texts: str) -> list[Term]:
    """Return the terms that those texts use.

    Examples
    --------
    >>> [term.name for term in terms_in("The fold change of a recipe", "by PFI")]
    ['PFI', 'Fold change']
    """
    text = " ".join(texts)
    return [term for term in TERMS if term.is_in(text)]


class Explainer:
    """Gives each term once, where a page first uses it."""

    def __init__(self) -> None:
        self._explained: set[Term] = set()

    def new_terms(self, texts: Iterable[str]) -> list[Term]:
        """Return the terms of those texts that no earlier call has returned."""
        terms = [term for term in terms_in(*texts) if term not in self._explained]
        self._explained.update(terms)
        return terms

    def all_explained(self) -> list[Term]:
        """Return the terms that have been used so far, in the order of the alphabet."""
        return sorted(self._explained, key=lambda term: term.name.casefold())
