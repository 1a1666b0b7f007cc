"""The rule of format 1, on a table of trials."""

import numpy as np
import pytest

from analysis.performance.selection import select
from study.storage.format_1_recommendation import Format1Grounds, as_in_format_1
from tests.analysis.performance.test_selection import OBJECTIVES, trials

CIP = {"cip_stability": [0.99, 0.7, 0.8, 0.98, 0.8], "rank_share": [0.1, 0.1, 0.1, 0.9, 0.1]}


@pytest.mark.parametrize(
    ("changes", "trial", "grounds"),
    [
        # 0 is not close, 3 is near the identity, and 2 has more prototypes.
        ({}, 4, Format1Grounds.STABLEST_CIP),
        ({"rank_share": 0.8}, 2, Format1Grounds.NO_INFORMATIVE_CIP),
        ({"cip_stability": np.nan}, 2, Format1Grounds.NO_CIP),
        ({"cip_stability": np.nan, "diversity": np.nan}, 1, Format1Grounds.NO_PROTOTYPES),
    ],
)
def test_the_stablest_informative_cip_is_recommended_or_else_the_most_diverse_trial(changes, trial, grounds):
    table = trials(prototypes_per_class=[1, 1, 3, 1, 2], **(CIP | changes))
    chosen = as_in_format_1(select(table, OBJECTIVES, None, 100), table, "accuracy")
    assert (chosen.recommended, chosen.grounds) == (trial, grounds)
