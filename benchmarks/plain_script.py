"""What a researcher might write by hand for breast_cancer: Optuna over a logistic regression, and then its PFI."""

import numpy as np
import optuna
from sklearn.datasets import load_breast_cancer
from sklearn.inspection import permutation_importance
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import RepeatedStratifiedKFold, cross_val_score
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import StandardScaler

ROWS, LABELS = load_breast_cancer(return_X_y=True)
SPLITS = RepeatedStratifiedKFold(n_splits=5, n_repeats=3, random_state=0)


def model(strength: float) -> Pipeline:
    return make_pipeline(StandardScaler(), LogisticRegression(C=strength, max_iter=1000))


def accuracy(trial: optuna.Trial) -> float:
    return cross_val_score(model(trial.suggest_float("C", 1e-3, 1e3, log=True)), ROWS, LABELS, cv=SPLITS).mean()


def main() -> None:
    search = optuna.create_study(direction="maximize", sampler=optuna.samplers.TPESampler(seed=0))
    search.optimize(accuracy, n_trials=30)
    profiles = []
    for training, held_out in SPLITS.split(ROWS, LABELS):
        fitted = model(search.best_params["C"]).fit(ROWS[training], LABELS[training])
        found = permutation_importance(fitted, ROWS[held_out], LABELS[held_out], n_repeats=10, random_state=0)
        profiles.append(found.importances_mean)
    print(search.best_value, np.mean(profiles, axis=0))


if __name__ == "__main__":
    main()
