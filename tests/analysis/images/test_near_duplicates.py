"""Near-duplicates among embeddings."""

import numpy as np
import pytest

from analysis.images import near_duplicates as module
from analysis.images.near_duplicates import joined_groups, near_duplicates

LABELS = np.arange(60) % 2


@pytest.fixture
def embeddings():
    """Two classes far apart. Within one, two rows usually lie √(2 × 100) apart."""
    return np.random.default_rng(0).normal(size=(60, 100)) + 20 * LABELS[:, None]


def test_images_of_one_class_are_no_duplicates_however_far_the_classes_lie_apart(embeddings):
    assert near_duplicates(embeddings, LABELS).empty


@pytest.mark.parametrize("block_cells", [100, 10_000])
def test_planted_copies_are_found_with_their_distance(embeddings, monkeypatch, block_cells):
    monkeypatch.setattr(module, "BLOCK_CELLS", block_cells)
    embeddings[40] = embeddings[2]
    embeddings[59] = embeddings[7] + 0.2 * np.sqrt(2)
    pairs = near_duplicates(embeddings, LABELS)
    assert pairs[["row", "other_row"]].to_numpy().tolist() == [[40, 2], [59, 7]]
    assert pairs["distance"].tolist() == pytest.approx([0, 0.2], abs=0.01)


def test_a_chain_of_copies_is_one_group(embeddings):
    embeddings[[10, 20]] = embeddings[0]
    groups = joined_groups(np.arange(60), near_duplicates(embeddings, LABELS))
    assert groups[0] == groups[10] == groups[20]
    assert len(np.unique(groups)) == 58
