"""Stratified, grouped folds and label shuffles. Without `--group`, every row is a group of its own."""

from typing import TypeAlias

import numpy as np
import pandas as pd

from analysis.arrays import Floats, Ints
from study.config.spec import Spec
from study.errors import StudyError
from study.seeds import Stream, generator

Folds: TypeAlias = dict[tuple[str, int], Ints]  # by purpose and repeat, the fold that holds each row out


def assign_folds(labels: Ints, groups: Ints, n_folds: int, rng: np.random.Generator) -> Ints:
    """Each row's fold. Class by class, groups go in random order to the fold that most lacks their classes.

    scikit-learn's StratifiedGroupKFold orders groups by their make-up, so where those differ it gives the same
    folds for every seed, and neither repeats nor a confirmation would be fresh.
    """
    counts = np.zeros((groups.max() + 1, labels.max() + 1))  # (groups, classes)
    np.add.at(counts, (groups, labels), 1)
    order = rng.permutation(len(counts))
    fold_sizes = rng.permutation(n_folds) / n_folds  # less than a row each, so that they only break ties
    if len(counts) == len(labels):
        fold_of_group = _deal_rows(counts, order, fold_sizes)
    else:
        fold_of_group = _place_groups(counts, order, fold_sizes)
    return fold_of_group[groups]


def _place_groups(counts: Floats, order: Ints, fold_sizes: Floats) -> Ints:
    shares = counts / counts.sum(axis=0).clip(min=1)  # of each class, in each group
    filled = np.zeros((len(fold_sizes), counts.shape[1]))  # the same, in each fold
    main_class = shares[order].argmax(axis=1)
    fold_of_group = np.empty(len(counts), np.int64)
    for group in order[main_class.argsort(kind="stable")]:
        crowding = filled @ shares[group]
        fold = np.lexsort((fold_sizes, crowding))[0]
        fold_of_group[group] = fold
        filled[fold] += shares[group]
        fold_sizes[fold] += counts[group].sum()
    return fold_of_group


def _deal_rows(counts: Floats, order: Ints, fold_sizes: Floats) -> Ints:
    """What `_place_groups` does with groups of one row, but quickly: deal each class out, smallest fold first."""
    fold_of_group = np.empty(len(counts), np.int64)
    for label in range(counts.shape[1]):
        members = order[counts[order, label] > 0]
        fold_of_group[members] = fold_sizes.argsort()[np.arange(len(members)) % len(fold_sizes)]
        fold_sizes += np.bincount(fold_of_group[members], minlength=len(fold_sizes))
    return fold_of_group


def folds_within(labels: Ints, groups: Ints, n_folds: int, rng: np.random.Generator) -> Ints:
    """`assign_folds` for some of a study's rows, whose groups' numbers have gaps."""
    _, renumbered_groups = np.unique(groups, return_inverse=True)
    return assign_folds(labels, renumbered_groups, n_folds, rng)


def people_by_stratum(labels: Ints, groups: Ints) -> list[Ints]:
    """The groups of each class. One with rows in several classes goes with the rarest of them."""
    people_by_class = np.bincount(np.unique(np.column_stack([labels, groups]), axis=0)[:, 0])
    place_of_class = people_by_class.argsort(kind="stable").argsort()
    stratum_of_person = pd.Series(place_of_class[labels]).groupby(groups).min()
    return [people.index.to_numpy() for _, people in stratum_of_person.groupby(stratum_of_person)]


def draw_folds(labels: Ints, groups: Ints, spec: Spec) -> Folds:
    """The folds of the search and of the confirmation."""
    units = "groups" if spec.group else "rows"
    n_groups = groups.max() + 1
    if n_groups < spec.folds:
        raise StudyError(f"{spec.folds} folds need as many {units}, but there are {n_groups}")
    folds = {}
    for stream in (Stream.SEARCH, Stream.CONFIRM):
        for repeat in range(spec.repeats):
            rng = generator(spec.seed, Stream.SPLIT, stream, repeat)
            fold_of = assign_folds(labels, groups, spec.folds, rng)
            if any(np.count_nonzero(np.bincount(labels[fold_of != fold])) < 2 for fold in range(spec.folds)):
                raise StudyError(
                    f"a split would train on a single class: at least two classes need two or more {units} each"
                )
            folds[stream.name.lower(), repeat] = fold_of
    return folds


def splits_table(folds: Folds) -> pd.DataFrame:
    """The folds as a study's folder holds them: `purpose`, `repeat`, `row`, `fold`."""
    parts = []
    for (purpose, repeat), fold_of in folds.items():
        columns = {"purpose": purpose, "repeat": repeat, "row": np.arange(len(fold_of)), "fold": fold_of}
        parts.append(pd.DataFrame(columns))
    return pd.concat(parts, ignore_index=True)


def shuffle_labels(labels: Ints, groups: Ints, rng: np.random.Generator) -> Ints:
    """Labels unrelated to the rows, but as alike within a group as they were.

    Each group takes the labels of a random other one, in random order and stretched or thinned to its own size.
    """
    sizes = np.bincount(groups)
    starts = np.cumsum(sizes) - sizes
    donor_of_group = rng.permutation(len(sizes))
    # Both list the rows group by group, in random order within each.
    givers = np.lexsort((rng.random(len(labels)), groups))
    takers = np.lexsort((rng.random(len(labels)), groups))

    group = groups[takers]
    donor = donor_of_group[group]
    place_in_group = np.arange(len(labels)) - starts[group]
    place_in_donor = place_in_group * sizes[donor] // sizes[group]
    shuffled = np.empty_like(labels)
    shuffled[takers] = labels[givers[starts[donor] + place_in_donor]]
    return shuffled
