"""What a cluster has and could have, and what a study asks of it. This module does not import Ray."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

from study.config.spec import Spec
from study.errors import StudyError
from study.execution.engines import demands_gpu

GPU_STEPS = 10_000  # Ray keeps four decimals of a share


@dataclass(frozen=True)
class Node:
    """The resources of one machine."""

    cpus: float
    gpus: float

    @classmethod
    def from_resources(cls, resources: Mapping[str, float], default_cpus: float = 0) -> Self:
        """Read Ray's mapping of resources."""
        return cls(resources.get("CPU", default_cpus), resources.get("GPU", 0))

    def room(self, gpu_share: float) -> float:
        """Return how many workers fit on the node, if each takes one CPU and that part of a GPU."""
        if not gpu_share:
            return self.cpus
        return min(self.cpus, self.gpus * int(1 / gpu_share))


class Request(NamedTuple):
    """How many batches run at once, and the part of a GPU that each asks for beside one CPU."""

    workers: int
    gpu_share: float


@dataclass(frozen=True)
class Capacity:
    """The nodes of a cluster.

    Attributes
    ----------
    live
        The nodes that have joined.
    startable
        The nodes that an autoscaler may start.
    n_listed
        How many machines the cluster's file lists by their address, so that they should all join.
    """

    live: tuple[Node, ...]
    startable: tuple[Node, ...] = ()
    n_listed: int = 0

    @classmethod
    def from_ray(cls, nodes: Iterable[Mapping[str, Any]], config: Mapping[str, Any]) -> Self:
        """Read `ray.nodes()` and the content of the cluster's file, which may be empty."""
        live = tuple(Node.from_resources(node["Resources"]) for node in nodes if node["Alive"])
        worker_addresses = config.get("provider", {}).get("worker_ips")
        if worker_addresses is not None:
            n_workers = min(len(worker_addresses), config.get("max_workers", len(worker_addresses)))
            return cls(live, n_listed=1 + n_workers)

        startable: list[Node] = []
        for node_type in config.get("available_node_types", {}).values():
            node = Node.from_resources(node_type.get("resources", {}), default_cpus=1)
            startable += [node] * node_type.get("max_workers", 0)
        return cls(live, tuple(startable))

    @property
    def n_absent(self) -> int:
        """The number of listed machines that have not joined."""
        return max(self.n_listed - len(self.live), 0)

    def describe(self) -> str:
        """Return a sentence about the nodes, CPUs and GPUs."""
        nodes = _amount(len(self.live), "node")
        cpus = _amount(sum(node.cpus for node in self.live), "CPU")
        gpus = _amount(sum(node.gpus for node in self.live), "GPU")
        clauses = [f"The cluster has {nodes}, {cpus}, {gpus}"]
        if self.n_absent:
            verb = "has" if self.n_absent == 1 else "have"
            clauses.append(f"{self.n_absent} of its {self.n_listed} machines {verb} not joined")
        if self.startable:
            clauses.append(f"it can grow to {len(self.startable)} workers")
        return "; ".join(clauses) + "."

    def request(self, spec: Spec, sharers: int) -> Request:
        """Work out what the study asks for, and refuse what no node could meet.

        Unless the spec gives a share, the GPUs are divided so that `sharers` batches can run at once. Each gets a
        whole GPU if there are enough.
        """
        live = [node for node in self.live if node.cpus >= 1]
        startable = [node for node in self.startable if node.cpus >= 1]
        usable = live + startable
        # The nodes that an autoscaler has started already are in both lists.
        n_gpus = int(max(sum(node.gpus for node in live), sum(node.gpus for node in startable)))
        if not usable:
            raise StudyError(f"no node has a CPU to give, so no fit could ever start. {self.describe()}")
        if n_gpus == 0 and demands_gpu(spec):
            raise StudyError(f"the spec asks for a GPU, but no node has one beside a CPU. {self.describe()}")

        gpu_share = 0.0
        if n_gpus > 0 and spec.device != "cpu":
            sharers_per_gpu = math.ceil(sharers / n_gpus)
            gpu_share = spec.gpu_share or (GPU_STEPS // sharers_per_gpu) / GPU_STEPS

        room = sum(node.room(gpu_share) for node in usable)
        room_on_absent = self.n_absent * max(node.cpus for node in usable)
        return Request(spec.workers or int(room + room_on_absent), gpu_share)


def _amount(number: float, noun: str) -> str:
    """Unlike `study.wording.counted`, this takes Ray's counts, which are floats."""
    return f"{number:g} {noun}" if number == 1 else f"{number:g} {noun}s"
