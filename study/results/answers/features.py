"""What does the model rely on, in which direction, and would another sample show the same?"""

from collections.abc import Iterator, Mapping, Sequence

from study.results.answers.base import Answer, among
from study.results.findings.effects import Difference, EffectsFinding
from study.results.findings.features import FeaturesFinding
from study.results.findings.heat_maps import MapsFinding
from study.results.findings.reproducibility import ReproducibilityFinding, agreement_text
from study.results.snapshot import Snapshot
from study.results.statements import Finding
from study.results.topics.explanations.verdicts import FeatureSet
from study.wording import counted, in_prose, joined

QUESTION = "What does it rely on, and would another sample show the same?"
NAMES_ROOM = 150  # characters, for the features that the answer itself names
MAX_NAMED_IN_DETAILS = 12
NO_CAUSE = "They need not be causes."


def answer(study: Snapshot, findings: Mapping[str, Finding]) -> Answer:
    """Speak of heat maps where they were checked, and else of features."""
    maps = among(findings, MapsFinding)
    features = among(findings, FeaturesFinding)
    if maps is not None:
        return _of_maps(maps)
    if features is None:
        return Answer("features", QUESTION, "The heat maps have not been checked yet.", "Do not rely on them.")

    effects = among(findings, EffectsFinding)
    directions = Directions(effects.differing if effects else (), features.n_classes)
    trust = _in_another_sample(among(findings, ReproducibilityFinding))
    if features.withheld is not None:
        text = f"Nothing can be said of the features: {features.withheld}."
        return Answer("features", QUESTION, text, "Do not quote a ranking of them.")
    if not features.matter:
        details = (*_depending_on_the_model(features), *_differing_alone(effects, directions))
        return Answer("features", QUESTION, _none_matters(features), trust, details)

    phrases = [directions.phrase(found) for found in features.matter]
    n_named = _how_many_fit(phrases)
    text = f"The good models rely on {_listed(phrases, n_named)}."
    details = (*_the_rest(phrases[n_named:]), *_depending_on_the_model(features), *_notes(study, features))
    caution = NO_CAUSE
    if features.nonlinear_families:
        caution = "Models of this kind can also rely on features that are unrelated to the classes."
    return Answer("features", QUESTION, text, f"{trust} {caution}", details)


class Directions:
    """Says which way features go, where their own tests show that they differ between the classes."""

    def __init__(self, differing: Sequence[Difference], n_classes: int) -> None:
        self._by_feature = {difference.feature: difference for difference in differing}
        self._has_two_classes = n_classes == 2

    def phrase(self, found: FeatureSet) -> str:
        """Name a feature or a cluster with its direction, as in `glucose (higher in 'ill')`."""
        clearest_first = [feature for feature in self._by_feature if feature in found.features]
        leader, *others = dict.fromkeys([*clearest_first, *found.features])
        way = self._way(leader)
        if not others:
            return leader + way
        if len(others) > 1:
            return f"{leader}{way} with {len(others)} correlated features"
        [partner] = others
        if self._way(partner) == way:
            return f"{leader} with {partner}{way}"
        return f"{leader}{way} with {partner}{self._way(partner)}"

    def _way(self, feature: str) -> str:
        difference = self._by_feature.get(feature)
        if difference is None:
            return ""
        if difference.category is None:
            word = "higher" if self._has_two_classes else "highest"
            return f" ({word} in {difference.direction!r})"
        word = "more common" if self._has_two_classes else "most common"
        return f" ({difference.category!r} is {word} in {difference.direction!r})"


def _how_many_fit(phrases: Sequence[str]) -> int:
    n_named = 1
    while n_named < len(phrases) and len(", ".join(phrases[: n_named + 1])) <= NAMES_ROOM:
        n_named += 1
    return n_named


def _listed(phrases: Sequence[str], most: int) -> str:
    return in_prose(phrases) if len(phrases) <= most else joined(phrases, most)


def _the_rest(phrases: Sequence[str]) -> Iterator[str]:
    if phrases:
        yield f"They also rely on {_listed(phrases, MAX_NAMED_IN_DETAILS)}."


def _none_matters(features: FeaturesFinding) -> str:
    people = f"{features.n_people:,} {'groups' if features.are_groups else 'rows'}"
    to_whom = " to all the good models" if features.depend_on_model else ""
    return f"No single feature was shown to matter{to_whom}. With {people}, weak ones can be missed."


def _depending_on_the_model(features: FeaturesFinding) -> Iterator[str]:
    if features.depend_on_model:
        names = [found.name for found in features.depend_on_model]
        yield f"Some good models rely on {_listed(names, MAX_NAMED_IN_DETAILS)}, and others hardly do."


def _differing_alone(effects: EffectsFinding | None, directions: Directions) -> Iterator[str]:
    if effects is None or not effects.differing:
        return
    phrases = [directions.phrase(FeatureSet((difference.feature,))) for difference in effects.differing]
    count = counted(len(phrases), "feature")
    yield f"Taken alone and without any model, the classes differ in {count}: {_listed(phrases, 4)}."


def _notes(study: Snapshot, features: FeaturesFinding) -> Iterator[str]:
    if features.never:
        yield f"Not shown to matter on their own, though they still may: {_listed(features.never, 8)}."
    if features.n_trials < features.n_close_trials:
        yield f"This rests on {features.n_trials} of the {features.n_close_trials} good models."
    if study.folder.manifest.kind.has_pictures:
        yield "A feature is a patch of the image: r1c4 lies in row 1 and column 4."
        return
    yield "A direction is that of the feature taken alone, and is given only where the classes were shown to differ."
    if features.n_classes > 2:
        yield "Which class is the highest holds for this sample, and was not tested."


def _in_another_sample(found: ReproducibilityFinding | None) -> str:
    if found is None or not found.profiles:
        return "Whether another sample would rank the features alike was not measured."
    headline = found.profiles[0]
    agreement = agreement_text(headline.halves, headline.full)
    return f"Another sample's ranking would agree at about {agreement} (1 is the same order, 0 an unrelated one)."


def _of_maps(maps: MapsFinding) -> Answer:
    what = "Heat maps colour the parts of an image that the model uses."
    if maps.recommended.trusted:
        text = f"{what} Its maps passed both checks: another sample draws them alike, and the model needs those parts."
    else:
        text = f"{what} Do not trust this model's maps: {in_prose(maps.recommended.faults)}."
    trust = "Even a sound map shows what a model uses, and not that it is right to."
    if maps.alternative is not None:
        trust = f"Those of trial {maps.alternative.trial} passed the checks. {trust}"
    return Answer("features", QUESTION, text, trust, (maps.sentence,))
