"""The replay of stopping tells what a study does, and counts a loss as the manual defines it."""

import numpy as np
import pytest

from benchmarks.stopping import full_searches
from benchmarks.stopping.full_searches import FullSearch
from benchmarks.stopping.replay import in_full, loses_best, loses_front, with_stopping
from study.seeds import Stream, generator
from tests.helpers.studies import planted, run_here


@pytest.mark.slow
def test_a_replay_equals_a_study_while_their_proposals_are_the_same(tmp_path, monkeypatch):
    monkeypatch.setattr(full_searches, "TRIALS", 12)  # the sampler has not seen enough scores to use them
    space = {"max_steps": 20, "prototypes_per_class": 2}
    fields = {"data": planted(3, 1.0, 60), "target": "y", "folds": 3, "repeats": 2, "space": space}
    replay = with_stopping(full_searches.run_search(fields | {"out": tmp_path}))
    results = run_here(tmp_path, trials=12, stop_after=12, **fields)

    assert not replay.is_complete.all()
    assert replay.n_fits.tolist() == results.fits.groupby("trial").size().tolist()
    assert replay.selection.recommended == results.summary["recommended"]["trial"]
    corrected = replay.corrected(generator(0, Stream.BOOTSTRAP))
    assert corrected.score == pytest.approx(results.summary["corrected"]["accuracy"])


@pytest.mark.parametrize(
    ("kept", "best_is_lost", "front_is_lost"),
    [
        ([[0.895, 0.2], [0.795, 0.6]], False, False),
        ([[0.885, 0.2], [0.8, 0.6]], True, True),
        ([[0.9, 0.2], [0.8, 0.59]], False, True),
        ([[0.9, 0.2], [0.7, 0.6]], False, True),
    ],
)
def test_a_loss_is_one_of_over_a_standard_error_in_any_objective(kept, best_is_lost, front_is_lost):
    """Every split gives the same figures, so the score's error is a row of 100, and diversity has none."""
    figures = np.array([[0.9, 0.2, 2, 0.5], [0.8, 0.6, 2, 0.5]])[:, None].repeat(5, axis=1)
    rows = np.arange(100)
    full = in_full(FullSearch(figures, np.zeros((2, 1, 100)), np.ones(2), rows % 2, rows, rows[None] % 5))
    assert loses_best(full, np.array(kept)) == best_is_lost
    assert loses_front(full, np.array(kept)) == front_is_lost
