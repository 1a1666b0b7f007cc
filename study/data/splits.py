"""Stratified, grouped folds and label shuffles. Without `--group`, every row is a group of its own."""

import numpy as np
import pandas as pd

from analysis.arrays import Ints
from study.config.spec import Spec
from study.errors import StudyError
from study.seeds import Stream, generator


def assign_folds(labels: Ints, groups: Ints, folds: int, rng: np.random.Generator) -> Ints:
    """Each row's fold. Class by class, groups go in random order to the fold that most lacks their classes.

    scikit-learn's StratifiedGroupKFold orders groups by their make-up, so where those differ it gives the same
    folds for every seed, and neither repeats nor a confirmation would be fresh.
    """
    counts = np.zeros((groups.max() + 1, labels.max() + 1))
    np.add.at(counts, (groups, labels), 1)
    shares = counts / counts.sum(axis=0).clip(min=1)
    order = rng.permutation(len(counts))
    filled, sizes = np.zeros((folds, counts.shape[1])), rng.permutation(folds) / folds
    fold_of = np.empty(len(counts), np.int64)
    if len(counts) == len(labels):  # the loop below would deal each class's rows out in turn
        for label in range(counts.shape[1]):
            members = order[counts[order, label] > 0]
            fold_of[members] = np.resize(sizes.argsort(), len(members))
            sizes += np.bincount(fold_of[members], minlength=folds)
        return fold_of[groups]
    for group in order[shares[order].argmax(axis=1).argsort(kind="stable")]:
        fold = fold_of[group] = np.lexsort((sizes, filled @ shares[group]))[0]
        filled[fold] += shares[group]
        sizes[fold] += counts[group].sum()
    return fold_of[groups]


def make_splits(labels: Ints, groups: Ints, spec: Spec) -> pd.DataFrame:
    """The folds of the search and of the confirmation: `purpose`, `repeat`, `row`, `fold`."""
    if (count := groups.max() + 1) < spec.folds:
        raise StudyError(f"{spec.folds} folds need as many {'groups' if spec.group else 'rows'}, but there are {count}")
    parts = []
    for stream in (Stream.SEARCH, Stream.CONFIRM):
        for repeat in range(spec.repeats):
            fold_of = assign_folds(labels, groups, spec.folds, generator(spec.seed, Stream.SPLIT, stream, repeat))
            if any(len(np.unique(labels[fold_of != fold])) < 2 for fold in range(spec.folds)):
                raise StudyError(
                    "a split would train on a single class: at least two classes need two or more "
                    f"{'groups' if spec.group else 'rows'} each"
                )
            columns = {
                "purpose": stream.name.lower(),
                "repeat": repeat,
                "row": np.arange(len(labels)),
                "fold": fold_of,
            }
            parts.append(pd.DataFrame(columns))
    return pd.concat(parts, ignore_index=True)


def shuffle_labels(labels: Ints, groups: Ints, rng: np.random.Generator) -> Ints:
    """Labels unrelated to the rows, but as alike within a group as they were.

    Each group takes the labels of a random other one, in random order and stretched or thinned to its own size.
    """
    sizes = np.bincount(groups)
    starts, donors = np.cumsum(sizes) - sizes, rng.permutation(len(sizes))
    source, target = (np.lexsort((rng.random(len(labels)), groups)) for _ in range(2))
    group = groups[target]
    donor, place = donors[group], np.arange(len(labels)) - starts[group]
    shuffled = np.empty_like(labels)
    shuffled[target] = labels[source[starts[donor] + place * sizes[donor] // sizes[group]]]
    return shuffled
