"""Print the table of error rates.

    python -m benchmarks.error_rates [--tables N] [CLAIM ...]

Each claim is a module here whose `lines(seeds)` yields its lines, with one table for each seed.
"""

import argparse
from importlib import import_module

from benchmarks.error_rates.lines import HEADER

CLAIMS = (
    "features.reproducibility",
    "features.orderings",
    "features.text_columns",
    "features.verdicts",
    "features.effects",
    "scores",
    "stopping",
    "yardsticks",
    "clinical",
    "further.panels",
    "further.confounders",
    "further.sample_size",
    "probability_scores",
    "diversity_cost",
    "families",
    "comparisons",
    "features.rival_rankings",
    "fairness",
    "prototypes",
    "features.paper_claims",
    "studies",
)
# The methods were chosen on seeds below this one, so these tables had no part in that.
FIRST_SEED = 100_000


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("claims", nargs="*", default=CLAIMS, metavar="CLAIM", help=", ".join(CLAIMS))
    parser.add_argument("--tables", type=int, default=200, help="for each line")
    parser.add_argument("--first-seed", type=int, default=FIRST_SEED)
    flags = parser.parse_args()

    seeds = range(flags.first_seed, flags.first_seed + flags.tables)
    for claim in flags.claims:
        print(f"\n{HEADER}", flush=True)
        for line in import_module(f"benchmarks.error_rates.{claim}").lines(seeds):
            print(line.as_markdown(), flush=True)


if __name__ == "__main__":
    main()
