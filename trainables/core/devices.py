"""What can be known of GPUs without importing torch, which takes seconds."""

import os
import re
import subprocess

GPU_QUERY_SECONDS = 30
# torch raises a plain RuntimeError for the faults of NVIDIA's libraries, so only the text tells them apart.
_GPU_FAULT = re.compile(r"CUDA (driver |runtime )?error|cuDNN error|CU(BLAS|DNN|SOLVER)_STATUS_")


def visible_gpus() -> list[str]:
    """List the NVIDIA GPUs that this process may use, by the names that CUDA_VISIBLE_DEVICES takes."""
    try:
        listing = subprocess.run(
            ["nvidia-smi", "--list-gpus"], capture_output=True, text=True, check=True, timeout=GPU_QUERY_SECONDS
        )
    except (OSError, subprocess.SubprocessError):
        return []
    n_installed = sum(line.startswith("GPU ") for line in listing.stdout.splitlines())
    allowed = os.environ.get("CUDA_VISIBLE_DEVICES")
    if allowed is None or n_installed == 0:
        return [str(number) for number in range(n_installed)]
    if allowed in ("", "-1", "NoDevFiles"):  # the last is Slurm's word for a job without a GPU
        return []
    return allowed.split(",")


def is_gpu_full(error: BaseException) -> bool:
    """Tell whether the error is a GPU's lack of memory."""
    is_torchs = type(error).__name__ == "OutOfMemoryError" and isinstance(error, RuntimeError)
    return is_torchs or (is_gpu_fault(error) and re.search("out of memory|ALLOC_FAILED", str(error)) is not None)


def is_gpu_fault(error: BaseException) -> bool:
    """Tell whether CUDA has failed. It may then refuse all further work in this process."""
    return isinstance(error, RuntimeError) and _GPU_FAULT.search(str(error)) is not None


def is_machines_fault(error: BaseException) -> bool:
    """Tell whether the error says nothing of the model, so that another attempt may succeed."""
    return isinstance(error, MemoryError) or is_gpu_full(error) or is_gpu_fault(error)
