import pytest

from study.search import sampler


@pytest.fixture
def told(monkeypatch):
    """The gains that the sampler is given, by trial."""
    told = {}
    propose = sampler.propose

    def listening(spec, spaces, earlier, gains, shape):
        told.update(gains)
        return propose(spec, spaces, earlier, gains, shape)

    monkeypatch.setattr(sampler, "propose", listening)
    return told
