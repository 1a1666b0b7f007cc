"""The heat maps of a few trials on fresh splits, with their two checks."""

from study.config.spec import Spec
from study.data.dataset import Dataset
from study.fitting import maps
from study.fitting.jobs import FitPlan, Job, plan_folds
from study.fitting.output import BatchOutput
from study.fitting.split import trained_models
from study.fitting.stages.base import Costs, Shortlist, Stage
from study.seeds import Stream
from study.storage.folder import StudyFolder
from study.storage.keys import Batch
from trainables.core.family import Family
from trainables.core.protocols import Checkpointer


class Maps(Stage):
    """Draws the maps of held-out images for their predicted classes, and tells whether those can be trusted.

    It takes the confirmation's first folds, since the search's may have chosen a trial for its maps. Where fits are
    long, it takes only one of them.
    """

    name = "maps"
    needs_pictures = True
    since_format = 2
    adds = "heat maps and their checks"

    def batches(self, spec: Spec, shortlist: Shortlist) -> list[Batch]:
        return [self.batch(spec, trial) for trial in shortlist.mapped]

    def plan(self, folder: StudyFolder, batch: Batch) -> list[FitPlan]:
        fits = plan_folds(folder.spec, Stream.CONFIRM, 0, folder.folds("confirm")[0], seeds=[0])
        return fits[:1] if folder.manifest.kind.long_fits else fits

    def run(self, data: Dataset, job: Job, checkpointer: Checkpointer | None) -> BatchOutput:
        output = BatchOutput(data)
        for split, model in trained_models(data, job, checkpointer):
            rows = maps.checked_rows(data, split.plan)
            if not len(rows):
                continue
            shown = data.for_maps(rows, job.device)
            predicted = maps.predicted_classes(model, split.preprocessor, shown)
            heat = maps.margin_maps(model, split.preprocessor, shown, predicted)
            hottest_drops, other_drops = maps.drops_when_hidden(data, job, split, model, shown, predicted, heat)
            output.add(
                self.name,
                split.plan.key,
                row=rows,
                predicted=[data.classes[label] for label in predicted],
                halves=maps.agreement_of_halves(data, job, split.plan, rows),
                hottest_drop=hottest_drops,
                other_drop=other_drops,
                **maps.as_columns(heat),
            )
        return output

    def tables(self, family: Family, data: Dataset) -> set[str]:
        return {self.name}

    def n_parts(self, spec: Spec) -> int:
        return 1

    def seconds(self, spec: Spec, costs: Costs) -> float:
        return 2 * costs.fit  # the two halves take as long as the whole
