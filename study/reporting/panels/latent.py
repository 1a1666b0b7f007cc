"""The latent map: training rows and prototypes in a plane of the model's own space."""

import warnings

import numpy as np
import pandas as pd

from analysis.arrays import Floats
from analysis.figures.prototypes import latent_chart
from analysis.prototypes.projection import hulls
from study.reporting.panels.base import NotAvailable, Panel, StudyView
from study.reporting.panels.stored_fits import stored_fit, trial_with_prototypes
from study.storage.keys import FIRST_FIT

PCA = "PCA"
UMAP = "UMAP"
MAP_ARRAYS = ("map_rows", "map_latent", "map_prototypes", "map_live", "prototype_labels")


def latent_map(view: StudyView, trial: int | None = None, method: str = PCA) -> Panel:
    """The map of a trial's first fit, in the plane that `method` finds."""
    trial = trial_with_prototypes(view, trial)
    arrays = stored_fit(view, trial, FIRST_FIT, MAP_ARRAYS).arrays
    positions = arrays["map_rows"]
    rows = arrays["map_latent"]
    row_labels = view.data.labels[positions]
    prototypes = arrays["map_prototypes"]
    prototype_labels = arrays["prototype_labels"]
    is_live = arrays["map_live"]

    # From here on the rows come first, and then the live prototypes.
    latent = np.vstack([rows, prototypes[is_live]]).astype(np.float64)
    if method == PCA:
        plane = latent[:, :2]  # they are stored along their principal axes
    else:
        plane = umap_plane(latent)
    labels = np.concatenate([row_labels, prototype_labels[is_live]])
    prototype_numbers = [None] * len(rows) + np.flatnonzero(is_live).tolist()
    points = pd.DataFrame(
        {"x": plane[:, 0], "y": plane[:, 1], "label": labels, "prototype": pd.array(prototype_numbers, "Int64")}
    )

    outlines = hulls(rows, plane[: len(rows)], row_labels, prototypes, prototype_labels, is_live)
    chart = latent_chart(points, outlines, view.data.classes, method)
    table = points.assign(label=np.array(view.data.classes)[labels], row=pd.Series(positions, dtype="Int64"))
    caption = (
        f"{len(rows):,} training rows and the live prototypes in the model's own space. A dashed line bounds a class, "
        "and a solid one the rows nearest to its prototypes. Planes differ between models, so compare by diversity."
    )
    if view.snapshot.rows[trial]["coverage"] == 0:
        caption += " Diversity counts only prototypes that lie among the data, so it can be 0 all the same."
    return Panel(f"latent-{trial}", f"The latent map of trial {trial}", caption, table, chart)


def umap_plane(points: Floats) -> Floats:
    """Embed the points in a plane, with the settings of the Pantypes paper."""
    with warnings.catch_warnings(action="ignore"):  # of its optional packages, and that a seed means one thread
        try:
            import umap
        except ImportError:
            raise NotAvailable("UMAP needs an extra: pip install 'protostudy[umap]'.") from None
        plane = umap.UMAP(n_neighbors=25, min_dist=0.99, random_state=0).fit_transform(points)
    return np.asarray(plane, np.float64)
