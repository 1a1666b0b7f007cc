"""Whether a run's workers get a GPU, and how several share one."""

import math
import pkgutil
from collections.abc import Callable
from dataclasses import dataclass

from study.config.spec import Spec
from study.errors import StudyError
from study.execution.executor import MAX_REASON_LENGTH
from study.storage.folder import StudyFolder

GPU_STEPS = 10_000  # Ray keeps four decimals of a share
TRIAL_KERNEL = "trainables.core.torch_utils:try_gpus"
CPU_IS_FASTER = "Device: the CPU, since a GPU should not make these fits faster. --set device=cuda tries it."
ADVICE = "docs/gpus.md says which driver and which build of torch go together"


@dataclass(frozen=True)
class Probe:
    """What came of one tiny computation on each GPU of a machine: their `names`, or the `fault`."""

    names: tuple[str, ...] = ()
    fault: str | None = None


def probe() -> Probe:
    """Try this process's GPUs. A GPU that is listed may still be too old or too new for the installed torch."""
    try:
        return Probe(names=tuple(pkgutil.resolve_name(TRIAL_KERNEL)()))
    except Exception as error:  # torch raises several kinds, AssertionError among them
        return Probe(fault=" ".join(str(error).split())[:MAX_REASON_LENGTH])


def accept(found: Probe, spec: Spec, say: Callable[[str], None]) -> bool:
    """Tell whether to use the GPUs that were tried, and tell the user. Refuse if the spec demands them in vain."""
    if found.fault is None:
        say(f"Device: {', '.join(sorted(set(found.names)))}.")
        return True
    if demands_gpu(spec):
        raise StudyError(f"torch cannot use the GPU ({found.fault}). {ADVICE}. Or pass --set device=cpu")
    say(f"! Device: the CPU, since torch cannot use the GPU ({found.fault}). {ADVICE}.")
    return False


def demands_gpu(spec: Spec) -> bool:
    """Tell whether the spec refuses to run without a GPU."""
    return spec.device == "cuda" or spec.gpu_share is not None


def models_for_gpu(folder: StudyFolder) -> tuple[str, ...]:
    """The study's models that train on a GPU if there is one. With `auto`, those that should be faster there."""
    spec = folder.spec
    if spec.device == "cpu":
        return ()
    if demands_gpu(spec):
        return spec.model
    size = folder.data.size
    n_inputs = math.prod(folder.manifest.shape) if size.kind.has_pictures else size.n_inputs
    return tuple(model for model in spec.model if folder.manifest.family(model).gains_from_gpu(size.n_rows, n_inputs))


def wants_gpu(folder: StudyFolder) -> bool:
    """Tell whether the study's next step has a use for a GPU."""
    return folder.spec.device != "cpu" if folder.awaits_embedding else bool(models_for_gpu(folder))


def even_share(n_gpus: int, workers: int) -> float:
    """The part of a GPU for each worker. Ray fills one GPU before the next, so all get the same number of workers.

    Examples
    --------
    >>> even_share(n_gpus=2, workers=6), even_share(n_gpus=4, workers=6)
    (0.3333, 1.0)
    """
    return (GPU_STEPS // max(workers // n_gpus, 1)) / GPU_STEPS
