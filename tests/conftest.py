"""Finished studies that many tests read. Do not change them.

Each fixture imports what it needs, since the model tests must run without those dependencies.
"""

import os

import pytest
import torch

os.environ["RAY_ADDRESS"] = "local"  # even beside a filled-in cluster.yaml
os.environ["OMP_NUM_THREADS"] = "1"
torch.set_num_threads(1)  # as in a worker; these tensors are too small to gain from more


def built_once(tmp_path_factory, name, build):
    """The folder of the study that `build` runs in a home of its own, once for all of pytest's workers."""
    from filelock import FileLock

    from study.reporting.outputs import conclude
    from study.storage.folder import INDEX, StudyFolder

    base = tmp_path_factory.getbasetemp()
    home = (base.parent if "PYTEST_XDIST_WORKER" in os.environ else base) / name
    with FileLock(f"{home}.lock"):
        if not (home / "study" / INDEX).exists():
            home.mkdir(exist_ok=True)
            build(home)
            conclude(StudyFolder(home / "study"))
    return home / "study"


@pytest.fixture(scope="session")
def finished(tmp_path_factory):
    """Of a small table, with six trials of GMLVQ, test rows and a chance level."""
    from tests.helpers.studies import QUICK, patients, run_here

    def build(home):
        patients().to_csv(home / "patients.csv", index=False)
        patients(30, seed=1).to_csv(home / "test.csv", index=False)
        fields = {"data": home / "patients.csv", "test": home / "test.csv", "target": "diagnosis", "sensitive": "sex"}
        fields |= {"trials": 6, "repeats": 2, "shuffles": 19, "halves": 1, "epsilon": 0.2}
        run_here(home / "study", **fields, yardsticks=True, explain={**QUICK["explain"], "correlation": 0.1})

    return built_once(tmp_path_factory, "finished", build)


@pytest.fixture(scope="session")
def awkward(tmp_path_factory):
    """Of a table in which every name could be taken for markup, a formula or an expression."""
    from tests.helpers.studies import awkward_table, run_here

    def build(home):
        fields = {"data": awkward_table(), "target": "y", "sensitive": "<u>sex</u>", "trials": 10, "epsilon": 0.1}
        run_here(home / "study", **fields, explain_trials=2, verdict_trials=3, halves=5, space={"max_steps": 60})

    return built_once(tmp_path_factory, "awkward", build)


@pytest.fixture(scope="session")
def confounded(tmp_path_factory):
    """With every further test of a clinical paper. Two of four features are markers, and all names are awkward."""
    import numpy as np

    from tests.helpers.studies import AWKWARD, FIXED, planted, run_here

    def build(home):
        plain = planted(2, 1.7, 200)
        table = plain.iloc[:, :5].set_axis(list(AWKWARD[:5]), axis=1).assign(y=plain["y"])
        table[AWKWARD[4]] += 0.8 * plain["y"]
        table["site"] = np.array(AWKWARD[:3])[np.arange(200) % 3]
        table["code"] = [f"=P{number}" for number in range(200)]
        table.to_csv(home / "table.csv", index=False)
        fields = {"data": home / "table.csv", "target": "y", "test": 0.2, "covariates": AWKWARD[4], "site": "site"}
        fields |= {"panels": True, "learning_curve": True, "bootstraps": 10}
        run_here(home / "study", **fields, space=FIXED, trials=1, verdict_trials=0)

    return built_once(tmp_path_factory, "confounded", build)


@pytest.fixture(scope="session")
def localised(tmp_path_factory):
    """Of GMLVQ and LGMLVQ. Three classes are narrow in one feature each, of their own name; `far` lies far off."""
    import numpy as np
    import pandas as pd

    from tests.helpers.studies import AWKWARD, FIXED, run_here

    def build(home):
        labels = np.arange(240) % 4
        rows = np.random.default_rng(0).normal(size=(240, 5))
        for label in range(3):
            rows[labels == label, label] *= 0.1
        rows[labels == 3, 3] += 30
        table = pd.DataFrame(rows, columns=AWKWARD[:5]).assign(y=np.array([*AWKWARD[:3], "far"])[labels])
        table["site"] = np.random.default_rng(1).choice(list("abc"), 240)
        run_here(home / "study", data=table, target="y", model=["gmlvq", "lgmlvq"], space=FIXED, trials=2)

    return built_once(tmp_path_factory, "localised", build)


@pytest.fixture(scope="session")
def pictured(tmp_path_factory):
    """Of three families on images whose class shows in the patches r1c1 and r1c2 alone; and its spec's fields."""
    import numpy as np
    import pandas as pd

    from tests.helpers.problems import bars
    from tests.helpers.studies import BRIEF, BRIEF_EXPLAIN, run_here, save_image

    fields = {"target": "side", "sensitive": "site", "model": ["panvae", "protovae", "gmlvq"], "yardsticks": True}
    fields |= {"space": BRIEF, "explain": BRIEF_EXPLAIN, "trials": 3, "explain_trials": 3, "halves": 1, "folds": 2}

    def build(home):
        images, labels = bars(48)
        names = [f"scans/{number:02d}.png" for number in range(48)]
        for name, image in zip(names, images, strict=True):
            save_image(home / name, image)
        table = pd.DataFrame({"file": names, "side": np.array(["left", "right"])[labels], "site": list("abc") * 16})
        table[:36].to_csv(home / "train.csv", index=False)
        table[36:].to_csv(home / "test.csv", index=False)
        run_here(home / "study", data=home, **fields)

    folder = built_once(tmp_path_factory, "pictured", build)
    return folder, fields | {"data": folder.parent}


@pytest.fixture(scope="session")
def baselines(tmp_path_factory, pictured):
    """Of ProtoPNet and the black box, on the images of `pictured`."""
    from tests.helpers.studies import run_here

    fields = pictured[1] | {"model": ["protopnet", "blackbox"], "trials": 2, "yardsticks": False}
    return built_once(tmp_path_factory, "baselines", lambda home: run_here(home / "study", **fields))


@pytest.fixture(scope="session")
def tiny_encoder(tmp_path_factory):
    """The folder of a vision transformer with random weights."""
    from tests.helpers.encoders import save_encoder

    return save_encoder(tmp_path_factory.mktemp("tiny"))


@pytest.fixture(scope="session")
def encoded(tmp_path_factory, tiny_encoder):
    """Of images whose class is the colour of a small mark, through the tiny encoder. A few have a near-duplicate."""
    import numpy as np
    import pandas as pd

    from tests.helpers.encoders import COPIED, N_MARKED, marked
    from tests.helpers.studies import run_here, save_image

    def build(home):
        images, labels, _ = marked(N_MARKED)
        images = np.concatenate([images, images[list(COPIED)] | 1])
        labels = np.concatenate([labels, labels[list(COPIED)]])
        names = [f"photographs/{number:03d}.png" for number in range(len(images))]
        for name, image in zip(names, images, strict=True):
            save_image(home / name, image)
        sites = np.resize(list("abc"), len(images))
        table = pd.DataFrame({"file": names, "colour": np.array(["red", "green"])[labels], "site": sites})
        table.to_csv(home / "labels.csv", index=False)
        fields = {"data": home / "labels.csv", "target": "colour", "sensitive": "site", "encoder": tiny_encoder}
        run_here(home / "study", **fields, trials=3, space={"max_steps": 100}, yardsticks=True)

    return built_once(tmp_path_factory, "encoded", build)


@pytest.fixture(scope="session")
def rivals(tmp_path_factory):
    """Of four families with a trial each. All but one, which guesses, can use x0; only the forest can use `spread`."""
    import numpy as np

    from tests.helpers.studies import FIXED, planted, run_here

    def build(home):
        table = planted(1, 1.2)[["x0", "x1", "x2", "y"]]
        table["spread"] = np.random.default_rng(1).normal(scale=1 + 6 * table["y"])
        models = ["gmlvq", "logistic", "forest", "sklearn.dummy:DummyClassifier"]
        space = {**FIXED, "n_estimators": 20, "min_samples_leaf": 3}
        run_here(home / "study", data=table, target="y", model=models, space=space, trials=4, explain_trials=1)

    return built_once(tmp_path_factory, "rivals", build)
