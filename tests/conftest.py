import pytest
import torch

torch.set_num_threads(1)  # as in a worker; these tensors are too small to gain from more


@pytest.fixture(scope="session")
def finished(tmp_path_factory):
    """The folder of a small finished study with both families, test rows and a chance level. Do not change it."""
    from tests.studies import patients, run_here  # the model tests must run without these dependencies

    home = tmp_path_factory.mktemp("finished")
    patients().to_csv(home / "patients.csv", index=False)
    patients(30, seed=1).to_csv(home / "test.csv", index=False)
    fields = {"data": home / "patients.csv", "test": home / "test.csv", "target": "diagnosis", "sensitive": "sex"}
    run_here(home / "study", model=["gmlvq", "glvq"], trials=6, repeats=2, shuffles=19, epsilon=0.2, **fields)
    return home / "study"
