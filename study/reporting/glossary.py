"""The words that a reader of the dashboard or the report needs."""

TERMS = {
    "Trial, fit": "A trial is one configuration. A fit is one model of it, on one split with one seed.",
    "Close to optimum": "A trial whose score is within ε of the best. Its fits are the solutions.",
    "Recommended": "The simplest close-to-optimum trial: of the simplest family, then with the fewest prototypes.",
    "Corrected score": "The recommended trial's score in the search, less the luck that made it be chosen.",
    "Fresh splits": "A second cross-validation of the recommended trial, on other splits of the same rows.",
    "Reproducibility": "How far another sample would rank the features alike, judged by halves with no one in common.",
    "Stability": "How alike the rankings of two folds are. Folds share rows, so even noise can look stable.",
    "Diversity": "Coverage: the part of a class's area that the rows nearest to its prototypes span.",
    "Live prototype": "One that is the nearest to some training row.",
    "Recall": "The share of one class that the model recognises.",
    "Case mix": "A gap between groups that comes from their shares of the classes, and not from unequal treatment.",
    "CCM": "The classification correlation matrix Λ: the weight that the model's distance gives each pair of features.",
    "CIP, relevance": "A feature's importance by the CCM: the absolute sum of its row, and its diagonal entry.",
    "ShapCosts, ShapOut": "Mean absolute Shapley values: of the model's cost, and of keeping the predicted class.",
    "PFI": "Permutation importance: how much worse the model does on held-out rows once a feature is replaced.",
    "Separation": "How far a model favours people's own class, beyond what it would with every feature scrambled.",
    "Matters": "Scrambling the feature lowers the separation on held-out people, by more than luck would.",
    "Depends on the model": "The same, but one good trial is shown to rely on it under a quarter as much as another.",
    "Not shown to matter": "These data do not show that the models rely on it. A larger study might.",
    "Adds to the others": "Separation still falls if only what no weighted sum of the others predicts is scrambled.",
}
