"""What a study cannot show, as a paper's limitations would say it. The warnings add what is particular to its data."""

from collections.abc import Iterator

from study.config.held_back import HeldRows, HeldShare, held_back
from study.reporting.panels.base import StudyView
from study.results.topics.clinical.probabilities import Probabilities
from study.wording import counted, joined

# A rule of thumb for judging a model (Collins, Ogundimu and Altman 2016). It only chooses what the limits point out.
AMPLE_PEOPLE_A_CLASS = 100


def limits(view: StudyView) -> dict[str, str]:
    """Return the sentences that apply to the study, by topic."""
    parts = [_validation, _size, _people, _prevalence, _groups, _features, _intervals]
    return dict(limit for part in parts for limit in part(view))


def _validation(view: StudyView) -> Iterator[tuple[str, str]]:
    part = held_back(view.spec.test)
    if not view.data.n_test_rows:
        text = (
            "The model was validated only internally, on the rows by which it was also chosen. Nothing here shows how "
            "it does at another place or time, or with another instrument."
        )
    elif isinstance(part, HeldShare):
        text = "The test rows are a random part of the same data. They do not show how the model does elsewhere."
    elif isinstance(part, HeldRows):
        text = f"The test rows are those with {part.column} = {part.values}. The model may do otherwise elsewhere."
    else:
        text = "The test rows count as an external validation only if they were collected apart from the study's."
    yield "validation", text


def _size(view: StudyView) -> Iterator[tuple[str, str]]:
    data = view.data
    sizes = {name: len(set(data.groups[data.study_labels == label])) for label, name in enumerate(data.classes)}
    smallest = min(sizes, key=sizes.__getitem__)
    if sizes[smallest] < AMPLE_PEOPLE_A_CLASS:
        size = counted(sizes[smallest], "group" if view.spec.group else "row")
        if not data.kind.has_features:
            yield "size", f"The smallest class, {smallest!r}, has only {size}. Read the intervals, not the estimates."
            return
        features = counted(len(view.snapshot.features), "feature")
        yield (
            "size",
            f"The smallest class, {smallest!r}, has only {size}, against {features}. Read the intervals rather than "
            "the estimates, and do not take a feature that is not shown to matter for one that does not.",
        )


def _people(view: StudyView) -> Iterator[tuple[str, str]]:
    if view.spec.group is None:
        yield "people", "Each row was taken for another person. If some have several rows, the scores are too high."


def _prevalence(view: StudyView) -> Iterator[tuple[str, str]]:
    if view.snapshot.topic(Probabilities).withheld is None and view.spec.prevalence is None:
        yield (
            "prevalence",
            "Probabilities, predictive values and net benefit hold only where the classes are as common as in these "
            "data. That is seldom so if cases and controls were recruited apart.",
        )


def _groups(view: StudyView) -> Iterator[tuple[str, str]]:
    columns = view.folder.manifest.roles.sensitive
    if columns:
        yield "groups", f"Performance was compared only by {joined(list(columns))}, and a small gap may be missed."
    else:
        yield "groups", "Performance was not compared between groups of people, such as the sexes."


def _features(view: StudyView) -> Iterator[tuple[str, str]]:
    if view.data.kind.has_pictures:
        yield (
            "maps",
            "A heat map that passes its checks shows what the model uses, and not that it is right to. It may be a "
            "ruler, a label or the background.",
        )
    if view.data.encoder is not None:
        yield "encoder", "If these images are public, the encoder may have seen them in its own training."
        return
    yield (
        "cause",
        "A feature that matters to a model, or differs between classes, need not be a cause. It may reflect treatment, "
        "age, or how the samples were handled.",
    )


def _intervals(view: StudyView) -> Iterator[tuple[str, str]]:
    yield (
        "error_rates",
        "The error rates of the tests and intervals were measured on simulated tables, and may differ on these data. "
        "They allow for this study's search, but not for other studies of the same data that were tried before it.",
    )
