"""The names of batches, which are part of the folder's format."""

import pytest

from study.config.spec import Spec
from study.storage.keys import Batch, explain_key

NAMED = {
    "search-0007": Batch("search", 7),
    "search-10000-fit12": Batch("search", 10_000, part=12),
    "confirm-0000-12345678": Batch("confirm", 0, "12345678"),
    "shuffle-0003-cf235361-0": Batch("shuffle", 3, "cf235361", shuffle=0),
    "shuffle-0003-cf235361-18-fit0": Batch("shuffle", 3, "cf235361", shuffle=18, part=0),
}


@pytest.mark.parametrize("name", NAMED)
def test_a_batch_and_its_name_give_each_other(name):
    assert NAMED[name].name == name
    assert Batch.parse(name) == NAMED[name]


@pytest.mark.parametrize("name", ["search-0007 copy", "search-0007.bak", "search", ".ipynb_checkpoints"])
def test_another_folder_is_no_batch(name):
    assert Batch.parse(name) is None


def test_the_explain_key_is_that_of_the_stored_folder():
    assert explain_key(Spec.parse({"explain": {"background": 10, "pfi_repeats": 3}})) == "cf235361"


def test_a_default_that_is_spelled_out_leaves_the_explain_key():
    assert explain_key(Spec.parse({"explain": {"rows": 200}})) == explain_key(Spec())
