"""The recommended trial on shuffled labels, where there is nothing to find."""

from analysis.arrays import Ints
from study.config.spec import Spec
from study.data.splits import assign_folds, shuffle_labels
from study.fitting.jobs import FitPlan, plan_folds
from study.fitting.stages.base import Shortlist
from study.fitting.stages.training import TrainingStage
from study.seeds import Stream, generator
from study.storage.folder import StudyFolder
from study.storage.keys import Batch


class Shuffle(TrainingStage):
    """Gives the chance level of the scores and of each stability."""

    name = "shuffle"
    explains = True

    def batches(self, spec: Spec, shortlist: Shortlist) -> list[Batch]:
        return [self.batch(spec, shortlist.recommended, number) for number in range(spec.shuffles)]

    def plan(self, folder: StudyFolder, batch: Batch) -> list[FitPlan]:
        assert batch.shuffle is not None
        _, fold_of = _shuffled(folder, batch.shuffle)
        return plan_folds(folder.spec, Stream.SHUFFLE, batch.shuffle, fold_of, seeds=[0])

    def labels(self, folder: StudyFolder, batch: Batch) -> Ints:
        assert batch.shuffle is not None
        labels, _ = _shuffled(folder, batch.shuffle)
        return labels

    def n_parts(self, spec: Spec) -> int:
        return spec.folds


def _shuffled(folder: StudyFolder, number: int) -> tuple[Ints, Ints]:
    """The labels of that shuffle, and folds that are stratified by them."""
    data = folder.data
    rng = generator(folder.spec.seed, Stream.SHUFFLE, number)
    labels = shuffle_labels(data.study_labels, data.groups, rng)
    return labels, assign_folds(labels, data.groups, folder.spec.folds, rng)
