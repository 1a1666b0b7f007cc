"""A `Fit` as a class trainable of Tune: one step of the fit is one step of the trial."""

import json
from collections.abc import Mapping
from numbers import Integral
from pathlib import Path
from typing import Any, ClassVar

import numpy as np
import ray
from numpy.typing import ArrayLike
from ray import tune

from trainables.core.family import Family
from trainables.core.fit import Params, TrainingData
from trainables.core.images import Pixels, shape_of
from trainables.registry import FAMILIES
from trainables.tune.holdout import Holdout

SEED_KEY = "random_state"
SEED_LIMIT = 2**31
STATE_FILE = "fit.safetensors"
NOTES_FILE = "trial.json"


class FamilyTrainable(tune.Trainable):
    """Trains the family that a subclass names. docs/tune.md describes the data, the config and the reports."""

    _family_name: ClassVar[str]

    def setup(
        self,
        config: dict[str, Any],
        X: ArrayLike | None = None,
        y: ArrayLike | None = None,
        X_val: ArrayLike | None = None,
        y_val: ArrayLike | None = None,
    ) -> None:
        """Split the data, and start a fit. Tune calls this, with the data of `tune.with_parameters`."""
        if X is None or y is None:
            raise ValueError(f"pass the data as tune.with_parameters({type(self).__name__}, X=..., y=...)")
        self._holdout = Holdout.from_data(X, y, X_val, y_val)
        self._family = FAMILIES[self._family_name].on(images=isinstance(self._holdout.rows, Pixels))
        self.reset_config(config)

    def reset_config(self, new_config: dict[str, Any]) -> bool:
        """Start a new fit on the same data, so that `reuse_actors=True` spares each trial the imports."""
        self._params = _checked_params(new_config, self._family)
        obstacle = self._family.why_infeasible(self._params, shape_of(self._holdout.rows))
        if obstacle:
            raise ValueError(obstacle)
        problem = TrainingData(self._holdout.rows, self._holdout.labels, _seed(new_config))
        self._fit = self._family.start(problem, self._params, _granted_device())
        self._report: dict[str, Any] = {}
        return True

    def step(self) -> dict[str, Any]:
        """Train for an epoch or a round, and report. A trial that was restored at its end repeats its last report."""
        if self._fit.done:
            return dict(self._report)
        self._fit.step()
        interim = self._fit.interim()
        model = self._fit.result().model if self._fit.done else interim.model
        self._report = {
            **self._holdout.measure(model),
            **interim.losses,
            "diverged": model is None,
            "done": self._fit.done or model is None,
        }
        return dict(self._report)

    def save_checkpoint(self, checkpoint_dir: str) -> None:
        """Write the fit's state into the folder. It holds no pickle."""
        notes = {"fixed": self._fixed(), "report": self._report}
        Path(checkpoint_dir, STATE_FILE).write_bytes(self._fit.state())
        Path(checkpoint_dir, NOTES_FILE).write_text(json.dumps(notes), encoding="utf-8")

    def load_checkpoint(self, checkpoint: Any) -> None:
        """Go on from the folder that `save_checkpoint` filled."""
        notes = json.loads(Path(checkpoint, NOTES_FILE).read_text(encoding="utf-8"))
        for name, value in self._fixed().items():
            stored = notes["fixed"].get(name)
            if stored != value:
                raise ValueError(f"the checkpoint was made with {name}={stored!r}, and cannot go on with {value!r}")
        self._fit.load(Path(checkpoint, STATE_FILE).read_bytes())
        self._report = notes["report"]

    def _fixed(self) -> dict[str, Any]:
        """Return what a state depends on. Weights and rates may change, as population-based training needs."""
        fixed: dict[str, Any] = {
            "model": self._family.name,
            "training_shape": [len(self._holdout.rows), *shape_of(self._holdout.rows)],
        }
        for parameter in self._family.parameters:
            if parameter.number is not float:
                fixed[parameter.name] = self._params[parameter.name]
        return fixed


class GMLVQTrainable(FamilyTrainable):
    """`GMLVQ` for Tune. A step is a round of 20 of the optimiser's steps, and a trial is done once it converges.

    Pass the data by `tune.with_parameters(GMLVQTrainable, X=X, y=y)`. The config holds parameters of `GMLVQ`. Each
    step reports `accuracy` on held-out rows, `diversity`, `loss` and its terms. See examples/tune/gmlvq.py.
    """

    _family_name = "gmlvq"


class PanVAETrainable(FamilyTrainable):
    """`PanVAE` for Tune. A step is an epoch, and a trial is done after `epochs` of them.

    Pass the data by `tune.with_parameters(PanVAETrainable, X=X, y=y)`. The config holds parameters of `PanVAE`. Each
    step reports `accuracy` on held-out rows, `diversity`, `loss` and its terms. See examples/tune/panvae.py.
    """

    _family_name = "panvae"


class ProtoVAETrainable(FamilyTrainable):
    """`ProtoVAE` for Tune. It is used as `PanVAETrainable` is, with the parameters of `ProtoVAE`."""

    _family_name = "protovae"


def _checked_params(config: Mapping[str, Any], family: Family) -> Params:
    """Return the config's values over the family's defaults, or raise a ValueError for a wrong name or value."""
    known = [*(parameter.name for parameter in family.parameters), SEED_KEY]
    for name in config:
        if name not in known:
            raise ValueError(f"{family.title} has no parameter {name!r}; the config takes {', '.join(known)}")
    return {
        parameter.name: parameter.check(config.get(parameter.name, parameter.default))
        for parameter in family.parameters
    }


def _seed(config: Mapping[str, Any]) -> int:
    """Return the seed that a scikit-learn classifier of this package draws from the same `random_state`."""
    random_state = config.get(SEED_KEY, 0)
    if not isinstance(random_state, Integral) or int(random_state) < 0:
        raise ValueError(f"{SEED_KEY} must be a whole number of at least 0; got {random_state!r}")
    return int(np.random.RandomState(int(random_state)).randint(SEED_LIMIT))


def _granted_device() -> str:
    """Use a GPU only if Tune has given the trial one. Ray then hides all others from this process."""
    # Asking for the GPUs would start a Ray if none is running.
    return "cuda" if ray.is_initialized() and ray.get_gpu_ids() else "cpu"
