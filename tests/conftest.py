import os

import pytest
import torch

os.environ["OMP_NUM_THREADS"] = "1"
torch.set_num_threads(1)  # as in a worker; these tensors are too small to gain from more


@pytest.fixture(scope="session")
def finished(tmp_path_factory):
    """The folder of a small finished study with both families, test rows and a chance level. Do not change it."""
    from tests.studies import QUICK, patients, run_here  # the model tests must run without these dependencies

    home = tmp_path_factory.mktemp("finished")
    patients().to_csv(home / "patients.csv", index=False)
    patients(30, seed=1).to_csv(home / "test.csv", index=False)
    fields = {"data": home / "patients.csv", "test": home / "test.csv", "target": "diagnosis", "sensitive": "sex"}
    fields |= {
        "model": ["gmlvq", "glvq"],
        "trials": 6,
        "repeats": 2,
        "shuffles": 19,
        "epsilon": 0.2,
        "yardsticks": True,
    }
    run_here(home / "study", **fields, explain={**QUICK["explain"], "correlation": 0.1})
    return home / "study"
