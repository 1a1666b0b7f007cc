"""Whether the two claims of Panda, Kaden and Villmann (2025) hold on these data."""

import math
from dataclasses import dataclass
from typing import Self

from analysis.explanations.profiles import LABELS
from analysis.performance.selection import Selection
from study.results.snapshot import Snapshot
from study.results.statements import Finding
from study.results.topics.paper_claims import Claims, StandInClaim
from study.wording import joined

STANDS = {"yes": "stands", "partly": "partly stands", "no": "does not stand"}


@dataclass(frozen=True)
class StrategiesFinding(Finding):
    """Whether equally accurate solutions `differ` in strategy, and the features that lead the two most dissimilar."""

    code = "strategies"

    differ: bool
    moved: float
    moved_by_sampling: float
    first_features: tuple[str, ...]
    second_features: tuple[str, ...]

    @classmethod
    def find(cls, study: Snapshot, chosen: Selection) -> Self | None:
        claim = study.topic(Claims).different_strategies
        if claim.answer is None or claim.contrast is None:
            return None
        first, second = claim.contrast.solutions
        return cls(
            differ=claim.answer == "yes",
            moved=claim.contrast.moved,
            moved_by_sampling=claim.contrast.moved_by_sampling,
            first_features=first.top_features,
            second_features=second.top_features,
        )

    @property
    def sentence(self) -> str:
        use = "use" if self.differ else "were not found to use"
        return (
            f"Equally accurate solutions {use} different strategies: the two most dissimilar give "
            f"{self.moved:.0%} of their Shapley importance to different features (sampling alone moves "
            f"{self.moved_by_sampling:.0%}). One leads with {joined(self.first_features)}; "
            f"the other with {joined(self.second_features)}."
        )


@dataclass(frozen=True)
class Correlation:
    """A profile's mean Spearman correlation with the Shapley values of one game."""

    game: str
    spearman: float


@dataclass(frozen=True)
class StandInFinding(Finding):
    """Whether CIP ranks features as Shapley values do: "yes", "partly" or "no". Plain relevance stands beside it."""

    code = "stand_in"

    answer: str
    cip: tuple[Correlation, ...]
    relevance: tuple[Correlation, ...]

    @classmethod
    def find(cls, study: Snapshot, chosen: Selection) -> Self | None:
        claims = study.topic(Claims)
        cip = claims.stand_in("cip")
        if cip.answer is None:
            return None
        return cls(cip.answer, _correlations(cip), _correlations(claims.stand_in("relevance")))

    @property
    def sentence(self) -> str:
        text = f"CIP {STANDS[self.answer]} in for Shapley values: Spearman {_figures(self.cip)}."
        if self.relevance:
            text += f" Plain relevance has {_figures(self.relevance)}."
        return text


def _correlations(claim: StandInClaim) -> tuple[Correlation, ...]:
    return tuple(
        Correlation(game, found.spearman) for game, found in claim.by_game.items() if not math.isnan(found.spearman)
    )


def _figures(correlations: tuple[Correlation, ...]) -> str:
    return " and ".join(f"{found.spearman:.2f} with {LABELS[found.game]}" for found in correlations)
