"""The records of the four network families. Importing them loads no torch."""

from dataclasses import replace

from analysis.explanations.profiles import CCM_KINDS
from trainables.core.family import CLASS_WEIGHT, Family, Parameter, at_any_size, has_one_prototype_a_class
from trainables.core.fit import Params
from trainables.core.images import Shape
from trainables.networks.settings import IMAGE_DEFAULTS, NetworkSettings

MAX_FEATURES = 2000  # of a table: Shapley values and PFI run the network several times for each
PAPER_IMAGE_SIZES = ((28, 28), (32, 32))
CONVOLUTIONAL_BACKBONES = ("compact", "paper", "resnet34")
EXPLAIN_SETTINGS = {"exact_features": 7, "background": 20, "rows": 100}


def _why_network_infeasible(params: Params, shape: Shape) -> str | None:
    """Say why a network with these parameters cannot train on rows of that shape, or return None if it can."""
    settings = NetworkSettings.from_params(params)
    if len(shape) == 1:
        return _why_infeasible_on_table(settings, feature_count=shape[0])
    height, width = shape[:2]
    if settings.backbone == "paper" and (height, width) not in PAPER_IMAGE_SIZES:
        return f"the paper backbone takes images of 28 × 28 or 32 × 32, not {width} × {height}"
    if settings.shift >= min(height, width):
        return f"a shift of {settings.shift} pixels would leave nothing of an image of {width} × {height}"
    return None


def _why_infeasible_on_table(settings: NetworkSettings, feature_count: int) -> str | None:
    if feature_count > MAX_FEATURES:
        return f"a network takes up to {MAX_FEATURES:,} features, not {feature_count:,}; use gmlvq"
    if settings.backbone != "dense":
        return f"the {settings.backbone} backbone needs images; a table takes dense"
    if settings.flip or settings.shift:
        return "flip and shift need images"
    return None


def _why_vae_infeasible(params: Params, shape: Shape) -> str | None:
    settings = NetworkSettings.from_params(params)
    if settings.prototypes_per_class > settings.latent_size:
        return (
            f"{settings.prototypes_per_class} prototypes a class span no volume in {settings.latent_size} "
            "dimensions; raise latent_size"
        )
    return _why_network_infeasible(params, shape)


def _why_protopnet_infeasible(params: Params, shape: Shape) -> str | None:
    if len(shape) == 1:
        return "its prototypes are patches, so it needs images"
    return _why_network_infeasible(params, shape)


_BACKBONE = Parameter("backbone", NetworkSettings.backbone, choices=(*CONVOLUTIONAL_BACKBONES, "dense"))
_PROTOTYPES_PER_CLASS = Parameter(
    "prototypes_per_class", NetworkSettings.prototypes_per_class, int, low=1, high=100, searched=(1, 10)
)
_VAE_PARAMETERS = (
    Parameter("reconstruction_weight", NetworkSettings.reconstruction_weight, float),
    Parameter("kl_weight", NetworkSettings.kl_weight, float),
    Parameter("similarity", NetworkSettings.similarity, choices=("distance", "squared")),
    Parameter("latent", NetworkSettings.latent, choices=("mean", "sample")),
    Parameter("prune", NetworkSettings.prune, choices=("after", "during", None)),
)
_SHARED_PARAMETERS = (
    Parameter("latent_size", NetworkSettings.latent_size, int, low=1, high=4096),
    CLASS_WEIGHT,
    Parameter("flip", NetworkSettings.flip, choices=(None, "horizontal", "vertical", "both")),
    Parameter("shift", NetworkSettings.shift, int),
    Parameter("recipe", NetworkSettings.recipe, choices=("fast", "paper")),
    Parameter("epochs", NetworkSettings.epochs, int, low=1, high=100_000, choices=(None,)),
    Parameter("batch_size", NetworkSettings.batch_size, int, low=4),
    Parameter("learning_rate", NetworkSettings.learning_rate, float, low=1e-6, high=1),
    Parameter("weight_decay", NetworkSettings.weight_decay, float),
)
_NO_CCM_ON_IMAGES = dict.fromkeys(CCM_KINDS, "a network has a CCM only on tables")

PANVAE_FAMILY = Family(
    name="panvae",
    title="PanVAE",
    parameters=(
        _PROTOTYPES_PER_CLASS,
        Parameter("volume_scale", NetworkSettings.volume_scale, float, searched=(0, 0.3)),
        Parameter("volume_form", NetworkSettings.volume_form, choices=("per_prototype", "paper")),
        _BACKBONE,
        *_VAE_PARAMETERS,
        *_SHARED_PARAMETERS,
    ),
    trainer="trainables.networks.vae.training:PANVAE_TRAINER",
    model="trainables.networks.vae.training:Vae",
    gains_from_gpu=at_any_size,
    complexity=70,
    initial_trials=({}, {"volume_scale": 0.0}),  # the second is ProtoVAE without its loss too
    why_infeasible=_why_vae_infeasible,
    explain=EXPLAIN_SETTINGS,
    image_defaults=IMAGE_DEFAULTS,
    has_gradient=True,
    missing_on_images=_NO_CCM_ON_IMAGES,
)

PROTOVAE_FAMILY = Family(
    name="protovae",
    title="ProtoVAE",
    parameters=(
        _PROTOTYPES_PER_CLASS,
        Parameter(
            "orthonormality_scale",
            NetworkSettings.orthonormality_scale,
            float,
            searched=(0, 1),
            inactive_if=has_one_prototype_a_class,
        ),
        _BACKBONE,
        *_VAE_PARAMETERS,
        *_SHARED_PARAMETERS,
    ),
    trainer="trainables.networks.vae.training:PROTOVAE_TRAINER",
    model="trainables.networks.vae.training:Vae",
    gains_from_gpu=at_any_size,
    complexity=70,
    why_infeasible=_why_vae_infeasible,
    explain=EXPLAIN_SETTINGS,
    image_defaults=IMAGE_DEFAULTS,
    has_gradient=True,
    missing_on_images=_NO_CCM_ON_IMAGES,
)

PROTOPNET_FAMILY = Family(
    name="protopnet",
    title="ProtoPNet",
    parameters=(
        _PROTOTYPES_PER_CLASS,
        Parameter("cluster_weight", NetworkSettings.cluster_weight, float),
        Parameter("separation_weight", NetworkSettings.separation_weight, float),
        Parameter("context_layers", NetworkSettings.context_layers, int, high=16, former=0),
        replace(_BACKBONE, choices=CONVOLUTIONAL_BACKBONES),
        *_SHARED_PARAMETERS,
    ),
    trainer="trainables.networks.protopnet:PROTOPNET_TRAINER",
    model="trainables.networks.protopnet:ProtoPNet",
    gains_from_gpu=at_any_size,
    complexity=80,
    missing=dict.fromkeys(CCM_KINDS, "ProtoPNet learns no matrix"),
    why_infeasible=_why_protopnet_infeasible,
    explain=EXPLAIN_SETTINGS,
    real_prototypes=True,
    image_defaults=IMAGE_DEFAULTS,
    has_gradient=True,
)

BLACK_BOX_FAMILY = Family(
    name="blackbox",
    title="a black-box network",
    parameters=(_BACKBONE, *_SHARED_PARAMETERS),
    trainer="trainables.networks.black_box:BLACK_BOX_TRAINER",
    model="trainables.networks.black_box:BlackBox",
    gains_from_gpu=at_any_size,
    complexity=90,
    missing=dict.fromkeys((*CCM_KINDS, "prototypes"), "a black box has neither prototypes nor a matrix"),
    why_infeasible=_why_network_infeasible,
    explain=EXPLAIN_SETTINGS,
    image_defaults=IMAGE_DEFAULTS,
    has_gradient=True,
)
