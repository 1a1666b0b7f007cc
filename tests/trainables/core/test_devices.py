"""Which errors are the machine's, and which kernels are kept."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import torch

import trainables
from trainables.core.devices import is_gpu_fault, is_gpu_full, is_machines_fault
from trainables.kernel_folder import KERNEL_FOLDER_VARIABLE, kernel_folder


@pytest.mark.parametrize(
    ("error", "is_fault", "is_full"),
    [
        (torch.AcceleratorError("CUDA error: unspecified launch failure"), True, False),
        (RuntimeError("cuDNN error: CUDNN_STATUS_EXECUTION_FAILED"), True, False),
        (RuntimeError("CUDA error: CUBLAS_STATUS_ALLOC_FAILED when calling cublasCreate"), True, True),
        (torch.OutOfMemoryError("CUDA out of memory. Tried to allocate 2 GiB"), False, True),
        (RuntimeError("mat1 and mat2 shapes cannot be multiplied"), False, False),
        (ValueError("a column is called CUDA error"), False, False),
    ],
)
def test_a_gpus_errors_are_told_from_a_models(error, is_fault, is_full):
    assert (is_gpu_fault(error), is_gpu_full(error)) == (is_fault, is_full)
    assert is_machines_fault(error) == (is_fault or is_full)


def test_a_read_only_install_keeps_its_kernels_in_the_users_cache(tmp_path, monkeypatch):
    monkeypatch.delenv(KERNEL_FOLDER_VARIABLE, raising=False)
    monkeypatch.setattr(os, "access", lambda path, mode: False)
    monkeypatch.setattr("platformdirs.user_cache_path", lambda name: tmp_path / name)
    assert kernel_folder() == tmp_path / "protostudy/kernels"


def python_prints(program, **options):
    return subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, check=True, **options).stdout


@pytest.mark.slow
def test_a_copy_of_the_code_in_another_place_compiles_nothing_until_a_constant_changes(tmp_path):
    program = """
import numpy as np
from trainables.lvq.shapley_kernels import shapley_sum
shapley_sum(np.zeros((2, 2)), np.ones(2), 1)
print(len(shapley_sum.stats.cache_hits))"""
    environment = os.environ | {KERNEL_FOLDER_VARIABLE: str(tmp_path / "kernels")}
    for place in ("first", "second"):
        shutil.copytree(
            Path(trainables.__file__).parent, tmp_path / place / "trainables", ignore=shutil.ignore_patterns("__py*")
        )
    hits = [python_prints(program, cwd=tmp_path / place, env=environment) for place in ("first", "second")]
    with (tmp_path / "second/trainables/lvq/settings.py").open("a") as settings:
        settings.write("DISTANCE_FLOOR = 1e-9\n")
    hits.append(python_prints(program, cwd=tmp_path / "second", env=environment))
    assert hits == ["0\n", "1\n", "0\n"]


@pytest.mark.slow
def test_gmlvq_at_its_defaults_fits_without_importing_torch():
    program = """
import sys
from sklearn.datasets import load_iris
from trainables import GMLVQ
print(GMLVQ().fit(*load_iris(return_X_y=True)).score(*load_iris(return_X_y=True)) > 0.9, "torch" in sys.modules)"""
    assert python_prints(program) == "True False\n"
