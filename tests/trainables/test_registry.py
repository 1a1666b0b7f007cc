import subprocess
import sys


def test_the_registry_loads_no_heavy_library():
    program = "import sys, trainables.registry; trainables.private_ray; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, check=True).stdout.split()
    assert "trainables.networks.family" in loaded
    assert {"torch", "numba", "shap", "ray", "optuna", "pydantic"}.isdisjoint(loaded)
