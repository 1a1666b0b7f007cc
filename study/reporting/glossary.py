"""The words that a reader of the dashboard or the report needs."""

TERMS = {
    "Trial, fit": "A trial is one configuration. A fit is one model of it, on one split with one seed.",
    "Close to optimum": "A trial whose score is within ε of the best. Its fits are the solutions.",
    "Fresh splits": "A second cross-validation of the recommended trial, on other splits of the same rows.",
    "Diversity": "Coverage: the part of a class's area that the rows nearest to its prototypes span.",
    "Live prototype": "One that is the nearest to some training row.",
    "CCM": "The classification correlation matrix Λ: the weight that the model's distance gives each pair of features.",
    "CIP, relevance": "A feature's importance by the CCM: the absolute sum of its row, and its diagonal entry.",
    "ShapCosts, ShapOut": "Mean absolute Shapley values: of the model's cost, and of keeping the predicted class.",
    "PFI": "Permutation importance: how much worse the model does on held-out rows once a feature is replaced.",
    "Always, never important": "Its PFI is significant and sizeable in at least 90%, or at most 10%, of solutions.",
}
