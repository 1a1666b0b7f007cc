"""How far the explanations hold from fold to fold, and why they vary."""

import math
from dataclasses import dataclass
from typing import Self

from analysis.explanations.profiles import LABELS
from analysis.explanations.variance_sources import SOURCES
from analysis.performance.selection import Selection
from study.results.json_values import defined
from study.results.snapshot import Snapshot
from study.results.statements import Finding
from study.results.topics.explanations.stability import AgainstChance, Stability
from study.results.topics.explanations.variation import Variation

COMMON_PROFILE = "shap_cost"  # every model has it


@dataclass(frozen=True)
class BetweenFolds:
    """The mean similarity between folds of a kind of profile or of the "ccm", and its level under shuffled labels."""

    kind: str
    mean: float
    chance: float | None

    @property
    def figures(self) -> str:
        """As a sentence has them."""
        if self.chance is None:
            return f"{self.mean:.2f}"
        return f"{self.mean:.2f} (chance {self.chance:.2f})"


@dataclass(frozen=True)
class StabilityFinding(Finding):
    """The Spearman correlation of each of the recommended trial's `profiles`, and the cosine of its CCMs."""

    code = "stability"
    needs_features = True

    profiles: tuple[BetweenFolds, ...]
    ccm: BetweenFolds | None
    n_folds: int

    @classmethod
    def find(cls, study: Snapshot, chosen: Selection) -> Self | None:
        stability = study.topic(Stability)
        found = [_between_folds(kind, spearman) for kind, spearman in stability.spearman.items()]
        profiles = tuple(profile for profile in found if profile is not None)
        if not profiles:
            return None
        return cls(profiles, _between_folds("ccm", stability.ccm_cosine), study.folder.spec.folds)

    @property
    def sentence(self) -> str:
        figures = ", ".join(f"{LABELS[profile.kind]} {profile.figures}" for profile in self.profiles)
        text = (
            f"When one part in {self.n_folds} of the rows is swapped, as between two folds, the recommended trial's "
            f"profiles keep a mean Spearman correlation of: {figures}."
        )
        if self.ccm is not None:
            text += f" Its CCMs have a cosine of {self.ccm.figures}."
        return f"{text} Folds come from one sample, so this does not tell how far another would agree."


def _between_folds(kind: str, found: AgainstChance | None) -> BetweenFolds | None:
    if found is None or math.isnan(found.observed.mean):
        return None
    return BetweenFolds(kind, found.observed.mean, defined(found.chance.mean))


@dataclass(frozen=True)
class SourceShare:
    """The share of a profile's variance that comes from one source."""

    source: str
    share: float


@dataclass(frozen=True)
class VariationFinding(Finding):
    """The measured `sources` of one profile's variation, the largest first."""

    code = "variation"
    needs_features = True

    profile: str
    sources: tuple[SourceShare, ...]

    @classmethod
    def find(cls, study: Snapshot, chosen: Selection) -> Self | None:
        by_profile = study.topic(Variation).table.set_index("profile").to_dict("index")
        if COMMON_PROFILE not in by_profile:
            return None
        shares = by_profile[COMMON_PROFILE]
        measured = [SourceShare(source, shares[source]) for source in SOURCES if not math.isnan(shares[source])]
        if not measured:
            return None
        return cls(COMMON_PROFILE, tuple(sorted(measured, key=lambda part: -part.share)))

    @property
    def sentence(self) -> str:
        figures = ", ".join(f"{part.source} {part.share:.0%}" for part in self.sources)
        return f"The variation of {LABELS[self.profile]} comes from: {figures}."
