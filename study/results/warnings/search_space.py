"""Doubts about whether the search looked in the right place."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple, Self

from study.config.space import Domain, Range, varying
from study.results.snapshot import Snapshot
from study.results.statements import Severity, StudyWarning
from trainables.core.protocols import Params, Value

EDGE_WIDTH = 0.05  # of a range's length, on the scale on which it is searched


class Edge(NamedTuple):
    """The "lower" or "upper" end of a parameter's domain."""

    side: str
    end: float


@dataclass(frozen=True)
class BestAtEdge(StudyWarning):
    """The best trial, and all that equal it, lie at an end of a parameter's range beyond which it could go on."""

    code = "best_at_edge"
    severity = Severity.MINOR

    parameter: str
    value: Value
    side: str

    @classmethod
    def find(cls, study: Snapshot) -> Iterator[Self]:
        if study.selection is None:
            return
        best = study.trials[study.selection.best]
        manifest = study.folder.manifest
        space = varying(manifest.spaces[best.model])
        equally_good = _params_as_good_as(study, best.number)
        for parameter in manifest.family(best.model).parameters:
            name = parameter.name
            is_inactive = parameter.inactive_if is not None and parameter.inactive_if(best.params)
            if name not in space or is_inactive:
                continue
            edge = edge_at(space[name], best.params[name])
            if edge is None or not parameter.low < edge.end < parameter.high:
                continue
            if all(edge_at(space[name], params[name]) == edge for params in equally_good):
                yield cls(name, best.params[name], edge.side)

    @property
    def sentence(self) -> str:
        return (
            f"The best trial has {self.parameter} = {self.value}, at the {self.side} edge of the "
            f"search range, so a better one may lie beyond. Widen space.{self.parameter} in a new study."
        )


def edge_at(domain: Domain, value: Value) -> Edge | None:
    """The end of the domain that a value lies at, if any."""
    if not isinstance(value, int | float) or isinstance(value, bool):
        return None
    if isinstance(domain, Range):
        place = _place_in(domain, value)
        if place >= 1 - EDGE_WIDTH:
            return Edge("upper", domain.high)
        return Edge("lower", domain.low) if place <= EDGE_WIDTH else None

    numbers = [listed for listed in domain if isinstance(listed, int | float)]
    if len(numbers) < 2:
        return None
    if value == max(numbers):
        return Edge("upper", value)
    return Edge("lower", value) if value == min(numbers) else None


def _place_in(domain: Range, value: float) -> float:
    """From 0 at the low end to 1 at the high end."""
    if domain.log and value > 0:
        return math.log(value / domain.least) / math.log(domain.high / domain.least)
    return (value - domain.low) / (domain.high - domain.low)


def _params_as_good_as(study: Snapshot, best: int) -> list[Params]:
    """The parameters of the trials of the same family that tie with the best one."""
    family = study.trials[best].model
    score = study.rows[best][study.score]
    tied = [study.trials[number] for number in study.close if study.rows[number][study.score] == score]
    return [trial.params for trial in tied if trial.model == family]
