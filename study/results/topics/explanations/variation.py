"""Where the variation of a profile comes from: the split, the seed, the settings, or sampling its explanation."""

from dataclasses import asdict
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from analysis.explanations.profiles import Profiles
from analysis.explanations.variance_sources import SOURCES, shares, variances
from study.results.snapshot import cached_across_epsilon
from study.results.topics.base import Topic
from study.storage.trial_records import read_profiles

COLUMNS = ["profile", *SOURCES, "variance", "trials"]


class ExplainedTwice(NamedTuple):
    """The profiles of the same fits, from two sets of random numbers."""

    first: Profiles
    second: Profiles


class Variation(Topic):
    """Compares the confirmation with its reseeded fits, and the close-to-optimum trials with each other."""

    @cached_across_epsilon
    def reseeded(self) -> dict[str, ExplainedTwice]:
        """By kind of profile. One that takes no random numbers, such as CIP, is the same both times."""
        batch = self._study.batch_of("reseed")
        if batch is None:
            return {}
        resampled = read_profiles(self._study.folder, batch, "resampled")
        first_time = self._study.profiles(batch)
        return {kind: ExplainedTwice(first, resampled.get(kind, first)) for kind, first in first_time.items()}

    @cached_property
    def table(self) -> pd.DataFrame:
        """One row a kind of profile, with each source's share of its variance."""
        study = self._study
        spec = study.folder.spec
        rows = []
        for kind, confirmed in study.profiles(study.batch_of("confirm")).items():
            if kind not in self.reseeded:
                continue
            # The fits are compared in pairs, and a diverged one leaves its partner without a match.
            if len(confirmed.keys) == spec.fits and len(self.reseeded[kind].first.keys) == spec.folds:
                rows.append(self._row(kind, confirmed))
        return pd.DataFrame(rows, columns=COLUMNS)

    def summary(self) -> dict[str, Any]:
        return {"variation": self.table.set_index("profile").to_dict("index")}

    def _row(self, kind: str, confirmed: Profiles) -> list[Any]:
        first_seed = confirmed.values[:: self._study.folder.spec.seeds]
        by_trial = np.array([profiles.values for profiles in self._study.solutions(kind).values()])
        found = variances(
            by_split=shares(first_seed),
            reseeded=shares(self.reseeded[kind].first.values),
            resampled=shares(self.reseeded[kind].second.values),
            by_trial=shares(by_trial),
        )
        by_source = pd.Series(asdict(found))
        total = by_source.sum()
        return [kind, *(by_source / (total or np.nan)), total, len(by_trial)]
