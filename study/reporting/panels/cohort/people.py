"""The tables with which a paper's results begin: the flow of rows, and the people of each class."""

from study.reporting.panels.base import NotAvailable, Panel, StudyView
from study.results.topics.cohort.people import MIN_PEOPLE, People


def flow(view: StudyView) -> Panel:
    """The rows that were read, left out, held back and used."""
    roles = view.folder.manifest.roles
    if roles.left_out is not None:
        caption = "A row counts under the first reason that applies. No row was left out for gaps in its features."
    else:
        caption = "How many rows were read is not on record for this study."
        if roles.omitted:
            caption += f" Among those left out: {'; '.join(roles.omitted)}."
    return Panel("row_flow", "The flow of rows", caption, view.results.row_flow)


def by_class(view: StudyView) -> Panel:
    """The sensitive columns and the features, described for each class."""
    people = view.snapshot.topic(People)
    if people.by_class.empty:
        raise NotAvailable("Nothing describes these images but their classes. Name further columns with --sensitive.")

    group = view.folder.manifest.roles.group
    if group:
        caption = (
            f"n counts the groups of {group}. Each counts once in a column, with the median or the first category of "
            "its rows there."
        )
    else:
        caption = "n counts rows."
    caption += (
        f" Percentages are of n. Values are as they were read; the quartiles of under {MIN_PEOPLE} are not shown."
    )
    n_described = len(people.described_features)
    if 0 < n_described < len(view.snapshot.features):
        caption += f" Of the features, these are the {n_described} that differ most clearly between the classes."
    return Panel("people", "The people, by class", caption, view.results.people, shown_whole=True)
