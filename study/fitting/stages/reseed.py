"""The confirmation's first folds again, from another training seed and from other samples."""

from dataclasses import replace

from study.config.spec import Spec
from study.data.dataset import Dataset
from study.fitting.explain import Explainer
from study.fitting.jobs import FitPlan, plan_folds
from study.fitting.stages.base import Costs, Shortlist
from study.fitting.stages.training import TrainingStage
from study.seeds import Stream, seed_of
from study.storage.folder import StudyFolder
from study.storage.keys import Batch
from trainables.core.family import Family


class Reseed(TrainingStage):
    """Tells how much of a profile's variation comes from the seed, and how much from sampling its explanation."""

    name = "reseed"
    explains = True
    needs_features = True

    def batches(self, spec: Spec, shortlist: Shortlist) -> list[Batch]:
        return [self.batch(spec, shortlist.recommended)] if spec.verdict_trials else []

    def plan(self, folder: StudyFolder, batch: Batch) -> list[FitPlan]:
        spec = folder.spec
        fold_of = folder.folds("confirm")[0]
        confirmed = plan_folds(spec, Stream.CONFIRM, 0, fold_of, seeds=[0])
        reseeded = plan_folds(spec, Stream.CONFIRM, 0, fold_of, seeds=[spec.seeds])
        # Explained from the same random numbers as the confirmation's, so that only the training's seed differs.
        return [replace(fit, sampling=partner.seed) for fit, partner in zip(reseeded, confirmed, strict=True)]

    def tables(self, family: Family, data: Dataset) -> set[str]:
        return super().tables(family, data) | {"resampled"}

    def n_parts(self, spec: Spec) -> int:
        return spec.folds

    def seconds(self, spec: Spec, costs: Costs) -> float:
        return costs.fit + 2 * (costs.shapley + costs.pfi)

    def explain(self, explainer: Explainer) -> None:
        super().explain(explainer)
        super().explain(replace(explainer, seed=seed_of(explainer.seed, Stream.RESAMPLE), table="resampled"))
