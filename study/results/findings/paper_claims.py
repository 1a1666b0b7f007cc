"""Whether the two claims of Panda, Kaden and Villmann (2025) hold on these data."""

import math
from dataclasses import dataclass
from typing import Self

from analysis.explanations.profiles import LABELS
from analysis.performance.selection import Selection
from study.results.snapshot import Snapshot
from study.results.statements import Finding
from study.results.topics.base import Reason
from study.results.topics.explanations.paper_claims import Claims, StandInClaim
from study.wording import joined

STANDS = {"yes": "stands", "partly": "partly stands", "no": "does not stand"}


@dataclass(frozen=True)
class StrategiesFinding(Finding):
    """Whether equally accurate GMLVQ trials `differ` in strategy, or None if only single fits do.

    The features are those that each of the two most dissimilar `trials` relies on more than the other.
    """

    code = "strategies"
    needs_features = True

    differ: bool | None
    trials: tuple[int, int]
    moved_between_trials: float
    moved_between_fits: float
    first_features: tuple[str, ...]
    second_features: tuple[str, ...]

    @classmethod
    def find(cls, study: Snapshot, chosen: Selection) -> Self | None:
        claim = study.topic(Claims).different_strategies
        is_withheld = claim.reason not in (None, Reason.ONLY_FITS_DIFFER)
        if is_withheld or claim.contrast is None or claim.between_trials is None:
            return None
        first_features, second_features = claim.between_trials.favoured_features
        return cls(
            differ=None if claim.answer is None else claim.answer == "yes",
            trials=claim.between_trials.trials,
            moved_between_trials=claim.between_trials.moved,
            moved_between_fits=claim.contrast.moved,
            first_features=first_features,
            second_features=second_features,
        )

    @property
    def sentence(self) -> str:
        if self.differ:
            first, second = self.trials
            return (
                f"Equally accurate GMLVQ trials use different strategies: trial {first} relies more on "
                f"{joined(self.first_features)}, and trial {second} on {joined(self.second_features)}. They give "
                f"{self.moved_between_trials:.0%} of their Shapley importance to different features."
            )
        figures = (
            f"two trials give up to {self.moved_between_trials:.0%} of their Shapley importance to different features, "
            f"and two single fits up to {self.moved_between_fits:.0%}"
        )
        if self.differ is None:
            return (
                f"It is open whether equally accurate GMLVQ models use different strategies: {figures}. "
                "Single fits can differ that much by the luck of their rows."
            )
        return f"Among the equally accurate GMLVQ trials that were explained, no second strategy was found: {figures}."


@dataclass(frozen=True)
class Correlation:
    """A profile's mean Spearman correlation with the Shapley values of one game."""

    game: str
    spearman: float


@dataclass(frozen=True)
class StandInFinding(Finding):
    """Whether CIP ranks features as Shapley values do: "yes", "partly" or "no". Plain relevance stands beside it."""

    code = "stand_in"
    needs_features = True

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
        text = f"In GMLVQ, CIP {STANDS[self.answer]} in for Shapley values: Spearman {_figures(self.cip)}."
        if self.relevance:
            text += f" Plain relevance has {_figures(self.relevance)}."
        return text


def _correlations(claim: StandInClaim) -> tuple[Correlation, ...]:
    return tuple(
        Correlation(game, found.spearman) for game, found in claim.by_game.items() if not math.isnan(found.spearman)
    )


def _figures(correlations: tuple[Correlation, ...]) -> str:
    return " and ".join(f"{found.spearman:.2f} with {LABELS[found.game]}" for found in correlations)
