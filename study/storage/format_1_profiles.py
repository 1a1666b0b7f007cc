"""CIP and relevance of a batch of format 1, which stored them with text columns overrated.

The batch also stored each fit's matrix and coding, so they are computed anew when they are read.
"""

import pandas as pd

from analysis.explanations.profiles import CCM_KINDS
from study.storage.folder import StudyFolder
from study.storage.keys import KEY, Batch

# In the row of such a trial. Its study recommended a trial by this figure, and confirmed only that one.
STORED_CIP_STABILITY = "stored_cip_stability"


def overrates_text(folder: StudyFolder, batch: Batch) -> bool:
    """Whether the batch is of format 1, and of a table with a text column."""
    return folder.is_of_format_1(batch) and not folder.data.features.select_dtypes("str").empty


def on_one_scale(folder: StudyFolder, batch: Batch, stored: pd.DataFrame) -> pd.DataFrame:
    """The batch's `stored` table of profiles, with the values that its fits would get today."""
    if not overrates_text(folder, batch) or not stored["profile"].isin(CCM_KINDS).any():
        return stored
    positions_of = stored.groupby([*KEY, "profile"]).indices
    values = stored["value"].to_numpy(float, copy=True)
    for key, fit in folder.stored_fits(batch, only=["omega"]).items():
        for kind, profile in fit.preprocessor.by_feature(fit.arrays["omega"]).profiles().items():
            values[positions_of[*key, kind]] = profile
    return stored.assign(value=values)
