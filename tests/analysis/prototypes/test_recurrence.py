import numpy as np
import pytest

from analysis.prototypes.recurrence import overlaps


def test_prototypes_match_by_their_rows_and_only_within_a_class():
    found = overlaps(
        assigned=np.array([0, 0, 0, 1, 1, 1, 2, 2]),
        owners=np.array([0, 0, 1, 1]),
        other_assigned=np.array([2, 2, 1, 1, 1, 1, 0, 0]),
        other_owners=np.array([0, 0, 0]),
    )
    assert found == pytest.approx([2 / 3, 3 / 4, 0, 0])
