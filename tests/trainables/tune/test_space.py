import pytest

from study.config.space import resolve, varying
from study.config.spec import Spec
from trainables.tune.space import NAMES, search_space


@pytest.mark.parametrize("name", NAMES)
def test_the_ranges_are_those_of_a_study(name):
    expected = {}
    for parameter, span in varying(resolve(Spec.parse({"model": name}))[name]).items():
        expected[parameter] = (span.least, span.high) if span.log else (span.low, span.high + 1)
    assert {parameter: (span.lower, span.upper) for parameter, span in search_space(name).items()} == expected


def test_an_unknown_name_is_refused_with_the_choices():
    with pytest.raises(ValueError, match="no trainable 'svm'; choose from gmlvq"):
        search_space("svm")
