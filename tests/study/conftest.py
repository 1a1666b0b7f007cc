import pytest

from study.search.sampler import Sampler


@pytest.fixture
def told(monkeypatch):
    """The gains that the sampler is given, by trial."""
    told = {}
    propose = Sampler.propose

    def listening(sampler, gains):
        told.update(gains)
        return propose(sampler, gains)

    monkeypatch.setattr(Sampler, "propose", listening)
    return told
