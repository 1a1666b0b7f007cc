"""Small tables that the tests of the readers share."""

import re
import shlex

import numpy as np
import pandas as pd

from study.config.parsing import merged, read_setting
from tests.helpers.studies import patients

PLAIN = "dose µg,level,site,y\n1.5,1200,Köln,a\n2.25,30,Bonn,b\n-3,,Köln,a\n0.125,45,Bonn,b\n"
GERMAN = PLAIN.replace(",", ";").replace(".", ",")
PLAIN_FEATURES = pd.DataFrame(
    {"dose µg": [1.5, 2.25, -3, 0.125], "level": [1200, 30, np.nan, 45], "site": ["Köln", "Bonn", "Köln", "Bonn"]}
)


def assert_is_plain_table(data):
    """The dataset has the features and labels of `PLAIN`, in whatever form that was written."""
    pd.testing.assert_frame_equal(data.features, PLAIN_FEATURES)
    assert data.labels.tolist() == [0, 1, 0, 1]


def ward():
    """The 90 rows of `patients`, with their class in the column `y`."""
    return patients().rename(columns={"diagnosis": "y"})


def ward_with(cells):
    """`ward` with a further column, `seen`, that repeats those cells."""
    return ward().assign(seen=np.resize(cells, 90))


def following(message, fields=None, choice=0):
    """The spec's fields after pasting one of the message's --set flags into a shell, by default its first."""
    flags = re.findall(r"--set ((?:'[^']*'|\S)+)", message)
    [setting] = shlex.split(flags[choice])
    return merged(fields or {}, read_setting(setting))
