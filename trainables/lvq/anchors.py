"""What the anchored volume loss knows of each class: where its rows lie, how widely they spread, and in which plane.

For a class with rows xᵢ, mean c, mean squared radius s², and M prototypes wⱼ, the loss is the sum of

    attraction   meanᵢ minⱼ |xᵢ − wⱼ|² / s²
    crowding     −REPULSION · ln det(K + KERNEL_JITTER · I) / M
    fence        FENCE_STIFFNESS · meanⱼ max(0, |wⱼ − c| − R)² / s²

Kⱼₖ = exp(−|qⱼ − qₖ|² / KERNEL_WIDTH), where qⱼ is wⱼ in the plane of the class's two leading principal axes, scaled so
that the rows have a variance of ½ along each. The fence is 0 within the radius R of the furthest row that is no
outlier. It holds the prototypes that no row attracts. All three are taken before the projection by Ω, so they also
hold along directions that Ω ignores.
"""

from typing import NamedTuple

import numpy as np

from analysis.arrays import Floats
from analysis.prototypes.plane import principal_axes
from trainables.lvq.initialisation import InitialState, inliers
from trainables.lvq.settings import ANCHORED, FENCE_STIFFNESS, LvqSettings

# Both are shares of the variance of all rows. All prototypes have one step length, so a class whose terms had no
# bound on their steepness would halt the others.
MIN_SQUARED_RADIUS = 1e-2
MIN_AXIS_VARIANCE = 1e-4


class Anchors(NamedTuple):
    """One fit's classes, in the coordinates of its row space."""

    pull: Floats  # (C,): times a row's weight, this is the row's share of its class, over s²
    axes: Floats  # (C, 2, r): q = axes @ w. An axis along which the class does not vary is 0.
    centres: Floats  # (C, r)
    fence_radii: Floats  # (C,)
    fence_weights: Floats  # (C,): FENCE_STIFFNESS / s²


def anchors_for(start: InitialState, settings: LvqSettings) -> Anchors:
    """Measure each class, if the settings need that. One whose rows have no weight is only fenced in."""
    class_count = len(start.classes)
    anchors = Anchors(
        pull=np.zeros(class_count),
        axes=np.zeros((class_count, 2, start.span)),
        centres=np.zeros((class_count, start.span)),
        fence_radii=np.zeros(class_count),
        fence_weights=np.zeros(class_count),
    )
    if not settings.uses(ANCHORED):
        return anchors

    for label in range(class_count):
        in_class = start.labels == label
        centred = start.rows[in_class]
        anchors.centres[label] = centred.mean(axis=0)
        centred -= anchors.centres[label]
        radii = np.linalg.norm(centred, axis=1)
        squared_radius = max(np.square(radii).mean(), MIN_SQUARED_RADIUS)
        anchors.fence_radii[label] = radii[inliers(radii)].max()
        anchors.fence_weights[label] = FENCE_STIFFNESS / squared_radius

        class_weight = start.weights[in_class].sum()
        if class_weight > 0:
            anchors.pull[label] = 1 / (class_weight * squared_radius)
            anchors.axes[label] = _scaled_axes(centred)
    return anchors


def _scaled_axes(centred: Floats) -> Floats:
    scaled = np.zeros((2, centred.shape[1]))
    for number, axis in enumerate(principal_axes(centred)):
        variance = np.square(centred @ axis).mean()
        if variance > MIN_AXIS_VARIANCE:
            scaled[number] = axis / np.sqrt(2 * variance)
    return scaled
