"""The records of the GMLVQ, LGMLVQ and GLVQ families. Importing them loads neither torch nor numba."""

import math
from dataclasses import replace

from analysis.explanations.profiles import CCM_KINDS
from trainables.core.family import CLASS_WEIGHT, Family, Parameter, at_no_size, has_one_prototype_a_class
from trainables.core.fit import Params, Value
from trainables.core.images import Shape
from trainables.lvq.settings import ANCHORED, UNANCHORED, LvqSettings, gains_from_gpu

MAX_IMAGE_VALUES = 3072
IMAGE_SIDE = 32  # a colour image of this side has MAX_IMAGE_VALUES values
LIMITED_RANK = 16
# The unanchored loss has no minimum, and larger scales throw most prototypes out of the data.
_SEARCHED_WITH: dict[tuple[str, Value], dict[str, tuple[float, float]]] = {
    ("volume_loss", UNANCHORED): {"volume_scale": (0, 0.05)}
}


def _why_infeasible(params: Params, shape: Shape) -> str | None:
    is_image = len(shape) > 1
    if is_image and math.prod(shape) > MAX_IMAGE_VALUES:
        return f"it takes up to {MAX_IMAGE_VALUES:,} values an image, not {math.prod(shape):,}; lower images.size"
    return None


def _has_no_sigmoid(params: Params) -> bool:
    return params["activation"] != "sigmoid"


def _has_no_volume_loss(params: Params) -> bool:
    return has_one_prototype_a_class(params) or params["volume_scale"] == 0


_PROTOTYPE_PARAMETERS = (
    Parameter("prototypes_per_class", LvqSettings.prototypes_per_class, int, low=1, high=100, searched=(1, 5)),
    Parameter(
        "volume_scale",
        LvqSettings.volume_scale,
        float,
        searched=(0, 10),
        least_searched=0.003,
        inactive_if=has_one_prototype_a_class,
    ),
    # Not `volume_form`: an entry of a study's space applies to every model that has it, and PanVAE has other forms.
    Parameter(
        "volume_loss",
        LvqSettings.volume_loss,
        choices=(ANCHORED, UNANCHORED),
        inactive_if=_has_no_volume_loss,
        former=UNANCHORED,
    ),
)
_MATRIX_PARAMETERS = (
    Parameter("logdet_weight", LvqSettings.logdet_weight, float, searched=(0, 1)),
    Parameter("rank", LvqSettings.rank, int, low=1, choices=(None,)),
)
_TRAINING_PARAMETERS = (
    Parameter("activation", LvqSettings.activation, choices=("sigmoid", "identity")),
    Parameter("steepness", LvqSettings.steepness, float, low=0.01, high=100, inactive_if=_has_no_sigmoid),
    CLASS_WEIGHT,
    Parameter("learning_rate", LvqSettings.learning_rate, float, low=1e-6, high=1),
    Parameter("max_steps", LvqSettings.max_steps, int, low=1),
    Parameter("tolerance", LvqSettings.tolerance, float),
)

GMLVQ_FAMILY = Family(
    name="gmlvq",
    title="GMLVQ",
    parameters=(*_PROTOTYPE_PARAMETERS, *_MATRIX_PARAMETERS, *_TRAINING_PARAMETERS),
    trainer="trainables.lvq.trainer:GMLVQ_TRAINER",
    model="trainables.lvq.model:Lvq",
    complexity=40,
    gains_from_gpu=gains_from_gpu,
    # One prototype a class is often the most accurate, but a search for diversity seldom goes there.
    initial_trials=({}, {"logdet_weight": 0.3}, {"logdet_weight": 1.0}),
    why_infeasible=_why_infeasible,
    searched_with=_SEARCHED_WITH,
    linear_margin=True,
    image_side=IMAGE_SIDE,
    has_gradient=True,
    image_defaults={"rank": LIMITED_RANK},
    wide_defaults={"rank": LIMITED_RANK},
    # A steep sigmoid and more prototypes follow the sample closely: more accuracy, and maps that recur less.
    openings_on_embeddings=(
        {"components": 128, "prototypes_per_class": 4, "logdet_weight": 0.1, "steepness": 15.0},
        {"components": 128, "prototypes_per_class": 3, "logdet_weight": 0.3, "steepness": 4.0},
        {"components": 64, "prototypes_per_class": 1, "logdet_weight": 0.3, "steepness": 4.0},
        {"components": 256, "prototypes_per_class": 4, "logdet_weight": 0.1, "steepness": 15.0},
        {"components": 16, "prototypes_per_class": 2, "logdet_weight": 0.3},
    ),
    searched_on_embeddings={"steepness": (2, 30)},
)

LGMLVQ_FAMILY = replace(
    GMLVQ_FAMILY,
    name="lgmlvq",
    title="LGMLVQ",
    # Its volume loss is always the anchored one, since the other needs one space for all classes.
    parameters=tuple(parameter for parameter in GMLVQ_FAMILY.parameters if parameter.name != "volume_loss"),
    trainer="trainables.lvq.trainer:LGMLVQ_TRAINER",
    model="trainables.lvq.localised.model:LocalisedLvq",
    complexity=45,
    gains_from_gpu=at_no_size,
    searched_with={},
    explain={"exact_features": 7, "background": 20, "rows": 100},  # it has no compiled explainer
    linear_margin=False,
    class_matrices=True,
)

GLVQ_FAMILY = Family(
    name="glvq",
    title="GLVQ",
    parameters=(*_PROTOTYPE_PARAMETERS, *_TRAINING_PARAMETERS),
    trainer="trainables.lvq.trainer:GLVQ_TRAINER",
    model="trainables.lvq.model:Lvq",
    complexity=30,
    missing=dict.fromkeys(CCM_KINDS, "GLVQ learns no matrix"),
    why_infeasible=_why_infeasible,
    searched_with=_SEARCHED_WITH,
    linear_margin=True,
    image_side=IMAGE_SIDE,
    has_gradient=True,
)
