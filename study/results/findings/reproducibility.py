"""Whether another sample would rank the features alike, and which of them are shown to outrank others."""

from dataclasses import dataclass
from typing import Self

from analysis.explanations.profiles import LABELS
from analysis.performance.selection import Selection
from study.results.snapshot import Snapshot
from study.results.statements import Finding
from study.results.topics.explanations.halves import HEADLINE_PROFILE, Halves
from study.results.topics.explanations.orderings import Orderings
from study.wording import counted

MAX_NAMED_FEATURES = 5


def agreement_text(halves: float, full: float) -> str:
    """`0.3 to 0.4`. One table cannot give a second decimal.

    A negative figure stays, though it is luck: with only the positive luck left, equal features would seem to agree.
    """
    ends = [f"{end:z.1f}" for end in (halves, full)]
    return " to ".join(dict.fromkeys(ends))


@dataclass(frozen=True)
class ExpectedAgreement:
    """The Spearman correlation to expect with another sample's profile of one kind, from `halves` to `full`."""

    kind: str
    halves: float
    full: float


@dataclass(frozen=True)
class ReproducibilityFinding(Finding):
    """The agreement to expect for each of the recommended trial's `profiles`, unless it is `withheld`."""

    code = "reproducibility"
    needs_features = True

    withheld: str | None
    profiles: tuple[ExpectedAgreement, ...]
    n_pairs: int

    @classmethod
    def find(cls, study: Snapshot, chosen: Selection) -> Self:
        halves = study.topic(Halves)
        by_kind = halves.reproducibility
        if not by_kind:
            return cls(halves.why_undefined(HEADLINE_PROFILE), profiles=(), n_pairs=0)
        headline_first = sorted(by_kind, key=lambda kind: kind != HEADLINE_PROFILE)
        profiles = tuple(ExpectedAgreement(kind, by_kind[kind].halves, by_kind[kind].full) for kind in headline_first)
        return cls(None, profiles, n_pairs=by_kind[headline_first[0]].pairs)

    @property
    def sentence(self) -> str:
        if self.withheld is not None:
            return f"Whether another sample would rank the features alike is not measured: {self.withheld}."
        headline, *others = self.profiles
        text = (
            "Another sample of this size would agree with the ranking of the features at about "
            f"{agreement_text(headline.halves, headline.full)}, where 1 is the same order, and 0 or less an unrelated "
            f"one. That is for {LABELS[headline.kind]}, from {counted(self.n_pairs, 'pair')} of halves that have no "
            "one in common. It is rough: with few features or people it can be off by 0.2 or more."
        )
        if others:
            figures = ", ".join(f"{LABELS[other.kind]} {agreement_text(other.halves, other.full)}" for other in others)
            text += f" The other profiles give: {figures}."
        return text


@dataclass(frozen=True)
class Outranks:
    """A feature, and how many others it is shown to outrank."""

    feature: str
    n_others: int


@dataclass(frozen=True)
class OrderingsFinding(Finding):
    """The `leaders` by one kind of profile, among the `n_features` that were compared. The clearest comes first."""

    code = "orderings"
    needs_features = True

    profile: str
    leaders: tuple[Outranks, ...]
    n_features: int

    @classmethod
    def find(cls, study: Snapshot, chosen: Selection) -> Self | None:
        orderings = study.topic(Orderings)
        if orderings.withheld:
            return None
        pairs = orderings.pairs(HEADLINE_PROFILE)
        if pairs.empty:
            return None
        n_outranked = pairs.loc[pairs["ordered"], "feature"].value_counts()
        leaders = tuple(Outranks(str(feature), int(count)) for feature, count in n_outranked.items())
        return cls(HEADLINE_PROFILE, leaders, n_features=len({*pairs["feature"], *pairs["other"]}))

    @property
    def sentence(self) -> str:
        label = LABELS[self.profile]
        if not self.leaders:
            return f"No feature is shown to outrank another by {label}, so do not quote their order."
        counts = [f"{leader.feature} outranks {counted(leader.n_others, 'other')}" for leader in self.leaders]
        named = ", ".join(counts[:MAX_NAMED_FEATURES])
        if len(counts) > MAX_NAMED_FEATURES:
            named += ", and so on"
        return (
            f"Some features are shown to outrank others by {label}. Among {self.n_features} features, {named}. "
            "Quote only the pairs that the table of orderings calls ordered."
        )
