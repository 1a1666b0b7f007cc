"""The score of a search's winner, corrected for having been chosen (BBC-CV, Tsamardinos et al. 2018)."""

import numpy as np

from analysis.arrays import Floats, Ints

DRAWS, BLOCK = 1000, 100


def bootstrap_scores(correct: Floats, labels: Ints, people: Ints, balanced: bool, rng: np.random.Generator) -> Floats:
    """(draws, 2): accuracy and balanced accuracy, on the people left out, of the trial that is best on those drawn.

    `correct` (trials, rows) is each row's share of correct held-out predictions, so its repeats stay together.
    The choice goes by balanced accuracy if `balanced`. A draw that leaves no one out is dropped, and a class that
    it leaves none of has no recall: the balanced accuracy of such a draw takes the class's mean over the others.
    """
    count, members = people.max() + 1, [labels == label for label in np.unique(labels)]
    by_class = [np.ascontiguousarray(correct[:, own].T) for own in members]
    hits, sizes = [], []
    for _ in range(DRAWS // BLOCK):
        drawn = rng.multinomial(count, np.full(count, 1 / count), BLOCK)[:, people].astype(float)
        if balanced:
            score = sum(
                drawn[:, own] @ right / drawn[:, own].sum(axis=1, keepdims=True).clip(min=1)
                for own, right in zip(members, by_class, strict=True)
            )
        else:
            score = drawn @ correct.T
        left, winners = drawn == 0, correct[np.round(score, 9).argmax(axis=1)]
        hits.append(np.stack([(winners * left)[:, own].sum(axis=1) for own in members], axis=1))
        sizes.append(np.stack([left[:, own].sum(axis=1) for own in members], axis=1))
    right, size = np.vstack(hits), np.vstack(sizes)
    right, size = right[size.any(axis=1)][:, size.any(axis=0)], size[size.any(axis=1)][:, size.any(axis=0)]
    recalls = right / size.clip(min=1)
    recalls = np.where(size > 0, recalls, recalls.sum(axis=0) / (size > 0).sum(axis=0))
    return np.stack([right.sum(axis=1) / size.sum(axis=1), recalls.mean(axis=1)], axis=1)
