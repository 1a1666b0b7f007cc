"""The claims of whole studies, with their search, as `study.load` gives them.

A study is slow beside one claim's fits, so there is only one for every 25 tables of the other claims. That is too few
to measure a rate of 5%, so these lines have no targets. They would show a claim that the search breaks.
"""

import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

import study
from analysis.fairness.gaps import DETECTED
from benchmarks.error_rates.designs import DESIGNS, TARGET, Design, people_of
from benchmarks.error_rates.lines import Line
from study.prepare import prepared
from study.search.orders import carry_out
from study.search.scheduler import Scheduler

TABLES_A_STUDY = 25
POPULATION = 5000
FIELDS = {
    "sensitive": "site",
    "trials": 10,
    "repeats": 1,
    "shuffles": 0,
    "yardsticks": False,
    "explain_trials": 2,
    "explain": {"background": 10, "exact_features": 0, "pairs": 2},
}
TRUTHS = {
    "some noise feature matters": "none does",
    "all real features matter": "they do",
    "equal features are ordered": "no order",
    "a text column is in the top three by CIP": "it is noise",
    "a fairness gap is detected": "random groups",
    "the corrected score's interval covers": "the final model on new people",
}
STUDIED = [design for design in DESIGNS if design.name in ("text columns", "grouped rows")]


def run_whole_study(design: Design, seed: int, out: Path) -> "study.Results":
    """Run it in this process, with a sensitive column that means nothing."""
    table = design.draw(seed)
    people = people_of(table)
    site_of_person = np.random.default_rng([seed, 1]).choice(["north", "south"], design.n_people)
    table["site"] = site_of_person[people]
    with prepared({**FIELDS, **design.fields, "data": table, "seed": seed, "out": out}) as folder:
        scheduler = Scheduler(folder, lambda done, total: None)
        while job := scheduler.take():
            scheduler.deliver(job, carry_out(folder, job))
    return study.load(out)


def judge(design: Design, seed: int, results: "study.Results") -> dict[str, bool]:
    """Whether the study makes each claim of `TRUTHS`."""
    summary = results.summary
    matter = set(summary["verdicts"]["always"])
    ordered = results.orderings.query("ordered and profile == 'pfi'")
    are_equal = ordered["feature"].isin(design.real) == ordered["other"].isin(design.real)
    top_by_cip = summary["stability"]["cip"]["top_features"][:3]

    population = design.draw(seed + 10**6, POPULATION)
    predicted = results.model().predict(population.drop(columns=TARGET))
    true_score = np.mean(np.asarray(predicted) == population[TARGET])
    claims = [
        bool(matter & set(design.noise)),
        matter >= set(design.real),
        bool(are_equal.any()),
        any(name.startswith("text") for name in top_by_cip),
        bool((results.gaps["verdict"] == DETECTED).any()),
        bool(summary["corrected"]["score_low"] <= true_score <= summary["corrected"]["score_high"]),
    ]
    return dict(zip(TRUTHS, claims, strict=True))


def lines(seeds: Sequence[int]) -> Iterator[Line]:
    for design in STUDIED:
        by_study = []
        for seed in seeds[::TABLES_A_STUDY]:
            with tempfile.TemporaryDirectory() as out:
                by_study.append(judge(design, seed, run_whole_study(design, seed, Path(out))))
        for claim, truth in TRUTHS.items():
            if design.text_levels or "text column" not in claim:
                yield Line(claim, f"whole study, {design.name}", truth, [claims[claim] for claims in by_study])
