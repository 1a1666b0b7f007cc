"""What a cluster has and could have, and what a study asks of it. This module does not import Ray."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any, Self

from study.config.spec import USUAL_WINDOW, Spec
from study.errors import StudyError
from study.execution.gpus import demands_gpu, even_share

MONITOR_LOG = "/tmp/ray/session_latest/logs/monitor.log"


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
    may_grow
        Whether nodes may come of which no file tells, as under KubeRay or Slurm.
    """

    live: tuple[Node, ...]
    startable: tuple[Node, ...] = ()
    n_listed: int = 0
    may_grow: bool = False

    @classmethod
    def from_ray(cls, nodes: Iterable[Mapping[str, Any]], config: Mapping[str, Any]) -> Self:
        """Read `ray.nodes()` and the content of the cluster's file, which is empty unless `ray up` started it."""
        live = tuple(Node.from_resources(node["Resources"]) for node in nodes if node["Alive"])
        worker_addresses = config.get("provider", {}).get("worker_ips")
        if worker_addresses is not None:
            n_workers = min(len(worker_addresses), config.get("max_workers", len(worker_addresses)))
            return cls(live, n_listed=1 + n_workers)

        startable: list[Node] = []
        for node_type in config.get("available_node_types", {}).values():
            node = Node.from_resources(node_type.get("resources", {}), default_cpus=1)
            startable += [node] * node_type.get("max_workers", 0)
        return cls(live, tuple(startable), may_grow=not config)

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
            clauses.append(f"{self.n_absent} of its {self.n_listed} machines {verb} not joined (see {MONITOR_LOG})")
        if self.startable:
            clauses.append(f"it can grow to {len(self.startable)} workers")
        return "; ".join(clauses) + "."

    @property
    def n_gpus(self) -> int:
        """The number of GPUs that have a CPU beside them."""
        # The nodes that an autoscaler has started already are in both lists.
        return int(max(sum(node.gpus for node in nodes if node.cpus >= 1) for nodes in (self.live, self.startable)))

    def check(self, spec: Spec) -> None:
        """Refuse what no node could meet. Where nodes may come, one who asks for workers or a GPU waits for them."""
        if self.may_grow and (spec.workers or demands_gpu(spec)):
            return
        if not self._usable:
            advice = " To wait for nodes that start on demand, pass --workers." if self.may_grow else ""
            raise StudyError(f"no node has a CPU to give, so no fit could ever start. {self.describe()}{advice}")
        if self.n_gpus == 0 and demands_gpu(spec):
            raise StudyError(f"the spec asks for a GPU, but no node has one beside a CPU. {self.describe()}")

    def gpu_share(self, spec: Spec) -> float:
        """The part of a GPU that each worker asks for, in a study that uses them. Without any yet, a whole one."""
        sharers = spec.workers or spec.window or USUAL_WINDOW
        return spec.gpu_share or (even_share(self.n_gpus, sharers) if self.n_gpus else 1.0)

    def workers(self, spec: Spec, gpu_share: float) -> int:
        """How many workers to ask for now. An unknown autoscaler sees a demand only if some must wait."""
        room = sum(node.room(gpu_share) for node in self._usable)
        room += self.n_absent * max((node.cpus for node in self._usable), default=0)
        least = (spec.window or USUAL_WINDOW) if self.may_grow else 1
        return spec.workers or max(int(room), least)

    @property
    def _usable(self) -> list[Node]:
        return [node for node in (*self.live, *self.startable) if node.cpus >= 1]


def _amount(number: float, noun: str) -> str:
    """Unlike `study.wording.counted`, this takes Ray's counts, which are floats."""
    return f"{number:g} {noun}" if number == 1 else f"{number:g} {noun}s"
