"""The trainers of the PanVAE and ProtoVAE families: one VAE, with two diversity losses."""

import math
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial

import numpy as np
import torch
from torch import Tensor

from analysis.arrays import Ints
from trainables import vae_checkpoint
from trainables.contract import Arrays, Fitted, Pace, Params, Problem
from trainables.devices import resolve_device
from trainables.pixels import Pixels, shape_of
from trainables.vae_ccm import ccm_factor, confine
from trainables.vae_losses import orthonormality_loss, volume_loss
from trainables.vae_model import WEIGHTS, Encoded, Vae
from trainables.vae_settings import Settings
from trainables.vae_steps import TERMS, DiversityLoss, Learner

LOOK_STEPS = 20  # where epochs are shorter than this, the history skips some
GPU_PARTS = 8  # a fit's images may take one of these parts of the free memory; other workers need theirs
HOST_BYTES = 2**28  # on a CPU, more images than this are read from their store at each step


class Feed:
    """A problem's rows, labels and weights on the device. Images that would crowd it stay in their store."""

    def __init__(self, problem: Problem, settings: Settings, device: torch.device) -> None:
        self.device, self.rng = device, np.random.default_rng(problem.seed)
        self.classes, labels = np.unique(problem.labels, return_inverse=True)
        weights = problem.row_weights(settings.class_weight)
        self.labels = torch.tensor(labels).to(device)
        self.weights = torch.tensor(weights / weights.mean(), dtype=torch.float32).to(device)
        self.rows: Tensor | Pixels
        if not isinstance(rows := problem.rows, Pixels):
            self.rows = torch.tensor(np.ascontiguousarray(rows), dtype=torch.float32).to(device)
            return
        room = torch.cuda.mem_get_info(device)[0] // GPU_PARTS if device.type == "cuda" else HOST_BYTES
        fits = len(rows) * math.prod(shape_of(rows)) <= room
        self.rows = torch.from_numpy(rows.store[rows.positions]).to(device) if fits else rows

    def epoch(self, steps: int) -> Iterator[tuple[Tensor, Tensor, Tensor]]:
        """Every row in random order, in batches of one size; the first few rows come again to fill the last."""
        order = np.resize(self.rng.permutation(len(self.labels)), (steps, -(-len(self.labels) // steps)))
        for positions, index in zip(order, torch.from_numpy(order).to(self.device), strict=True):
            yield self._rows(positions, index), self.labels[index], self.weights[index]

    def _rows(self, positions: Ints, index: Tensor) -> Tensor:
        if isinstance(self.rows, Tensor):
            return self.rows[index]
        batch = torch.from_numpy(self.rows.store[self.rows.positions[positions]])
        return batch.pin_memory().to(self.device, non_blocking=True) if self.device.type == "cuda" else batch


@dataclass(frozen=True)
class VaeTrainer:
    """See `contract.Trainer`."""

    diversity: DiversityLoss

    def train(self, problems: Sequence[Problem], params: Params, device: str) -> list[Fitted]:
        return [self._fit(problem, params, resolve_device(device)) for problem in problems]

    def pace(self, problem: Problem, params: Params, device: str) -> Pace:
        settings, place, times = Settings.of(params), resolve_device(device), []
        epochs, steps = settings.plan(len(problem.rows))
        with self._begun(problem, settings, place, 4) as (feed, learner):
            batch = next(feed.epoch(steps))
            for _ in range(4):
                learner.step(*batch).cpu()
                times.append(time.perf_counter())
        step = float(np.diff(times).min())
        return Pace(epochs * steps * step, step / len(batch[0]) / 3)

    @contextmanager
    def _begun(
        self, problem: Problem, settings: Settings, device: torch.device, steps: int
    ) -> Iterator[tuple[Feed, Learner]]:
        """With random numbers of the fit's own; the caller's stay as they were."""
        with torch.random.fork_rng(range(torch.cuda.device_count()) if device.type == "cuda" else []):
            torch.default_generator.manual_seed(problem.seed)
            if device.type == "cuda":
                torch.cuda.manual_seed_all(problem.seed)
            feed = Feed(problem, settings, device)
            with torch.enable_grad():
                yield feed, Learner(settings, self.diversity, shape_of(problem.rows), len(feed.classes), steps, device)

    def _fit(self, problem: Problem, params: Params, device: torch.device) -> Fitted:
        settings, history = Settings.of(params), list[dict[str, float]]()
        epochs, steps = settings.plan(len(problem.rows))
        with self._begun(problem, settings, device, epochs * steps) as (feed, learner):
            network = learner.network
            current = Encoded(network, shape_of(problem.rows), feed.classes)
            done = 0
            if problem.keeper and (state := problem.keeper.load()):
                done, history = vae_checkpoint.restore(learner, feed.rng, state)
            for epoch in range(done + 1, epochs + 1):
                means = torch.stack([learner.step(*batch) for batch in feed.epoch(steps)]).mean(0)
                if epoch < epochs and epoch % math.ceil(LOOK_STEPS / steps):
                    continue
                terms = dict(zip(TERMS, means.tolist(), strict=True))  # the only wait for the device
                if not math.isfinite(terms["loss"]):
                    return Fitted(None, False, epoch * steps, terms["loss"], 0, device.type, tuple(history))
                network.eval()
                if settings.prune and (epoch == epochs or (settings.prune == "during" and 2 * epoch >= epochs)):
                    network.prune(network.head.new_tensor(current.embed(problem.rows)), feed.labels)
                if problem.watch is not None:
                    history.append({"epoch": float(epoch), **terms, **problem.watch(current)})
                network.train()
                if problem.keeper and epoch < epochs:
                    problem.keeper.offer(partial(vae_checkpoint.saved, learner, feed.rng, epoch, history))
            arrays, span = _finished(learner, problem, feed.classes)
        sound = all(np.isfinite(array).all() for array in arrays.values())
        model = Vae.restore(arrays, params, str(device)) if sound else None
        return Fitted(model, sound, epochs * steps, terms["loss"], span, device.type, tuple(history))


def _finished(learner: Learner, problem: Problem, classes: Ints) -> tuple[Arrays, int]:
    """The model's arrays, and on a table the number of directions in which its rows vary."""
    network, span = learner.network.eval(), 0
    learner.decoder.eval()
    with torch.no_grad():
        decoded = torch.cat([learner.decode(own) for own in network.prototypes])
    arrays: Arrays = {
        "decoded": decoded.flatten(1).cpu().numpy(),
        "prototype_labels": classes.repeat(network.prototypes.shape[1]),
        "shape": np.array(shape_of(problem.rows)),
    }
    network.cpu()
    if not isinstance(problem.rows, Pixels) and all(weight.isfinite().all() for weight in network.parameters()):
        # So small a network costs little in float64, where equal features get equal ranks.
        span = confine(network.double(), problem.rows)
        arrays["omega"] = ccm_factor(network, problem.rows)
    return arrays | {WEIGHTS + name: weight.numpy() for name, weight in network.state_dict().items()}, span


PANVAE = VaeTrainer(
    lambda s, prototypes, kept: (s.volume_scale, volume_loss(prototypes, kept, s.volume_form != "paper"))
)
PROTOVAE = VaeTrainer(lambda s, prototypes, kept: (s.orthonormality_scale, orthonormality_loss(prototypes, kept)))
