"""Reading one fit of a search."""

import pytest

from study.reporting.panels.base import NotAvailable
from study.reporting.panels.stored_fits import NotStored, stored_fit, trial_with_prototypes
from study.storage.keys import FIRST_FIT, Batch, FitKey
from tests.study.reporting.views import view_of


def test_only_the_named_arrays_are_read(view):
    assert list(stored_fit(view, 0, FIRST_FIT, ["decoded"]).arrays) == ["decoded"]


def test_an_array_that_was_never_stored_is_not_available(view):
    with pytest.raises(NotStored, match="batches/search-0001"):
        stored_fit(view, 1, FIRST_FIT, ["decoded", "unheard of"])


@pytest.mark.slow
def test_a_fit_is_found_where_each_has_a_batch_of_its_own(pictured):
    view = view_of(pictured[0])
    key = FitKey(repeat=0, fold=1, seed=0)
    expected = view.folder.stored_fits(Batch("search", 0))[key].arrays["decoded"]
    assert (stored_fit(view, 0, key, ["decoded"]).arrays["decoded"] == expected).all()


@pytest.mark.slow
def test_a_black_box_is_no_trial_with_prototypes(baselines):
    with pytest.raises(NotAvailable):
        trial_with_prototypes(view_of(baselines), 1)
