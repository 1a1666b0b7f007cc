"""PanVAE and ProtoVAE as scikit-learn classifiers."""

from typing import Any, cast

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.special import softmax
from sklearn.exceptions import NotFittedError
from sklearn.utils.validation import check_array, check_is_fitted

from analysis.arrays import Floats
from trainables.core.fit import Fit, Fitted
from trainables.core.images import as_images
from trainables.estimators.base import PrototypeClassifier
from trainables.networks.model import NetworkModel
from trainables.networks.settings import NetworkSettings
from trainables.networks.trainer import NetworkFit
from trainables.networks.vae.training import decode_all


class _VaeClassifier(PrototypeClassifier):
    """What PanVAE and ProtoVAE share."""

    _takes_images = True

    def predict_proba(self, X: ArrayLike) -> Floats:
        """Estimate the probability of each class for each row.

        Parameters
        ----------
        X : array-like
            Rows or images of the shape and the scale that `fit` was given.

        Returns
        -------
        ndarray of shape (rows, classes)
            The softmax of the network's outputs, in the order of `classes_`. It is not calibrated on held-out rows.

        Examples
        --------
        >>> from trainables import PanVAE
        >>> model = PanVAE(1, epochs=30, random_state=0).fit([[-1.2], [-0.8], [0.8], [1.2]], [0, 0, 1, 1])
        >>> model.predict_proba([[-1.0], [1.0]]).round()
        array([[1., 0.],
               [0., 1.]])
        """
        embedded = self._embed(X)
        logits = cast(NetworkModel, self._model).logits(embedded)
        return np.asarray(softmax(logits, axis=1))

    def inverse_transform(self, X: ArrayLike) -> NDArray[Any]:
        """Decode latent points, such as those of `transform`.

        Parameters
        ----------
        X : array-like of shape (points, latent_size)
            The latent points.

        Returns
        -------
        ndarray
            Rows, or uint8 images, like those that `fit` was given.

        Examples
        --------
        >>> from trainables import PanVAE
        >>> model = PanVAE(1, epochs=60, random_state=0).fit([[-1.2], [-0.8], [0.8], [1.2]], [0, 0, 1, 1])
        >>> model.inverse_transform(model.transform([[-1.0], [1.0]])).round()
        array([[-1.],
               [ 1.]])
        """
        check_is_fitted(self)
        if not hasattr(self, "_decoder"):
            raise NotFittedError(
                "this classifier has no decoder, since it is still in training or was pickled by release 0.1; fit it"
            )
        points = check_array(X, dtype=np.float64)
        if points.shape[1] != self._n_features_out:
            raise ValueError(f"a latent point has {self._n_features_out} dimensions; got {points.shape[1]}")
        rows = decode_all(self._decoder, points, self._shape)
        is_table = len(self._shape) == 1
        return rows if is_table else as_images(rows, self.prototypes_.shape[1:])

    def _after_fit(self, fit: Fit, fitted: Fitted) -> None:
        # A study stores thousands of models, so the model itself leaves its decoder behind.
        self._decoder = cast(NetworkFit, fit).training.decoder.eval()
        self._decoder.zero_grad()


class PanVAE(_VaeClassifier):
    """A prototype VAE whose volume loss keeps a class's prototypes diverse (Kjærsgaard, Boubekki and Clemmensen 2024).

    It takes standardised rows, or uint8 images of the shape (images, height, width) or (images, height, width,
    channels). docs/networks.md describes the losses and the training.

    Parameters
    ----------
    prototypes_per_class : int, default=5
        The number of prototypes of each class before pruning, at most `latent_size`.
    volume_scale : float, default=0.02
        The weight of the volume loss.
    volume_form : {"per_prototype", "paper"}, default="per_prototype"
        "paper" is the loss as printed. "per_prototype" is its root, so that a scale means the same at any size.
    backbone : {"dense", "compact", "paper", "resnet34"} or None, default=None
        The encoder and the decoder. None is "dense" on a table, which takes no other, and "compact" on images.
    latent_size : int or None, default=None
        The number of latent dimensions. None is 16 on a table, and 64 on images.
    reconstruction_weight : float or None, default=None
        The weight of the reconstruction loss. None is 1 on a table, and 5 on images.
    kl_weight : float, default=1.0
        The weight of the KL loss, which draws a row's latent point to the prototypes of its class.
    similarity : {"distance", "squared"}, default="distance"
        Whether similarities come from distances, as in the authors' code, or from their squares, as in their text.
    latent : {"mean", "sample"}, default="mean"
        Whether training takes μ as a row's latent point, or draws it from N(μ, σ²).
    class_weight : "balanced", dict or None, default=None
        "balanced" gives each class the same total weight. A dictionary gives the weight of a row of each class.
    prune : {"after", "during"} or None, default="after"
        When to remove the prototypes that are nearest to no training row: at the end, also throughout the second
        half of training, or never.
    flip : {"horizontal", "vertical", "both"} or None, default=None
        How half of the training images are mirrored.
    shift : int, default=0
        Each training image is moved by up to this many pixels each way.
    recipe : {"fast", "paper"}, default="fast"
        "fast" raises and then lowers the learning rate, and decodes a quarter of the images. "paper" keeps one rate
        and decodes them all.
    epochs : int or None, default=None
        The number of passes over the rows. None is 8, or enough for 200 steps if that is more.
    batch_size : int, default=128
        The most rows of a step. An epoch is cut into equal batches.
    learning_rate : float or None, default=None
        Adam's learning rate at its peak. None is 0.01 on a table, and 0.003 on images.
    weight_decay : float or None, default=None
        The decoupled weight decay of the encoder and the decoder. None is 1 on a table, and 0.1 on images.
    device : str, default="auto"
        Where to train: "cpu", a device of torch such as "cuda", or "auto" for a GPU if there is one.
    random_state : int, RandomState or None, default=None
        Sets all the random numbers of a fit. With None, each fit draws its seed from NumPy's global generator.

    Attributes
    ----------
    classes_ : ndarray of shape (classes,)
        The classes, sorted.
    prototypes_ : ndarray
        The prototypes that were not pruned, decoded to rows or to uint8 images like those of `X`.
    prototype_labels_ : ndarray of shape (prototypes,)
        The class of each prototype.
    omega_ : ndarray of shape (rank, features)
        A factor Ω of `lambda_`. Only on a table.
    lambda_ : ndarray of shape (features, features)
        The relevance matrix ΩᵀΩ: the mean of JᵀJ at trace 1, J the encoder's Jacobian. Only on a table.
    n_iter_ : int
        The number of steps taken.

    Examples
    --------
    >>> import numpy as np
    >>> from trainables import PanVAE
    >>> images = np.random.default_rng(0).integers(0, 60, (20, 8, 8), np.uint8)
    >>> images[10:] += 150
    >>> labels = ["dark"] * 10 + ["bright"] * 10
    >>> model = PanVAE(prototypes_per_class=1, epochs=30, random_state=0).fit(images, labels)
    >>> model.predict(images[[0, -1]]).tolist()
    ['dark', 'bright']
    >>> model.prototypes_.shape
    (2, 8, 8)
    """

    _family = "panvae"

    def __init__(
        self,
        prototypes_per_class: int = NetworkSettings.prototypes_per_class,
        *,
        volume_scale: float = NetworkSettings.volume_scale,
        volume_form: str = NetworkSettings.volume_form,
        backbone: str | None = None,
        latent_size: int | None = None,
        reconstruction_weight: float | None = None,
        kl_weight: float = NetworkSettings.kl_weight,
        similarity: str = NetworkSettings.similarity,
        latent: str = NetworkSettings.latent,
        class_weight: str | dict[Any, float] | None = NetworkSettings.class_weight,
        prune: str | None = NetworkSettings.prune,
        flip: str | None = NetworkSettings.flip,
        shift: int = NetworkSettings.shift,
        recipe: str = NetworkSettings.recipe,
        epochs: int | None = NetworkSettings.epochs,
        batch_size: int = NetworkSettings.batch_size,
        learning_rate: float | None = None,
        weight_decay: float | None = None,
        device: str = "auto",
        random_state: int | np.random.RandomState | None = None,
    ) -> None:
        self.prototypes_per_class = prototypes_per_class
        self.volume_scale = volume_scale
        self.volume_form = volume_form
        self.backbone = backbone
        self.latent_size = latent_size
        self.reconstruction_weight = reconstruction_weight
        self.kl_weight = kl_weight
        self.similarity = similarity
        self.latent = latent
        self.class_weight = class_weight
        self.prune = prune
        self.flip = flip
        self.shift = shift
        self.recipe = recipe
        self.epochs = epochs
        self.batch_size = batch_size
        self.learning_rate = learning_rate
        self.weight_decay = weight_decay
        self.device = device
        self.random_state = random_state


class ProtoVAE(_VaeClassifier):
    """A prototype VAE with an orthonormality loss in place of `PanVAE`'s volume loss (Gautam et al. 2022).

    It takes standardised rows, or uint8 images of the shape (images, height, width) or (images, height, width,
    channels). docs/networks.md describes the losses and the training.

    Parameters
    ----------
    prototypes_per_class : int, default=5
        The number of prototypes of each class before pruning, at most `latent_size`.
    orthonormality_scale : float, default=0.02
        The weight of the orthonormality loss.
    backbone : {"dense", "compact", "paper", "resnet34"} or None, default=None
        The encoder and the decoder. None is "dense" on a table, which takes no other, and "compact" on images.
    latent_size : int or None, default=None
        The number of latent dimensions. None is 16 on a table, and 64 on images.
    reconstruction_weight : float or None, default=None
        The weight of the reconstruction loss. None is 1 on a table, and 5 on images.
    kl_weight : float, default=1.0
        The weight of the KL loss, which draws a row's latent point to the prototypes of its class.
    similarity : {"distance", "squared"}, default="distance"
        Whether similarities come from distances, as in the authors' code, or from their squares, as in their text.
    latent : {"mean", "sample"}, default="mean"
        Whether training takes μ as a row's latent point, or draws it from N(μ, σ²).
    class_weight : "balanced", dict or None, default=None
        "balanced" gives each class the same total weight. A dictionary gives the weight of a row of each class.
    prune : {"after", "during"} or None, default="after"
        When to remove the prototypes that are nearest to no training row: at the end, also throughout the second
        half of training, or never.
    flip : {"horizontal", "vertical", "both"} or None, default=None
        How half of the training images are mirrored.
    shift : int, default=0
        Each training image is moved by up to this many pixels each way.
    recipe : {"fast", "paper"}, default="fast"
        "fast" raises and then lowers the learning rate, and decodes a quarter of the images. "paper" keeps one rate
        and decodes them all.
    epochs : int or None, default=None
        The number of passes over the rows. None is 8, or enough for 200 steps if that is more.
    batch_size : int, default=128
        The most rows of a step. An epoch is cut into equal batches.
    learning_rate : float or None, default=None
        Adam's learning rate at its peak. None is 0.01 on a table, and 0.003 on images.
    weight_decay : float or None, default=None
        The decoupled weight decay of the encoder and the decoder. None is 1 on a table, and 0.1 on images.
    device : str, default="auto"
        Where to train: "cpu", a device of torch such as "cuda", or "auto" for a GPU if there is one.
    random_state : int, RandomState or None, default=None
        Sets all the random numbers of a fit. With None, each fit draws its seed from NumPy's global generator.

    Attributes
    ----------
    classes_ : ndarray of shape (classes,)
        The classes, sorted.
    prototypes_ : ndarray
        The prototypes that were not pruned, decoded to rows or to uint8 images like those of `X`.
    prototype_labels_ : ndarray of shape (prototypes,)
        The class of each prototype.
    omega_ : ndarray of shape (rank, features)
        A factor Ω of `lambda_`. Only on a table.
    lambda_ : ndarray of shape (features, features)
        The relevance matrix ΩᵀΩ: the mean of JᵀJ at trace 1, J the encoder's Jacobian. Only on a table.
    n_iter_ : int
        The number of steps taken.

    Examples
    --------
    >>> from sklearn.datasets import load_wine
    >>> from sklearn.preprocessing import scale
    >>> from trainables import ProtoVAE
    >>> X, y = load_wine(return_X_y=True)
    >>> model = ProtoVAE(prototypes_per_class=2, epochs=20, random_state=0).fit(scale(X), y)
    >>> model.score(scale(X), y) > 0.9
    True
    >>> model.lambda_.shape
    (13, 13)
    """

    _family = "protovae"

    def __init__(
        self,
        prototypes_per_class: int = NetworkSettings.prototypes_per_class,
        *,
        orthonormality_scale: float = NetworkSettings.orthonormality_scale,
        backbone: str | None = None,
        latent_size: int | None = None,
        reconstruction_weight: float | None = None,
        kl_weight: float = NetworkSettings.kl_weight,
        similarity: str = NetworkSettings.similarity,
        latent: str = NetworkSettings.latent,
        class_weight: str | dict[Any, float] | None = NetworkSettings.class_weight,
        prune: str | None = NetworkSettings.prune,
        flip: str | None = NetworkSettings.flip,
        shift: int = NetworkSettings.shift,
        recipe: str = NetworkSettings.recipe,
        epochs: int | None = NetworkSettings.epochs,
        batch_size: int = NetworkSettings.batch_size,
        learning_rate: float | None = None,
        weight_decay: float | None = None,
        device: str = "auto",
        random_state: int | np.random.RandomState | None = None,
    ) -> None:
        self.prototypes_per_class = prototypes_per_class
        self.orthonormality_scale = orthonormality_scale
        self.backbone = backbone
        self.latent_size = latent_size
        self.reconstruction_weight = reconstruction_weight
        self.kl_weight = kl_weight
        self.similarity = similarity
        self.latent = latent
        self.class_weight = class_weight
        self.prune = prune
        self.flip = flip
        self.shift = shift
        self.recipe = recipe
        self.epochs = epochs
        self.batch_size = batch_size
        self.learning_rate = learning_rate
        self.weight_decay = weight_decay
        self.device = device
        self.random_state = random_state
