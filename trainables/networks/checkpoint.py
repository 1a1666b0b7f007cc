"""The whole state of a network's training at the end of an epoch, as safetensors."""

import json

import numpy as np
import safetensors.torch
import torch
from torch import Tensor

from trainables.networks.step import TrainingStep

History = list[dict[str, float]]


def saved(learner: TrainingStep, rng: np.random.Generator, epoch: int, history: History) -> bytes:
    notes = json.dumps([epoch, history, rng.bit_generator.state]).encode()
    tensors = _tensors(learner) | {"notes": torch.tensor(list(notes), dtype=torch.uint8), "cpu": torch.get_rng_state()}
    if learner.rate.is_cuda:
        tensors["cuda"] = torch.cuda.get_rng_state(learner.rate.device)
    return safetensors.torch.save({name: own.detach().cpu().contiguous() for name, own in tensors.items()})


@torch.no_grad()
def restore(learner: TrainingStep, rng: np.random.Generator, content: bytes) -> tuple[int, History]:
    """Put a new learner and the random streams into the saved state. Returns its epoch and history."""
    stored = safetensors.torch.load(content)
    for place, weight in enumerate(_weights(learner)):
        if f"step {place}" in stored:
            moments = {name: torch.empty_like(weight) for name in ("exp_avg", "exp_avg_sq")}
            learner.optimiser.state[weight] = {"step": weight.new_empty((), dtype=torch.float32), **moments}
    for name, tensor in _tensors(learner).items():
        tensor.copy_(stored[name])
    torch.set_rng_state(stored["cpu"])
    if learner.rate.is_cuda and "cuda" in stored:
        torch.cuda.set_rng_state(stored["cuda"], learner.rate.device)
    epoch, history, rng.bit_generator.state = json.loads(stored["notes"].numpy().tobytes())
    return epoch, history


def _weights(learner: TrainingStep) -> list[Tensor]:
    return [weight for group in learner.optimiser.param_groups for weight in group["params"]]


def _tensors(learner: TrainingStep) -> dict[str, Tensor]:
    """The learner's own, not copies."""
    tensors = {"number": learner.number}
    tensors |= learner.network.state_dict(prefix="network.") | learner.decoder.state_dict(prefix="decoder.")
    for place, weight in enumerate(_weights(learner)):
        tensors |= {f"{name} {place}": own for name, own in learner.optimiser.state.get(weight, {}).items()}
    return tensors
