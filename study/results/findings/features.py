"""Which features the close-to-optimum models rely on."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

from analysis.explanations.verdicts import ALWAYS, FALSE_DISCOVERY_RATE, NEVER, SOMETIMES
from analysis.performance.selection import Selection
from study.results.snapshot import Snapshot
from study.results.statements import Finding
from study.results.topics.base import Reason
from study.results.topics.explanations.verdicts import FeatureSet, Verdicts
from study.wording import counted, joined

MIN_WIDE_FEATURES = 50  # from so many on, the sentence gives the list of candidates too


@dataclass(frozen=True)
class FeaturesFinding(Finding):
    """The verdicts, unless they are `withheld`.

    Attributes
    ----------
    matter, depend_on_model
        What gets those verdicts, the largest first, with a cluster that does so in place of its members.
    always, sometimes, never
        The features taken singly: those that matter, depend on the model, and are not shown to matter.
    candidates
        The longer list of features in which false discoveries are a tenth at most, on average.
    adds_to_others
        The features that are shown to add to all the others. None where that cannot be asked.
    detectable_shift
        How far a feature must set the largest class apart, in standard deviations, to be found in 4 of 5 studies.
    nonlinear_families
        The families behind the verdicts, such as networks, if correlated noise may have seemed to matter to them.
    """

    code = "features"
    needs_features = True

    withheld: Reason | None
    matter: tuple[FeatureSet, ...]
    depend_on_model: tuple[FeatureSet, ...]
    always: tuple[str, ...]
    sometimes: tuple[str, ...]
    never: tuple[str, ...]
    candidates: tuple[str, ...] | None
    adds_to_others: tuple[str, ...] | None
    detectable_shift: float | None
    nonlinear_families: tuple[str, ...]
    n_people: int
    are_groups: bool
    n_classes: int
    n_solutions: int
    n_trials: int
    n_close_trials: int

    @classmethod
    def find(cls, study: Snapshot, chosen: Selection) -> Self:
        verdicts = study.topic(Verdicts)
        return cls(
            withheld=verdicts.withheld,
            matter=verdicts.sets_with(ALWAYS),
            depend_on_model=verdicts.sets_with(SOMETIMES),
            always=tuple(verdicts.features_with(ALWAYS)),
            sometimes=tuple(verdicts.features_with(SOMETIMES)),
            never=tuple(verdicts.features_with(NEVER)),
            candidates=None if verdicts.candidates is None else tuple(verdicts.candidates),
            adds_to_others=None if verdicts.adds_to_others is None else tuple(verdicts.adds_to_others),
            detectable_shift=verdicts.detectable_shift,
            nonlinear_families=verdicts.doubtful_families,
            n_people=verdicts.n_people,
            are_groups=bool(study.folder.spec.group),
            n_classes=len(study.folder.data.classes),
            n_solutions=verdicts.n_solutions,
            n_trials=verdicts.n_trials,
            n_close_trials=len(chosen.close),
        )

    @property
    def sentence(self) -> str:
        if self.withheld is not None:
            return f"No feature gets a verdict: {self.withheld}."
        return " ".join([*self._what_is_shown(), *self._what_is_not_shown()])

    def _what_is_shown(self) -> Iterator[str]:
        if self.matter:
            yield f"What matters to the models: {joined([found.name for found in self.matter])}."
            leader = self.matter[0]
            if leader.effect is not None:
                yield (
                    f"Scrambling {leader.name} removes {leader.effect:.0%} of their separation of the classes "
                    f"(95% interval for these models: {leader.low:.0%} to {leader.high:.0%}); the largest of many "
                    "estimates tends to be somewhat too high."
                )
        if self.depend_on_model:
            yield f"It depends on the model for {joined([found.name for found in self.depend_on_model])}."
        if not self.matter and not self.depend_on_model:
            yield "No single feature was shown to matter."
        elif self.nonlinear_families:
            families = joined(self.nonlinear_families)
            yield f"Models such as {families} can also rely on features that do not differ between the classes."
        if self.adds_to_others:
            yield f"Shown to add to any weighted sum of the other features: {joined(self.adds_to_others)}."

    def _what_is_not_shown(self) -> Iterator[str]:
        n_shown = len(self.always) + len(self.sometimes)
        n_features = n_shown + len(self.never)
        if self.never and (self.matter or self.depend_on_model):
            verb = "was" if len(self.never) == 1 else "were"
            yield f"Taken singly, {len(self.never):,} of the {n_features:,} features {verb} not shown to matter."
        if self.never and self.detectable_shift is not None:
            people = f"{self.n_people:,} {'groups' if self.are_groups else 'rows'}"
            classes = "the classes" if self.n_classes == 2 else "the largest class and the rest"
            yield (
                f"With {people}, a feature unrelated to the others would usually be found if {classes} differed "
                f"in it by {self.detectable_shift:.1f} standard deviations; weaker ones can be missed."
            )
        if n_features >= MIN_WIDE_FEATURES and self.candidates and len(self.candidates) > n_shown:
            yield (
                f"A list in which {FALSE_DISCOVERY_RATE:.0%} may be false finds has "
                f"{counted(len(self.candidates), 'feature')}: those with a q_value up to {FALSE_DISCOVERY_RATE}."
            )
        if self.n_trials < self.n_close_trials:
            yield f"This rests on {self.n_trials} of the {self.n_close_trials} close-to-optimum trials."
