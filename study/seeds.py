"""Every random number of a study comes from its seed, the stream it is for, and a position in that stream."""

from enum import IntEnum

import numpy as np

from analysis.arrays import Ints


class Stream(IntEnum):
    """The numbers are part of the folder format: changing one would change resumed studies."""

    SEARCH = 1
    CONFIRM = 2
    SHUFFLE = 3
    REFIT = 4
    PROPOSAL = 5
    SPLIT = 6
    DIVERSITY = 7
    SHAPLEY = 8
    PFI = 9
    FAIRNESS = 10
    SAMPLE = 11
    WATCH = 12
    BOOTSTRAP = 13
    RESAMPLE = 14
    HALVES = 20
    HALVES_SPLIT = 21
    BUNDLE = 25
    CONDITIONAL = 26
    TEST_ROWS = 40
    LEARNING_CURVE = 41
    INSTABILITY = 42
    COVARIATES = 43
    SITES = 44
    MAPS = 50
    MAP_HALVES = 51
    HIDING = 52
    SPREAD = 60


def seed_of(seed: int, stream: Stream, *position: int) -> int:
    """The seed of one place in a stream. It is independent of every other place's."""
    sequence = np.random.SeedSequence(seed, spawn_key=(stream, *position))
    return int(sequence.generate_state(1)[0])


def generator(seed: int, stream: Stream, *position: int) -> np.random.Generator:
    """The random numbers of one place in a stream."""
    return np.random.default_rng(seed_of(seed, stream, *position))


def sample(count: int, limit: int, rng: np.random.Generator) -> Ints:
    """At most `limit` of `count` positions, in order."""
    return np.sort(rng.permutation(count)[:limit])
