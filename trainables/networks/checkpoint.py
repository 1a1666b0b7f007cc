"""The whole state of a network's training at the end of an epoch, as safetensors."""

import json
from dataclasses import dataclass, field

import numpy as np
import safetensors.torch
import torch
from torch import Tensor

from trainables.core.fit import History
from trainables.core.torch_utils import RandomStream
from trainables.networks.step import TrainingStep


@dataclass
class Progress:
    """How far a fit has come: its finished epochs, its history, and the last loss that it has looked at."""

    epoch: int = 0
    history: History = field(default_factory=list)
    loss: float | None = None


def save(training: TrainingStep, progress: Progress, rng: np.random.Generator, stream: RandomStream) -> bytes:
    """Return the state of a fit, which orders its rows by `rng` and draws all else from `stream`."""
    notes = json.dumps([progress.epoch, progress.history, rng.bit_generator.state], default=float).encode()
    tensors = _live_tensors(training) | training.extra_state() | stream.states
    tensors["notes"] = torch.tensor(list(notes), dtype=torch.uint8)
    if progress.loss is not None:
        tensors["loss"] = torch.tensor(progress.loss, dtype=torch.float64)
    return safetensors.torch.save({name: tensor.detach().cpu().contiguous() for name, tensor in tensors.items()})


@torch.no_grad()
def restore(state: bytes, training: TrainingStep, rng: np.random.Generator, stream: RandomStream) -> Progress:
    """Put a fit's network, optimiser and random numbers into a saved state, and return its progress."""
    stored = safetensors.torch.load(state)
    _make_room_for_moments(training, stored)
    for name, tensor in _live_tensors(training).items():
        tensor.copy_(stored[name])
    # These may be absent: a state from a CPU has no GPU's generator, and one of release 0.1 no extra state or loss.
    for name, tensor in (training.extra_state() | stream.states).items():
        if name in stored:
            tensor.copy_(stored[name])
    loss = float(stored["loss"]) if "loss" in stored else None
    epoch, history, rng_state = json.loads(stored["notes"].numpy().tobytes())
    rng.bit_generator.state = rng_state
    return Progress(epoch, history, loss)


def _make_room_for_moments(training: TrainingStep, stored: dict[str, Tensor]) -> None:
    """Give the optimiser empty moments for the weights that have stored ones. It makes its own only at a step."""
    training.optimiser.state.clear()
    for place, weight in enumerate(_optimised_weights(training)):
        if f"step {place}" in stored:
            training.optimiser.state[weight] = {
                "step": weight.new_empty((), dtype=torch.float32),
                "exp_avg": torch.empty_like(weight),
                "exp_avg_sq": torch.empty_like(weight),
            }


def _optimised_weights(training: TrainingStep) -> list[Tensor]:
    weights = []
    for group in training.optimiser.param_groups:
        weights.extend(group["params"])
    return weights


def _live_tensors(training: TrainingStep) -> dict[str, Tensor]:
    """Return the tensors that a step changes, under their stored names. They are not copies."""
    tensors = {"number": training.steps_taken}
    tensors |= training.network.state_dict(prefix="network.")
    tensors |= training.decoder.state_dict(prefix="decoder.")
    for place, weight in enumerate(_optimised_weights(training)):
        for name, moment in training.optimiser.state.get(weight, {}).items():
            tensors[f"{name} {place}"] = moment
    return tensors
