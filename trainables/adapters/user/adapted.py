"""What a user's classifier and network share once they are fitted: any prototypes and matrix that they offer."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from scipy.spatial.distance import cdist

from analysis.arrays import Floats, Ints, Mask
from trainables.adapters.user.family import UserModelError
from trainables.core.model import Arrays, FittedModel, PrototypeModel

PROTOTYPE_LABELS = ("prototype_labels_", "prototypes_labels_")  # the second is sklvq's spelling


class AdaptedModel(FittedModel):
    """A user's fitted estimator or module. It knows the classes by their positions in `classes`.

    It offers prototypes through the attributes `prototypes_` (prototypes, inputs) and `prototype_labels_`, and a
    relevance matrix through `omega_` (latent, inputs) or `lambda_` (inputs, inputs).
    """

    def __init__(self, fitted: Any, classes: Ints, n_inputs: int) -> None:
        self._classes = classes
        self._omega = _offered_factor(fitted, n_inputs)
        self._prototypes = None
        decoded = _attribute(fitted, "prototypes_")
        labels = _attribute(fitted, *PROTOTYPE_LABELS)
        if decoded is not None and labels is not None:
            decoded = decoded.reshape(len(decoded), -1)
            if decoded.shape != (labels.size, n_inputs) or not np.isin(labels, np.arange(len(classes))).all():
                raise UserModelError(
                    f"prototypes_ must have a row of {n_inputs} inputs for each class in prototype_labels_; "
                    f"got the shapes {decoded.shape} and {labels.shape}"
                )
            self._prototypes = OfferedPrototypes(
                decoded, classes[labels.astype(int).ravel()], self._omega, self.predict
            )

    @property
    def classes(self) -> Ints:
        return self._classes

    def as_prototypes(self) -> PrototypeModel | None:
        return self._prototypes

    def relevance_factor(self) -> Floats | None:
        return self._omega

    def arrays(self) -> Arrays:
        arrays: Arrays = {"classes": self._classes}
        if self._omega is not None:
            arrays["omega"] = self._omega
        if self._prototypes is not None:
            arrays["decoded"] = self._prototypes.decoded
            arrays["prototype_labels"] = self._prototypes.prototype_labels
        return arrays


@dataclass(frozen=True)
class OfferedPrototypes:
    """Prototypes among the model's inputs. Rows are compared with them through Ω, or else as they are."""

    decoded: Floats
    prototype_labels: Ints
    omega: Floats | None
    predict: Callable[[Floats], Ints]

    @cached_property
    def prototypes(self) -> Floats:
        return self.points(self.decoded)

    @property
    def kept(self) -> Mask:
        return np.ones(len(self.decoded), bool)

    def embed(self, rows: Floats) -> Floats:
        return rows  # the model classifies them in its own way

    def points(self, embedded: Floats) -> Floats:
        return embedded if self.omega is None else embedded @ self.omega.T

    def distances(self, embedded: Floats) -> Floats:
        return np.asarray(cdist(self.points(embedded), self.prototypes, "sqeuclidean"))

    def classify(self, embedded: Floats) -> Ints:
        return self.predict(embedded)


def _attribute(fitted: Any, *names: str) -> Floats | None:
    """Return a copy of the first of these arrays or tensors that the model has."""
    for name in names:
        value = getattr(fitted, name, None)
        if hasattr(value, "detach"):
            value = value.detach().cpu().double().numpy()  # type: ignore[union-attr]
        if value is not None:
            return np.array(value, np.float64)
    return None


def _offered_factor(fitted: Any, n_inputs: int) -> Floats | None:
    """Return Ω at trace 1. An attribute of another shape, such as a penalty that is called `lambda_`, is no matrix."""
    omega = _attribute(fitted, "omega_")
    matrix = _attribute(fitted, "lambda_")
    if omega is None and matrix is not None and matrix.shape == (n_inputs, n_inputs):
        eigenvalues, eigenvectors = np.linalg.eigh(matrix)
        omega = np.sqrt(eigenvalues.clip(min=0))[:, None] * eigenvectors.T
    if omega is None or omega.shape[1:] != (n_inputs,):
        return None
    size = np.linalg.norm(omega)
    if not 0 < size < np.inf:
        raise ValueError("its relevance matrix is zero or not finite")
    return np.ascontiguousarray(omega / size)
