"""What all topics share."""

from enum import StrEnum
from typing import Any

from analysis.explanations.conditional import MIN_PEOPLE_PER_INPUT
from analysis.explanations.permutation import MIN_PEOPLE
from study.config.data_kinds import NO_FEATURES
from study.results.snapshot import Snapshot

ROUNDING = 1e-12  # a score this far beyond ε is still within it


class Topic:
    """The tables and figures of one subject, each computed when it is first asked for.

    They are shared by all who ask, so nobody may change them. `Results` hands out copies.
    """

    def __init__(self, study: Snapshot) -> None:
        self._study = study

    def summary(self) -> dict[str, Any]:
        """The topic's entries of `summary.json`. They are written if `summary.TOPICS` lists the topic."""
        return {}


class Reason(StrEnum):
    """Why a figure or a verdict is withheld, as the summary words it."""

    NO_TRIAL = "no trial is complete"
    NOT_CONFIRMED = "not confirmed yet"
    DIVERGED = "fits of the confirmation diverged"
    NO_CLASS_SCORES = "a folder of format 1 has no scores by class; run the study again to add them"
    NO_SIGNAL = "the model is not shown to beat chance"
    NO_FEATURES = NO_FEATURES
    NOT_TESTED = "the importance of features has not been tested"
    SMALL_FOLDS = f"no fold holds out {MIN_PEOPLE} rows or groups; use fewer folds"
    NO_EVIDENCE_BY_PERSON = "a folder of format 1 has no evidence by person; run the study again to add it"
    NO_CONDITIONING = f"it needs a table of several features, with {MIN_PEOPLE_PER_INPUT} people or more for each input"
    NO_STABILITY = "undefined: the profiles are constant"
    CONSTANT_PROFILES = "the profiles are constant"
    NO_GMLVQ = "no close-to-optimum GMLVQ trial has Shapley values"
    ONE_GMLVQ_TRIAL = "only one close-to-optimum GMLVQ trial has Shapley values"
    ONLY_FITS_DIFFER = "single fits differ, as they may by the luck of their rows, but no two trials do throughout"
    NO_RESAMPLING = "the noise of sampling has not been measured"
    FEW_SOLUTIONS = "fewer than two close-to-optimum solutions have Shapley values"
