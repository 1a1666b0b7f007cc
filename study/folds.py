"""One repeat of a stored trial, fold by fold."""

import pandas as pd

from analysis import figures
from analysis.profiles import KINDS, ccm
from study.batches import Batch, recipe
from study.store import Folder


def fold_panels(
    folder: Folder, profiles: pd.DataFrame, purpose: str, trial: int, repeat: int, seed: int
) -> figures.FoldPanels:
    """The record of the stability figure. `profiles` is the study's table; `purpose` is search or confirm."""
    batch = Batch("confirm", trial, recipe(folder.spec)) if purpose == "confirm" else Batch("search", trial)
    wanted = (profiles[["purpose", "trial", "repeat", "seed"]] == [purpose, trial, repeat, seed]).all(axis=1)
    ccms, tables = {}, {}
    for key, fit in folder.stored_fits(batch, only=["omega"]).items():
        if (key.repeat, key.seed) == (repeat, seed):
            own = profiles[wanted & (profiles["fold"] == key.fold)].pivot(
                index="profile", columns="feature", values="value"
            )
            tables[key.fold] = own.reindex(
                index=[k for k in KINDS if k in own.index], columns=folder.manifest.roles.features
            )
            if "omega" in fit.arrays:
                ccms[key.fold] = ccm(fit.arrays["omega"], fit.coding.feature_of)
    return figures.fold_panels(ccms, tables)
