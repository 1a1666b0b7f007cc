"""The most diverse close trial against the recommended one."""

from dataclasses import asdict, dataclass
from functools import cached_property
from typing import Any

from analysis.performance.diversity_cost import MIN_GAIN, CostVerdict, paired_cost
from study.results.topics.base import Topic
from study.results.topics.scores import Scores
from study.storage.trial_scores import scored_rows, share_correct


@dataclass(frozen=True)
class Tradeoff:
    """A more diverse `trial`, and its `cost`: how far it scores under the recommended one, with the 95% interval."""

    trial: int
    diversity: float
    diversity_of_recommended: float
    cost: float
    low: float
    high: float
    verdict: CostVerdict


class DiversityCost(Topic):
    """Both trials predicted the same people on the same splits, so their difference is paired."""

    @cached_property
    def tradeoff(self) -> Tradeoff | None:
        """None unless the model is shown to beat chance, and a close trial is clearly more diverse."""
        study = self._study
        chosen = study.selection
        if chosen is None or chosen.most_diverse is None or study.topic(Scores).why_no_claims:
            return None
        diversity = study.rows[chosen.most_diverse]["diversity"]
        of_recommended = study.rows[chosen.recommended]["diversity"]
        is_clearly_more = diversity - of_recommended >= MIN_GAIN  # False for a model without prototypes
        if not is_clearly_more:
            return None

        data = study.folder.data
        correct = share_correct(data, study.records[chosen.recommended].predicted)
        correct_if_diverse = share_correct(data, study.records[chosen.most_diverse].predicted)
        found = paired_cost(scored_rows(data, study.accuracy), correct, correct_if_diverse)
        return Tradeoff(chosen.most_diverse, diversity, of_recommended, **asdict(found), verdict=found.verdict)

    def summary(self) -> dict[str, Any]:
        return {"diversity_cost": None if self.tradeoff is None else asdict(self.tradeoff)}
