"""Study a torch network of your own:  python examples/own_network.py"""

from torch import nn

import study


def network(n_inputs, n_classes, hidden=(16,), dropout=0.0):
    layers = []
    for width in hidden:
        layers += [nn.Linear(n_inputs, width), nn.ReLU(), nn.Dropout(dropout)]
        n_inputs = width
    return nn.Sequential(*layers, nn.Linear(n_inputs, n_classes))


if __name__ == "__main__":  # the workers import this file, and must not start a study of their own
    model = "own_network:network"
    space = {"hidden": [(16,), (32, 16)], "dropout": [0.0, 0.2], "learning_rate": 0.02, "epochs": 20}
    quick = {"trials": 3, "folds": 3, "repeats": 1, "shuffles": 0, "halves": 1}  # a real study keeps the defaults
    results = study.run_study(data="iris", model=model, space={model: space}, out="runs/network", **quick)
    print(results.findings["accuracy"])
    print(results.findings["features"])
