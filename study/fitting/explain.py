"""Record a fit's Shapley values and permutation feature importance (PFI), on its held-out rows."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from analysis.arrays import Floats, Ints, Rows
from analysis.explanations.profiles import GAMES
from analysis.explanations.reliance import Reliance
from study.config.spec import Explain
from study.fitting.output import BatchOutput
from study.fitting.reliance import Questions, Scrambled, measure_reliance, scramble, single_features
from study.fitting.split import Split
from study.seeds import Stream, generator, sample
from trainables.core.protocols import FittedModel, Shapley


def shapley_values(
    model: FittedModel,
    feature_of: Ints,
    rows: Floats,
    labels: Ints,
    training: Rows,
    settings: Explain,
    rng: np.random.Generator,
) -> Shapley:
    """The Shapley values of `rows` against a sample of `training`, exact or sampled as the settings say."""
    background = training[sample(len(training), settings.background, rng)]
    n_features = feature_of.max() + 1
    pairs = None if n_features <= settings.exact_features else settings.pairs
    return model.shapley(rows, labels, background, feature_of, pairs, rng)


@dataclass(frozen=True)
class Explainer:
    """Explains one fit from the random numbers of `seed`. Its profiles go to the output's `table`."""

    output: BatchOutput
    split: Split
    model: FittedModel
    settings: Explain
    seed: int
    table: str = "profiles"

    def record_shapley(self, by_row: bool = False) -> None:
        """Record the profile of each game, and with `by_row` the signed values behind it."""
        split = self.split
        rng = generator(self.seed, Stream.SHAPLEY)
        drawn = sample(len(split.held_out), self.settings.rows, rng)
        shapley = shapley_values(
            self.model,
            split.preprocessor.feature_of,
            split.held_out[drawn],
            split.held_out_labels[drawn],
            split.training.rows,
            self.settings,
            rng,
        )
        for game in GAMES:
            values, errors = shapley.values_and_errors(game)
            profile = np.abs(values).mean(axis=0)
            profile_errors = np.linalg.norm(errors, axis=0) / len(errors)
            self.output.add_profile(split.plan.key, game, profile, profile_errors, self.table)
            if by_row:
                self._record_rows(game, split.plan.held_out[drawn], values, errors)

    def record_pfi(self) -> None:
        """Record the PFI profile."""
        features = single_features(self.output.data.features.shape[1])
        self._record_pfi_profile(scramble(self.split, self.model, self.settings, self.seed, features))

    def record_reliance(self, questions: Questions) -> Reliance:
        """Record the PFI profile and the fit's own test of each set. Return its part of the evidence for verdicts."""
        reliance, scrambled = measure_reliance(self.split, self.model, self.settings, self.seed, questions)
        self._record_pfi_profile(scrambled)

        names = self.output.feature_names
        of_cost = scrambled.of_loss("cost", len(questions.feature_sets))
        self.output.add(
            "importance",
            self.split.plan.key,
            features=[names[members].tolist() for members in questions.feature_sets],
            value=of_cost.by_repeat.mean(axis=1),
            p_value=of_cost.p_values(questions.people[self.split.plan.held_out[scrambled.drawn]]),
        )
        return reliance

    def _record_rows(self, game: str, positions: Ints, values: Floats, errors: Floats) -> None:
        names = self.output.feature_names
        self.output.add(
            "shapley",
            self.split.plan.key,
            profile=game,
            row=positions.repeat(len(names)),
            feature=np.tile(names, len(positions)),
            value=values.ravel(),
            error=errors.ravel(),
        )

    def _record_pfi_profile(self, scrambled: Scrambled) -> None:
        result = scrambled.of_loss(self.settings.pfi_score, self.output.data.features.shape[1])
        by_repeat = pd.DataFrame(result.by_repeat.T)
        means = by_repeat.mean().to_numpy()
        self.output.add_profile(self.split.plan.key, "pfi", means, by_repeat.sem().to_numpy(), self.table)
