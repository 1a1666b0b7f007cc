"""What a cluster has, and could have."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from study.config.spec import Spec
from study.errors import StudyError


@dataclass(frozen=True)
class Node:
    cpus: float
    gpus: float

    @classmethod
    def of(cls, resources: Mapping[str, float], cpus: float = 0) -> "Node":
        return cls(resources.get("CPU", cpus), resources.get("GPU", 0))


@dataclass(frozen=True)
class Capacity:
    """The `live` nodes, those that an autoscaler may `start`, and how many `listed` machines should be there."""

    live: tuple[Node, ...]
    start: tuple[Node, ...] = ()
    listed: int = 0

    @classmethod
    def of(cls, nodes: Iterable[Mapping[str, Any]], config: Mapping[str, Any]) -> "Capacity":
        """From `ray.nodes()` and the cluster's file, which may be empty."""
        live = tuple(Node.of(node["Resources"]) for node in nodes if node["Alive"])
        if (workers := config.get("provider", {}).get("worker_ips")) is not None:
            return cls(live, listed=1 + min(len(workers), config.get("max_workers", len(workers))))
        kinds = config.get("available_node_types", {}).values()
        return cls(
            live, tuple(Node.of(k.get("resources", {}), 1) for k in kinds for _ in range(k.get("max_workers", 0)))
        )

    def describe(self) -> str:
        counts = {"node": len(self.live), "CPU": sum(n.cpus for n in self.live), "GPU": sum(n.gpus for n in self.live)}
        text = "The cluster has " + ", ".join(f"{n:g} {name}{'s' * (n != 1)}" for name, n in counts.items())
        if absent := max(self.listed - len(self.live), 0):
            text += f"; {absent} of its {self.listed} machines {'has' if absent == 1 else 'have'} not joined"
        return text + f"; it can grow to {len(self.start)} workers" * bool(self.start) + "."

    def request(self, spec: Spec, workers: int) -> tuple[int, float]:
        """How many batches can run at once, and the part of a GPU that each asks for beside one CPU.

        That part lets `workers` run at once: a whole GPU if there are enough. What no node can meet is refused.
        """
        now, later = ([node for node in nodes if node.cpus >= 1] for nodes in (self.live, self.start))
        gpus = int(max(sum(node.gpus for node in nodes) for nodes in (now, later)))
        if not (now or later):
            raise StudyError(f"no node has a CPU to give, so no fit could ever start. {self.describe()}")
        if not gpus and (spec.device == "cuda" or spec.gpu_share):
            raise StudyError(f"the spec asks for a GPU, but no node has one beside a CPU. {self.describe()}")
        even = 10_000 // -(-workers // gpus) / 10_000 if gpus else 0  # Ray keeps four decimals
        share = 0 if spec.device == "cpu" else spec.gpu_share or even
        room = (min(n.cpus, n.gpus * int(1 / share)) if share else n.cpus for n in (*now, *later))
        late = max(self.listed - len(self.live), 0) * max(node.cpus for node in (*now, *later))
        return spec.workers or int(sum(room) + late), share
