"""Where families agree, on losses whose truth is known."""

import numpy as np
import pytest

from analysis.explanations.family_agreement import Across, compare_families
from analysis.explanations.reliance import Reliance

N_PEOPLE = 400


def family(mean, spread):
    """It loses exactly that much without the one feature, on average."""
    noise = np.random.default_rng([round(100 * mean), round(100 * spread)]).normal(size=N_PEOPLE)
    lost = mean + spread * (noise - noise.mean())
    return Reliance(np.ones(N_PEOPLE), lost + 1, lost[None], np.empty((0, N_PEOPLE)))


@pytest.mark.parametrize(
    ("losses", "expected"),
    [
        ([(1, 1), (0.5, 1), (0.3, 0.5)], Across.ALL),
        ([(1, 1), (0, 0.2), (0, 0.1)], Across.ONE),
        ([(1, 1), (0.9, 1), (0, 0.1)], Across.SOME),
        ([(0, 1), (0, 0.5), (0, 0.1)], Across.NONE),
    ],
)
def test_the_conclusion_follows_the_families_that_rely_on_it(losses, expected):
    assert compare_families([family(*loss) for loss in losses]).across == [expected]


def test_a_family_that_is_only_too_noisy_to_show_a_feature_is_not_said_to_do_without_it():
    agreement = compare_families([family(1, 1), family(0, 0.1), family(0.2, 10)])
    assert [table["p_holm"][0] <= 0.05 for table in agreement.by_family] == [True, False, False]
    assert agreement.across == [Across.SOME]
