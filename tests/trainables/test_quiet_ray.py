"""`tune/test_examples.py` watches the network of a real private Ray."""

import os
import sys
from types import SimpleNamespace

import pytest

from trainables import private_ray, quiet_ray


def test_a_ray_that_was_imported_before_is_refused(monkeypatch):
    monkeypatch.setitem(sys.modules, "ray", SimpleNamespace())
    with pytest.raises(RuntimeError, match="already imported"), private_ray():
        pass


def test_ray_starts_in_another_home_and_ends_with_a_block_that_raises(monkeypatch):
    calls = []
    stand_in = SimpleNamespace(
        is_initialized=lambda: False,
        init=lambda **_: calls.append(os.environ["HOME"]),
        shutdown=lambda: calls.append("shutdown"),
    )
    monkeypatch.setitem(sys.modules, "ray", stand_in)
    monkeypatch.setattr(quiet_ray, "_imported_quietly", True)
    before = dict(os.environ)

    with pytest.raises(KeyError), private_ray():
        assert os.environ["HOME"] == before["HOME"]
        raise KeyError

    rays_home, last_call = calls
    assert rays_home != before["HOME"]
    assert last_call == "shutdown"
    assert dict(os.environ) == before
