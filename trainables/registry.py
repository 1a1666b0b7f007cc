"""The torch-free record of each model family: all that a search, a store or a dashboard knows of it."""

import math
from dataclasses import replace
from typing import Any

from analysis.explanations.profiles import CCM_KINDS
from trainables.core.family import CLASS_WEIGHT, Family, Parameter
from trainables.core.images import Shape
from trainables.core.protocols import Params
from trainables.lvq.settings import Settings
from trainables.networks import settings as network_settings

_LVQ = (
    Parameter("prototypes_per_class", Settings.prototypes_per_class, int, 1, 100, searched=(1, 5)),
    Parameter(
        "volume_scale",
        Settings.volume_scale,
        float,
        searched=(0, 0.05),
        inactive_if=lambda params: params["prototypes_per_class"] == 1,
    ),
    Parameter("activation", Settings.activation, choices=("sigmoid", "identity")),
    Parameter("steepness", Settings.steepness, float, 0.01, 100, inactive_if=lambda p: p["activation"] != "sigmoid"),
    CLASS_WEIGHT,
    Parameter("learning_rate", Settings.learning_rate, float, 1e-6, 1),
    Parameter("max_steps", Settings.max_steps, int, 1),
    Parameter("tolerance", Settings.tolerance, float),
)
_MATRIX = (
    Parameter("logdet_weight", Settings.logdet_weight, float, searched=(0, 1)),
    Parameter("rank", Settings.rank, int, 1, choices=(None,)),
)
_LVQ_PIXELS = 3072

_NET = network_settings.Settings
_CONVOLUTIONAL = ("compact", "paper", "resnet34")
_BACKBONE = Parameter("backbone", _NET.backbone, choices=(*_CONVOLUTIONAL, "dense"))
_COUNT = Parameter("prototypes_per_class", _NET.prototypes_per_class, int, 1, 100, searched=(1, 10))
_VAE = (
    Parameter("reconstruction_weight", _NET.reconstruction_weight, float),
    Parameter("kl_weight", _NET.kl_weight, float),
    Parameter("similarity", _NET.similarity, choices=("distance", "squared")),
    Parameter("latent", _NET.latent, choices=("mean", "sample")),
    Parameter("prune", _NET.prune, choices=("after", "during", None)),
)
_NETWORK = (
    Parameter("latent_size", _NET.latent_size, int, 1, 4096),
    CLASS_WEIGHT,
    Parameter("flip", _NET.flip, choices=(None, "horizontal", "vertical", "both")),
    Parameter("shift", _NET.shift, int),
    Parameter("recipe", _NET.recipe, choices=("fast", "paper")),
    Parameter("epochs", _NET.epochs, int, 1, 100_000, choices=(None,)),
    Parameter("batch_size", _NET.batch_size, int, 4),
    Parameter("learning_rate", _NET.learning_rate, float, 1e-6, 1),
    Parameter("weight_decay", _NET.weight_decay, float),
)


def _few_pixels(params: Params, shape: Shape) -> str | None:
    if len(shape) > 1 and math.prod(shape) > _LVQ_PIXELS:
        return f"it takes up to {_LVQ_PIXELS:,} values an image, not {math.prod(shape):,}; lower images.size"
    return None


def _network(name: str, title: str, own: tuple[Parameter, ...], trainer: str, model: str, **more: Any) -> Family:
    explain = {"exact_features": 7, "background": 20, "rows": 100}
    paths = f"trainables.networks.{trainer}", f"trainables.networks.{trainer.partition(':')[0]}:{model}"
    return Family(
        name, title, (*own, *_NETWORK), *paths, explain=explain, image_defaults=network_settings.ON_IMAGES, **more
    )


def _vae(title: str, own: tuple[Parameter, ...], initial_trials: tuple[Params, ...]) -> Family:
    return _network(
        title.lower(),
        title,
        (_COUNT, *own, _BACKBONE, *_VAE),
        f"vae.training:{title.upper()}",
        "Vae",
        initial_trials=initial_trials,
        why_infeasible=network_settings.vae_conflict,
        missing_on_images=dict.fromkeys(CCM_KINDS, "a network has a CCM only on tables"),
    )


FAMILIES = {
    family.name: family
    for family in (
        Family(
            "gmlvq",
            "GMLVQ",
            (*_LVQ[:2], *_MATRIX, *_LVQ[2:]),
            "trainables.lvq.trainer:GMLVQ_TRAINER",
            "trainables.lvq.model:Lvq",
            # One prototype a class is often the most accurate, but a search for diversity seldom goes there.
            initial_trials=({}, {"logdet_weight": 0.3}, {"logdet_weight": 1.0}),
            why_infeasible=_few_pixels,
            image_side=32,
            image_defaults={"rank": 16},
            wide_defaults={"rank": 16},
        ),
        Family(
            "glvq",
            "GLVQ",
            _LVQ,
            "trainables.lvq.trainer:GLVQ_TRAINER",
            "trainables.lvq.model:Lvq",
            missing=dict.fromkeys(CCM_KINDS, "GLVQ learns no matrix"),
            why_infeasible=_few_pixels,
            image_side=32,
        ),
        _vae(
            "PanVAE",
            (
                Parameter("volume_scale", _NET.volume_scale, float, searched=(0, 0.3)),
                Parameter("volume_form", _NET.volume_form, choices=("per_prototype", "paper")),
            ),
            initial_trials=({}, {"volume_scale": 0.0}),  # the second is ProtoVAE without its loss too
        ),
        _vae(
            "ProtoVAE",
            (
                Parameter(
                    "orthonormality_scale",
                    _NET.orthonormality_scale,
                    float,
                    searched=(0, 1),
                    inactive_if=lambda params: params["prototypes_per_class"] == 1,
                ),
            ),
            initial_trials=({},),
        ),
        _network(
            "protopnet",
            "ProtoPNet",
            (
                _COUNT,
                Parameter("cluster_weight", _NET.cluster_weight, float),
                Parameter("separation_weight", _NET.separation_weight, float),
                replace(_BACKBONE, choices=_CONVOLUTIONAL),
            ),
            "protopnet:PROTOPNET",
            "ProtoPNet",
            why_infeasible=network_settings.patch_conflict,
            missing=dict.fromkeys(CCM_KINDS, "ProtoPNet learns no matrix"),
            real_prototypes=True,
        ),
        _network(
            "blackbox",
            "a black-box network",
            (_BACKBONE,),
            "black_box:BLACK_BOX",
            "BlackBox",
            why_infeasible=network_settings.conflict,
            missing=dict.fromkeys((*CCM_KINDS, "prototypes"), "a black box has neither prototypes nor a matrix"),
        ),
    )
}
