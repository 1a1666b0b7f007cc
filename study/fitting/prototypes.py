"""Record a fit's prototypes, so that reports can show them without the model."""

import numpy as np

from analysis.prototypes.projection import principal
from study.fitting.jobs import FitPlan
from study.fitting.output import BatchOutput
from study.metrics.evidence import Geometry, nearest_kept
from study.seeds import Stream, generator, sample

N_NEIGHBOURS = 3
MAPPED_ROWS = 1500


def record_prototypes(output: BatchOutput, plan: FitPlan, geometry: Geometry) -> None:
    """Record one row a prototype, and the nearest prototype of each of the study's rows, held out or not."""
    model = geometry.model
    n_prototypes = len(model.prototypes)
    nearest_held_out = np.full(n_prototypes, -1)
    if len(plan.held_out):
        nearest_held_out = plan.held_out[geometry.held_out_distances.argmin(axis=0)]
    output.add(
        "prototypes",
        plan.key,
        label=np.array(output.data.classes)[model.prototype_labels],
        prototype=np.arange(n_prototypes),
        pruned=~model.kept,
        rows=np.bincount(geometry.winners, minlength=n_prototypes),
        nearest_row=plan.training[geometry.training_distances.argmin(axis=0)],
        nearest_held_out=nearest_held_out,
    )

    positions = np.concatenate([plan.training, plan.held_out])
    nearest = np.concatenate([geometry.winners, nearest_kept(model, geometry.held_out_distances)])
    by_position = nearest[positions.argsort()]
    output.models[plan.key]["assigned"] = by_position[: output.data.n_study_rows].astype(np.int16)


def record_neighbours(output: BatchOutput, plan: FitPlan, geometry: Geometry) -> None:
    """Record each held-out row's few nearest prototypes that are not pruned, and their distances."""
    kept = geometry.model.kept
    distances = np.sqrt(geometry.held_out_distances[:, kept])
    nearest = distances.argsort(axis=1, kind="stable")[:, :N_NEIGHBOURS]
    arrays = output.models[plan.key]
    arrays["neighbours"] = np.flatnonzero(kept)[nearest].astype(np.int16)
    arrays["distances"] = np.take_along_axis(distances, nearest, axis=1).astype(np.float32)


def record_latent_map(output: BatchOutput, plan: FitPlan, geometry: Geometry) -> None:
    """Record some training rows and the prototypes, along the principal axes of the model's space."""
    drawn = sample(len(geometry.points), MAPPED_ROWS, generator(plan.seed, Stream.SAMPLE))
    rows, prototypes = principal(geometry.points[drawn], geometry.model.prototypes)
    arrays = output.models[plan.key]
    arrays["map_rows"] = plan.training[drawn]
    arrays["map_latent"] = rows.astype(np.float32)
    arrays["map_prototypes"] = prototypes.astype(np.float32)
    arrays["map_live"] = np.isin(np.arange(len(prototypes)), geometry.winners)
