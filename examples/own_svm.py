"""Study a scikit-learn pipeline of your own:  python examples/own_svm.py"""

from sklearn.feature_selection import SelectKBest
from sklearn.pipeline import Pipeline
from sklearn.svm import SVC

import study

svm = Pipeline([("select", SelectKBest()), ("svc", SVC())])

if __name__ == "__main__":  # the workers import this file, and must not start a study of their own
    model = "own_svm:svm"
    space = {
        "select__k": {"low": 2, "high": 4},
        "svc__C": {"low": 0.1, "high": 100},
        "svc__kernel": ["linear", "rbf"],
    }
    quick = {"trials": 6, "folds": 3, "repeats": 1, "shuffles": 0, "halves": 1}  # a real study keeps the defaults
    results = study.run_study(data="iris", model=model, space={model: space}, out="runs/svm", **quick)
    print(results.findings["accuracy"])
    print(results.findings["features"])
