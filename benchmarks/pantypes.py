"""The tables and figures of the Pantypes paper, from the search's fits of the studies in examples/pantypes.

    python -m benchmarks.pantypes RUNS OUT

RUNS holds each study under its spec's name. Figures go to OUT. It needs the `umap` extra.
"""

import sys
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import altair as alt
import numpy as np
import pandas as pd
from scipy.spatial.distance import cdist

from analysis.arrays import by_block
from analysis.figures.gallery import Tile, gallery
from analysis.figures.style import coloured
from analysis.prototypes.diversity import area, group_entropy
from study.reporting.figure_files import figure_file
from study.reporting.panels.base import Opened, Panel
from study.reporting.panels.prototypes import latent_map, umap_plane
from study.results.snapshot import Snapshot
from study.storage.folder import StudyFolder
from study.storage.keys import Batch
from trainables.core.images import Pixels, as_images
from trainables.core.protocols import FittedModel
from trainables.registry import FAMILIES

VAES, SETS = ("protovae", "panvae"), ("mnist", "fashion-mnist", "quickdraw")
NEAREST_SHARE = 100 / 6000  # of a class, for each prototype


@dataclass(frozen=True)
class Fit:
    """`measures` is its row of the `fits` table."""

    folder: StudyFolder
    family: str
    params: dict
    model: FittedModel
    measures: pd.Series

    def embedded(self, positions: np.ndarray) -> np.ndarray:
        return by_block(self.model.embed, Pixels(np.asarray(self.folder.data.images), positions))

    def tiles(self, line: str, classes: list[str]) -> Iterator[Tile]:
        data, model = self.folder.data, self.model
        for image, label, kept in zip(
            as_images(model.decoded, data.images.shape[1:]), model.prototype_labels, model.kept, strict=True
        ):
            if data.classes[label] in classes:
                yield Tile(line, image, None, kept, "")


def fits(folder: StudyFolder, first: bool = False) -> Iterator[Fit]:
    for trial in sorted(folder.trials(), key=lambda trial: folder.spec.model.index(trial.model)):
        for part in folder.parts(Batch("search", trial.number))[: 1 if first else None]:
            for stored in folder.stored_fits(part).values():
                model = FAMILIES[trial.model].restore(stored.arrays, trial.params)
                yield Fit(folder, trial.model, trial.params, model, folder.fits(part).iloc[0])


def show(title: str, rows: list[dict], *keys: str) -> None:
    table = pd.DataFrame(rows).groupby(list(keys), sort=False).agg(lambda own: f"{own.mean():.2f} ± {own.std():.2f}")
    print(title, table.to_string(), "", sep="\n", flush=True)


def save(chart: alt.TopLevelMixin, path: Path) -> None:
    path.write_bytes(figure_file(Panel(path.stem, "", "", pd.DataFrame(), chart, wide=True), path.suffix))


def accuracy(name: str, folder: StudyFolder) -> None:
    """On the official test set, or without one on the fit's held-out fold."""
    data, rows = folder.data, []
    test = np.arange(data.n_study_rows, len(data.rows))
    for fit in fits(folder):
        right = fit.model.classify(fit.embedded(test)) == data.labels[test] if len(test) else fit.measures["accuracy"]
        measures = fit.measures[["davies_bouldin", "live_prototypes", "coverage"]]
        rows.append({"model": fit.family, "accuracy": 100 * np.mean(right), **measures})
    show(f"Tables 1 and 2, {name}", rows, "model")


def by_epoch(folders: dict[str, StudyFolder], out: Path) -> None:
    """Figure 3."""
    lines = pd.concat(
        folder.table(Batch("search", trial.number), "epochs").assign(data=name, model=trial.model)
        for name, folder in folders.items()
        for trial in folder.trials()
        if trial.model in VAES
    )
    base = alt.Chart(width=230, height=180).encode(x="epoch:Q", color=coloured("model", list(VAES)))
    band = base.mark_errorband(extent="stdev").encode(y=alt.Y("davies_bouldin:Q", title="Davies-Bouldin"))
    chart = alt.layer(band, base.mark_line().encode(y="mean(davies_bouldin):Q"), data=lines)
    save(chart.facet(column=alt.Column("data:N", title=None)).resolve_scale(y="independent"), out / "epochs.png")


def latent(folder: StudyFolder, out: Path) -> None:
    """Figure 1."""
    opened = Opened(Snapshot(folder))
    trials = [trial for trial in folder.trials() if trial.model in VAES]
    maps = [latent_map(opened, t.number, "UMAP").chart.properties(title=t.model, width=400, height=400) for t in trials]
    save(alt.hconcat(*maps), out / "latent.png")
    tiles = [tile for fit in fits(folder, True) if fit.family in VAES for tile in fit.tiles(fit.family, ["1", "9"])]
    gallery("MNIST", tiles).save(out / "digits.png")


def scales(folder: StudyFolder, out: Path) -> None:
    """Figure 2. `spread` is the RMS difference of decoded prototypes from their class's mean, on pixels in [−1, 1]."""

    def name(fit: Fit) -> str:
        return f"{fit.family} {fit.params['volume_scale' if fit.family == 'panvae' else 'orthonormality_scale']:g}"

    rows = []
    for fit in fits(folder):
        by_class = fit.model.decoded.reshape(len(folder.data.classes), fit.params["prototypes_per_class"], -1)
        measures = fit.measures[["coverage", "live_prototypes"]]
        spread = np.sqrt(by_class.var(axis=1).mean())
        rows.append({"scale": name(fit), "accuracy": 100 * fit.measures["accuracy"], "spread": spread, **measures})
    show("Figure 2", rows, "scale")
    tiles = [tile for fit in fits(folder, True) for tile in fit.tiles(name(fit), ["Sneaker", "Bag", "Ankle boot"])]
    gallery("Fashion-MNIST, by the scale of the diversity loss", tiles).save(out / "scales.png")


def bags(folder: StudyFolder, out: Path) -> None:
    """Figure 4, on all bags in the study's folder."""
    label, rows, panels = folder.data.classes.index("Bag"), [], {}
    for fit in (fit for fit in fits(folder) if fit.family in VAES):
        points = fit.embedded(np.flatnonzero(folder.data.labels == label))
        own = fit.model.prototypes[fit.model.kept & (fit.model.prototype_labels == label)]
        near = np.unique(cdist(points, own).argsort(axis=0)[: round(NEAREST_SHARE * len(points))])
        plane = umap_plane(points)
        rows.append({"model": fit.family, "covered": (share := 100 * area(plane[near]) / area(plane))})
        dots = pd.DataFrame(plane, columns=["x", "y"]).assign(bag="other")
        dots.loc[near, "bag"] = "nearest to a prototype"
        panels.setdefault(fit.family, (dots, share))
    show("Figure 4", rows, "model")
    place = {"axis": None, "scale": alt.Scale(zero=False)}
    charts = [
        alt.Chart(dots.sort_values("bag", ascending=False), title=f"{family}: {share:.0f}%", width=300, height=260)
        .mark_circle(size=12)
        .encode(
            color=coloured("bag", ["other", "nearest to a prototype"]), x=alt.X("x:Q", **place), y=alt.Y("y:Q", **place)
        )
        for family, (dots, share) in panels.items()
    ]
    save(alt.hconcat(*charts), out / "bags.png")


def faces(folder: StudyFolder, out: Path) -> None:
    """Table 3 and Figure 5, on the test rows."""
    data, rows = folder.data, []
    test = np.arange(data.n_study_rows, len(data.rows))
    race, gender = data.sensitive["race"].iloc[test], data.rows["label"].iloc[test].str.lower()
    for fit in fits(folder):
        embedded = fit.embedded(test)
        right = 100 * (fit.model.classify(embedded) == data.labels[test])
        men, women = (right[(race == r) & (gender == g)].mean() for r, g in (("White", "male"), ("Black", "female")))
        entropy = group_entropy(fit.model.distances(embedded)[:, fit.model.kept], pd.factorize(race)[0])
        figures = {"all": right.mean(), "White male": men, "Black female": women, "gap": men - women}
        rows.append({"model": fit.family, **figures, "entropy": entropy, "kept": fit.model.kept.sum()})
    show("Table 3", rows, "model")
    lines = [(fit, name) for fit in fits(folder, True) for name in data.classes]
    tiles = [tile for fit, name in lines for tile in fit.tiles(f"{fit.family} {name}", [name]) if tile.live]
    gallery("The prototypes that pruning kept", tiles).save(out / "faces.png")


def main(runs: Path, out: Path) -> None:
    out.mkdir(parents=True, exist_ok=True)
    folders = {path.name: StudyFolder(path) for path in sorted(runs.iterdir())}
    if sets := {name: folders[name] for name in SETS if name in folders}:
        by_epoch(sets, out)
    for name, folder in sets.items():
        accuracy(name, folder)
    for name, figure in {"mnist": latent, "scales": scales, "fashion-mnist": bags, "fairface": faces}.items():
        if name in folders:
            figure(folders[name], out)


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
