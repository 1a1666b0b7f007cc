"""When a checkpoint is taken, and that a fit which goes on from one is the same fit."""

from dataclasses import replace

import numpy as np
import pytest

from study.execution.checkpoints import CheckpointFolder, JobCheckpointer
from tests.helpers.problems import fit, pictures


def test_a_state_is_not_even_built_before_its_time(tmp_path):
    checkpointer = JobCheckpointer(CheckpointFolder(tmp_path / "kept", tmp_path / "staging"), "job")
    checkpointer.save_if_due(lambda: pytest.fail("the state was built"))
    assert checkpointer.load() is None


def test_a_checkpoint_that_cannot_be_written_fails_no_fit_and_leaves_no_file(tmp_path):
    store = CheckpointFolder(tmp_path / "kept", tmp_path / "staging")
    (store.path / "job").mkdir(parents=True)  # a file cannot replace a folder
    store.save("job", b"state")
    assert list(store.staging.iterdir()) == []


class RecordingCheckpointer:
    """Starts from a given state, and keeps every state that it is offered."""

    def __init__(self, state=None):
        self.state = state
        self.offered = []

    def load(self):
        return self.state

    def save_if_due(self, state):
        self.offered.append(state())


@pytest.mark.slow
def test_a_network_resumed_from_a_checkpoint_equals_an_uninterrupted_one():
    params = {"prototypes_per_class": 3, "epochs": 8, "batch_size": 4, "latent_size": 8}
    params |= {"shift": 1, "latent": "sample", "prune": "during"}
    problem = replace(pictures(), on_epoch=lambda model: {"kept": float(model.kept.sum())})
    from_the_start = RecordingCheckpointer()
    whole = fit(replace(problem, checkpointer=from_the_start), "panvae", **params)

    from_late = RecordingCheckpointer(from_the_start.offered[-2])
    resumed = fit(replace(problem, checkpointer=from_late), "panvae", **params)

    assert len(from_late.offered) == 1
    assert resumed.history == whole.history
    for name, array in whole.model.arrays().items():
        np.testing.assert_array_equal(resumed.model.arrays()[name], array)
