"""Why the recommended trial's explanations may mean less than they seem to."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Self

from analysis.explanations.profiles import CCM_KINDS, LABELS
from analysis.explanations.stability import LEVEL, tied_share
from analysis.explanations.text_columns import doubtful_leaders
from analysis.explanations.verdicts import ALWAYS, SOMETIMES
from analysis.performance.selection import COLLAPSED_RANK, RANK_SHARE
from study.data.preprocessing.table import input_widths
from study.results.snapshot import Snapshot
from study.results.statements import Severity, StudyWarning
from study.results.topics.explanations.stability import Stability
from study.results.topics.explanations.verdicts import Verdicts
from study.results.topics.scores import Scores
from study.wording import joined, listed
from trainables.core.protocols import Value

MAX_TIED_SHARE = 0.5
MIN_HELD_OUT_PEOPLE = 20


@dataclass(frozen=True)
class StabilityAtChance(StudyWarning):
    """Some kinds of profile are about as stable when the labels are shuffled."""

    code = "stability_at_chance"
    needs_features = True
    severity = Severity.MAJOR

    profiles: tuple[str, ...]

    @classmethod
    def find(cls, study: Snapshot) -> Iterator[Self]:
        by_kind = study.topic(Stability).spearman
        weak = [kind for kind, spearman in by_kind.items() if spearman.chance.p_value > LEVEL]
        if weak:
            yield cls(tuple(weak))

    @property
    def sentence(self) -> str:
        profiles = ", ".join(LABELS[kind] for kind in self.profiles)
        return f"Stability is not shown to exceed that under shuffled labels for {profiles}. Do not quote a ranking."


@dataclass(frozen=True)
class MatricesAtChance(StudyWarning):
    """The CCMs of different folds are about as alike, by their `cosine`, when the labels are shuffled."""

    code = "matrices_at_chance"
    needs_features = True
    severity = Severity.MAJOR

    cosine: float
    chance: float

    @classmethod
    def find(cls, study: Snapshot) -> Iterator[Self]:
        found = study.topic(Stability).ccm_cosine
        if found is not None and found.chance.p_value > LEVEL:
            yield cls(found.observed.mean, found.chance.mean)

    @property
    def sentence(self) -> str:
        return (
            f"The folds' matrices are not shown to be more alike than chance (cosine {self.cosine:.2f}; "
            f"{self.chance:.2f} with shuffled labels). Do not quote their likeness as evidence."
        )


@dataclass(frozen=True)
class NonlinearVerdicts(StudyWarning):
    """Some feature is said to matter, by models of `families` for which the test's error rate does not hold."""

    code = "nonlinear_verdicts"
    needs_features = True
    severity = Severity.MAJOR

    families: tuple[str, ...]

    @classmethod
    def find(cls, study: Snapshot) -> Iterator[Self]:
        verdicts = study.topic(Verdicts)
        is_any_shown = verdicts.sets_with(ALWAYS) or verdicts.sets_with(SOMETIMES)
        if is_any_shown and verdicts.doubtful_families:
            yield cls(verdicts.doubtful_families)

    @property
    def sentence(self) -> str:
        return (
            f"To {joined(self.families)}, correlated features can matter even if they are unrelated to the classes. "
            "Before you quote a verdict, check it with --model gmlvq."
        )


@dataclass(frozen=True)
class MatrixNearIdentity(StudyWarning):
    """The relevance matrix weighs all directions alike. `has_penalty` says whether a parameter could change that."""

    code = "matrix_near_identity"
    needs_features = True
    severity = Severity.MAJOR

    rank_share: float
    has_penalty: bool

    @classmethod
    def find(cls, study: Snapshot) -> Iterator[Self]:
        means = study.topic(Scores).confirmed_means
        if means is not None and means["rank_share"] > RANK_SHARE:
            yield cls(means["rank_share"], has_penalty="logdet_weight" in _recommended_params(study))

    @property
    def sentence(self) -> str:
        remedy = "lower space.logdet_weight" if self.has_penalty else "use Shapley values or PFI"
        return f"The recommended matrix is near the identity, so CIP and relevance say little; {remedy}."


@dataclass(frozen=True)
class MatrixCollapsed(StudyWarning):
    """The relevance matrix has about one direction left, though it was allowed more."""

    code = "matrix_collapsed"
    needs_features = True
    severity = Severity.MAJOR

    effective_rank: float
    has_penalty: bool

    @classmethod
    def find(cls, study: Snapshot) -> Iterator[Self]:
        means = study.topic(Scores).confirmed_means
        if means is None or means["rank_share"] > RANK_SHARE:  # the data themselves have hardly more directions
            return
        params = _recommended_params(study)
        if means["effective_rank"] < COLLAPSED_RANK and params.get("rank") != 1:
            yield cls(means["effective_rank"], has_penalty="logdet_weight" in params)

    @property
    def sentence(self) -> str:
        remedy = "Raise the low end of space.logdet_weight" if self.has_penalty else "Use Shapley values or PFI"
        return (
            f"The rank of the recommended matrix has collapsed to {self.effective_rank:.2f}, so CIP and relevance "
            f"describe one direction and may miss features that would serve as well. {remedy}."
        )


@dataclass(frozen=True)
class DoubtfulTextColumns(StudyWarning):
    """Some text columns lead by CIP or relevance, perhaps only because the model has fitted their noise."""

    code = "doubtful_text_columns"
    needs_features = True
    severity = Severity.MAJOR

    columns: tuple[str, ...]

    @classmethod
    def find(cls, study: Snapshot) -> Iterator[Self]:
        if study.topic(Stability).why_undefined("cip"):
            return
        data = study.folder.data
        profiles = study.profiles(study.batch_of("confirm"))
        n_categories = input_widths(data.study_features).to_numpy()
        n_people = data.people_by_class.min()
        doubtful: set[int] = set()
        for kind in CCM_KINDS:
            doubtful.update(doubtful_leaders(profiles[kind].values, profiles["pfi"].values, n_categories, n_people))
        if doubtful:
            yield cls(tuple(study.features[feature] for feature in sorted(doubtful)))

    @property
    def sentence(self) -> str:
        return (
            f"The lead of {listed(self.columns, 3)} by CIP or relevance may be chance, since a model can learn the "
            "noise of small categories. Go by the verdict, or merge categories."
        )


@dataclass(frozen=True)
class TiedPfi(StudyWarning):
    """Most features have the same permutation importance, when that is measured by `pfi_score`."""

    code = "tied_pfi"
    needs_features = True
    severity = Severity.MAJOR

    pfi_score: str

    @classmethod
    def find(cls, study: Snapshot) -> Iterator[Self]:
        pfi = study.profiles(study.batch_of("confirm")).get("pfi")
        if pfi is not None and len(study.features) > 1 and tied_share(pfi.values) > MAX_TIED_SHARE:
            yield cls(study.folder.spec.explain.pfi_score)

    @property
    def sentence(self) -> str:
        remedy = "Use explain.pfi_score=cost" if self.pfi_score == "accuracy" else "--drop constant columns"
        return f"PFI is mostly ties, since most columns change nothing in a fold, so its ranks say little. {remedy}."


@dataclass(frozen=True)
class SmallFolds(StudyWarning):
    """Verdicts rest on each fold's own test, as in a folder of format 1, and a fold is too small for much power."""

    code = "small_folds"
    needs_features = True
    severity = Severity.MAJOR

    n_held_out: int
    are_groups: bool

    @classmethod
    def find(cls, study: Snapshot) -> Iterator[Self]:
        verdicts = study.topic(Verdicts)
        if verdicts.withheld or verdicts.is_pooled:
            return
        spec = study.folder.spec
        n_people = int(study.folder.data.groups.max()) + 1
        n_held_out = n_people // spec.folds
        if n_held_out < MIN_HELD_OUT_PEOPLE:
            yield cls(n_held_out, are_groups=bool(spec.group))

    @property
    def sentence(self) -> str:
        unit = "groups" if self.are_groups else "rows"
        return (
            f"A fold holds out only {self.n_held_out} {unit}, so a feature that matters can easily be missed. "
            "Run the study again, and it tests over all folds at once."
        )


@dataclass(frozen=True)
class FewExplainedImages(StudyWarning):
    """Shapley values over pixels are slow, so they were taken of only some of the held-out images."""

    code = "few_explained_images"
    needs_features = True
    severity = Severity.MINOR

    n_images: int

    @classmethod
    def find(cls, study: Snapshot) -> Iterator[Self]:
        if study.batch_of("confirm") is None or not study.folder.manifest.kind.pixel_inputs:
            return
        spec = study.folder.spec
        n_held_out = study.folder.data.n_study_rows // spec.folds
        if spec.explain.rows < n_held_out:
            yield cls(spec.explain.rows)

    @property
    def sentence(self) -> str:
        return f"Shapley profiles rest on explain.rows = {self.n_images} images a fit; more would be stabler."


def _recommended_params(study: Snapshot) -> Mapping[str, Value]:
    return study.trials[study.complete_trial(None)].params
