"""The training of a network of any family: its epochs, history and checkpoints."""

import math
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial

import numpy as np
import torch

from trainables.core.images import Shape, shape_of
from trainables.core.protocols import Fitted, Params, TimeEstimate, TrainingData
from trainables.core.torch_utils import resolve_device
from trainables.networks import checkpoint as network_checkpoint
from trainables.networks.batches import BatchLoader
from trainables.networks.model import WEIGHTS, NetworkModel
from trainables.networks.settings import Settings
from trainables.networks.step import TrainingStep

LOOK_STEPS = 20  # where epochs are shorter than this, the history skips some


@dataclass(frozen=True)
class NetworkTrainer:
    """See `protocols.Trainer`."""

    learner: Callable[[Settings, Shape, int, int, torch.device], TrainingStep]
    model: type[NetworkModel]

    def train(self, problems: Sequence[TrainingData], params: Params, device: str) -> list[Fitted]:
        return [self._fit(problem, params, resolve_device(device)) for problem in problems]

    def pace(self, problem: TrainingData, params: Params, device: str) -> TimeEstimate:
        settings, place, times = Settings.from_params(params), resolve_device(device), []
        epochs, steps = settings.plan(len(problem.rows))
        with self._begun(problem, settings, place, 4) as (feed, learner):
            batch = next(feed.epoch(steps))
            for _ in range(4):
                learner.step(*batch).cpu()
                times.append(time.perf_counter())
        step = float(np.diff(times).min())
        return TimeEstimate(epochs * steps * step, step / len(batch[0]) / 3)

    @contextmanager
    def _begun(
        self, problem: TrainingData, settings: Settings, device: torch.device, steps: int
    ) -> Iterator[tuple[BatchLoader, TrainingStep]]:
        """With random numbers of the fit's own; the caller's stay as they were."""
        with torch.random.fork_rng(range(torch.cuda.device_count()) if device.type == "cuda" else []):
            torch.default_generator.manual_seed(problem.seed)
            if device.type == "cuda":
                torch.cuda.manual_seed_all(problem.seed)
            feed = BatchLoader(problem, settings, device)
            with torch.enable_grad():
                yield feed, self.learner(settings, shape_of(problem.rows), len(feed.classes), steps, device)

    def _fit(self, problem: TrainingData, params: Params, device: torch.device) -> Fitted:
        settings, history = Settings.from_params(params), list[dict[str, float]]()
        epochs, steps = settings.plan(len(problem.rows))
        with self._begun(problem, settings, device, epochs * steps) as (feed, learner):
            network = learner.network
            labels = {"classes": feed.classes, "prototype_labels": feed.classes.repeat(network.prototypes.shape[1])}
            current = self.model(network, shape_of(problem.rows), labels)
            done = 0
            if problem.checkpointer and (state := problem.checkpointer.load()):
                done, history = network_checkpoint.restore(learner, feed.rng, state)
            for epoch in range(done + 1, epochs + 1):
                means = torch.stack([learner.step(*batch) for batch in feed.epoch(steps)]).mean(0)
                if epoch < epochs and epoch % math.ceil(LOOK_STEPS / steps):
                    continue
                terms = dict(zip(learner.TERMS, means.tolist(), strict=True))  # the only wait for the device
                if not math.isfinite(terms["loss"]):
                    return Fitted(None, False, epoch * steps, terms["loss"], 0, device.type, tuple(history))
                network.eval()
                learner.pause(feed, epoch, epochs)
                if problem.watch is not None:
                    history.append({"epoch": float(epoch), **terms, **problem.watch(current)})
                network.train()
                if problem.checkpointer and epoch < epochs:
                    problem.checkpointer.save_if_due(
                        partial(network_checkpoint.saved, learner, feed.rng, epoch, history)
                    )
            network.eval()
            arrays, span = learner.finish(problem.rows)
        arrays["prototype_labels"] = feed.classes.repeat(network.prototypes.shape[1])
        arrays["shape"] = np.array(shape_of(problem.rows))
        if not network.prototypes.numel():
            arrays["classes"] = feed.classes
        arrays |= {WEIGHTS + name: weight.numpy() for name, weight in network.cpu().state_dict().items()}
        sound = all(np.isfinite(array).all() for array in arrays.values())
        model = self.model.restore(arrays, params, str(device)) if sound else None
        return Fitted(model, sound, epochs * steps, terms["loss"], span, device.type, tuple(history))
