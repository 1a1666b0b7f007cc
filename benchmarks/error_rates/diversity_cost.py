"""How often a study is wrong about what its most diverse close trial costs in score.

The truth is the difference between the two refitted models on a large fresh sample. In these designs one prototype a
class is all that is needed, so more of them do cost something.
"""

from collections.abc import Iterator, Sequence

from analysis.performance.diversity_cost import MIN_GAIN, SMALL_COST, Cost, CostVerdict, paired_cost
from benchmarks.error_rates.designs import DESIGNS, Design, leading
from benchmarks.error_rates.lines import Line
from benchmarks.error_rates.searches import SearchAlone, Setting
from trainables.core.fit import Params

TRIALS: tuple[Params, ...] = (
    {"prototypes_per_class": 1},
    {"prototypes_per_class": 4, "volume_scale": 0.01},
    {"prototypes_per_class": 5, "volume_scale": 1.0},
)
CLEAR_CLASSES = Design("clear classes", 200, leading(2, 2, 2))
UNEQUAL = next(design for design in DESIGNS if design.name == "unequal classes")
SETTINGS = {
    **{design.name: Setting(design, trials=TRIALS) for design in DESIGNS},
    "unequal classes, balanced accuracy": Setting(UNEQUAL, trials=TRIALS, scores=("balanced_accuracy",)),
    "clear classes, 5 folds, 3 repeats": Setting(CLEAR_CLASSES, folds=5, repeats=3, trials=TRIALS[::2]),
}


def lines(seeds: Sequence[int]) -> Iterator[Line]:
    for name, setting in SETTINGS.items():
        yield from cost_lines(name, setting, seeds)


def cost_lines(name: str, setting: Setting, seeds: Sequence[int]) -> Iterator[Line]:
    """A table on which the study says nothing makes no error, and is left out of the interval's line."""
    is_covered = []
    is_wrong = []
    is_called_free = []
    true_costs = []
    for seed in seeds:
        search = SearchAlone(setting, seed)
        found = _printed_cost(setting, search)
        if found is None:
            is_wrong.append(False)
            is_called_free.append(False)
            continue
        assert search.selection.most_diverse is not None
        true_cost = search.true_score(search.selection.recommended) - search.true_score(search.selection.most_diverse)
        true_costs.append(true_cost)
        is_covered.append(found.low <= true_cost <= found.high)
        is_called_free.append(found.verdict is CostVerdict.NEARLY_FREE)
        is_wrongly_costly = found.verdict is CostVerdict.COSTS and true_cost <= 0
        is_wrong.append(is_wrongly_costly or (is_called_free[-1] and true_cost > SMALL_COST))

    truth = f"a mean cost of {sum(true_costs) / len(true_costs):.3f}"
    yield Line("the cost's interval covers", name, truth, is_covered, low=0.92)
    yield Line('"nearly free" or "costs" is wrong', name, truth, is_wrong, high=0.05)
    yield Line('"nearly free" is said', name, truth, is_called_free)


def _printed_cost(setting: Setting, search: SearchAlone) -> Cost | None:
    recommended = search.selection.recommended
    diverse = search.selection.most_diverse
    diversity = search.figures["diversity"]
    if diverse is None or diversity[diverse] - diversity[recommended] < MIN_GAIN:
        return None
    rows = search.table.scored_by(setting.score)
    return paired_cost(rows, search.trials[recommended].correct, search.trials[diverse].correct)
