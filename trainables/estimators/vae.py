"""PanVAE and ProtoVAE as scikit-learn classifiers. docs/networks.md describes the parameters."""

from typing import Any, cast

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import softmax

from analysis.arrays import Floats
from trainables.estimators.base import Classifier
from trainables.networks.model import NetworkModel
from trainables.networks.settings import Settings


class _Network(Classifier):
    _takes_images = True

    def predict_proba(self, X: ArrayLike) -> Floats:
        """(rows, classes), in the order of `classes_`."""
        embedded = self._embed(X)
        return np.asarray(softmax(cast(NetworkModel, self._model).logits(embedded), axis=1))

    def _remember(self, arguments: dict[str, Any]) -> None:
        self.__dict__.update({name: value for name, value in arguments.items() if name != "self"})


class PanVAE(_Network):
    """A prototype VAE with the volume loss, for standardised rows or uint8 images (images, height, width[, channels]).

    `backbone`, `latent_size`, `reconstruction_weight`, `learning_rate` and `weight_decay` default by the kind of data.
    After `fit`: `prototypes_` (decoded, without the pruned ones), `prototype_labels_`, `classes_`, `n_iter_`, and on a
    table `omega_` and `lambda_`.
    """

    _family = "panvae"

    def __init__(
        self,
        prototypes_per_class: int = Settings.prototypes_per_class,
        *,
        volume_scale: float = Settings.volume_scale,
        volume_form: str = Settings.volume_form,
        backbone: str | None = None,
        latent_size: int | None = None,
        reconstruction_weight: float | None = None,
        kl_weight: float = Settings.kl_weight,
        similarity: str = Settings.similarity,
        latent: str = Settings.latent,
        class_weight: str | dict[Any, float] | None = Settings.class_weight,
        prune: str | None = Settings.prune,
        flip: str | None = Settings.flip,
        shift: int = Settings.shift,
        recipe: str = Settings.recipe,
        epochs: int | None = Settings.epochs,
        batch_size: int = Settings.batch_size,
        learning_rate: float | None = None,
        weight_decay: float | None = None,
        device: str = "auto",
        random_state: int | np.random.RandomState | None = None,
    ) -> None:
        self._remember(locals())


class ProtoVAE(_Network):
    """`PanVAE` with the orthonormality loss in place of the volume loss."""

    _family = "protovae"

    def __init__(
        self,
        prototypes_per_class: int = Settings.prototypes_per_class,
        *,
        orthonormality_scale: float = Settings.orthonormality_scale,
        backbone: str | None = None,
        latent_size: int | None = None,
        reconstruction_weight: float | None = None,
        kl_weight: float = Settings.kl_weight,
        similarity: str = Settings.similarity,
        latent: str = Settings.latent,
        class_weight: str | dict[Any, float] | None = Settings.class_weight,
        prune: str | None = Settings.prune,
        flip: str | None = Settings.flip,
        shift: int = Settings.shift,
        recipe: str = Settings.recipe,
        epochs: int | None = Settings.epochs,
        batch_size: int = Settings.batch_size,
        learning_rate: float | None = None,
        weight_decay: float | None = None,
        device: str = "auto",
        random_state: int | np.random.RandomState | None = None,
    ) -> None:
        self._remember(locals())
