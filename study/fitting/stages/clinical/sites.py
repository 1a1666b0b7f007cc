"""The recommended trial at each site, trained on the other sites."""

import numpy as np

from study.config.spec import Spec
from study.data.dataset import Dataset
from study.fitting.jobs import FitPlan
from study.fitting.stages.base import Costs, Shortlist
from study.fitting.stages.clinical.base import ScoringStage
from study.seeds import Stream, seed_of
from study.storage.folder import StudyFolder
from study.storage.keys import Batch, FitKey
from trainables.core.family import Family

MAX_FITS = 20  # with more sites, each fit leaves several out
USUAL_FITS = 5


class Sites(ScoringStage):
    """Leaves one site out at a time. Someone who was also seen elsewhere is left out with it."""

    name = "sites"

    def batches(self, spec: Spec, shortlist: Shortlist) -> list[Batch]:
        return [self.batch(spec, shortlist.recommended)] if spec.site else []

    def plan(self, folder: StudyFolder, batch: Batch) -> list[FitPlan]:
        return _plan_sites(folder.data, folder.spec.seed)

    def tables(self, family: Family, data: Dataset) -> set[str]:
        return super().tables(family, data) if _plan_sites(data, seed=0) else set()

    def n_parts(self, spec: Spec) -> int:
        return 1

    def seconds(self, spec: Spec, costs: Costs) -> float:
        return costs.fit * USUAL_FITS


def _plan_sites(data: Dataset, seed: int) -> list[FitPlan]:
    """A site gets no fit if the others have only one class between them."""
    if data.sites is None:
        return []
    fold_of = data.sites.codes % MAX_FITS
    fits = []
    for fold in np.unique(fold_of).tolist():
        held_out = np.flatnonzero(fold_of == fold)
        training = np.flatnonzero(~np.isin(data.groups, data.groups[held_out]))
        if len(np.unique(data.labels[training])) > 1:
            fits.append(FitPlan(FitKey(0, fold, 0), seed_of(seed, Stream.SITES, fold), training, held_out))
    return fits
