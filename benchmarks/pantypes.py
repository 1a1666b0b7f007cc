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
from study.reporting.panels.base import Panel, StudyView
from study.reporting.panels.latent import latent_map, umap_plane
from study.results.snapshot import Snapshot
from study.storage.folder import StudyFolder
from study.storage.keys import Batch
from trainables.core.images import Pixels, as_images
from trainables.core.protocols import FittedModel
from trainables.registry import FAMILIES

VAES = ("protovae", "panvae")
DATA_SETS = ("mnist", "fashion-mnist", "quickdraw")
NEAREST_SHARE = 100 / 6000  # of a class, for each prototype
NEAR_A_PROTOTYPE = "nearest to a prototype"


@dataclass(frozen=True)
class Fit:
    """One stored fit of a study's search. `measures` is its row of the `fits` table."""

    folder: StudyFolder
    family: str
    params: dict
    model: FittedModel
    measures: pd.Series

    def embedded(self, positions: np.ndarray) -> np.ndarray:
        """Return the study's images at these positions in the model's latent space."""
        images = Pixels(np.asarray(self.folder.data.images), positions)
        return by_block(self.model.embed, images)

    def tiles(self, line: str, classes: list[str]) -> Iterator[Tile]:
        """Yield the decoded prototypes of some classes, for the line of a gallery with that name."""
        data = self.folder.data
        images = as_images(self.model.decoded, data.images.shape[1:])
        for image, label, kept in zip(images, self.model.prototype_labels, self.model.kept, strict=True):
            if data.classes[label] in classes:
                yield Tile(label=line, decoded=image, nearest=None, live=kept, caption="")


def fits(folder: StudyFolder, first_only: bool = False) -> Iterator[Fit]:
    """Yield the search's fits in the order of the spec's models; all of each trial, or only its first."""
    for trial in sorted(folder.trials(), key=lambda trial: folder.spec.model.index(trial.model)):
        parts = folder.parts(Batch("search", trial.number))
        if first_only:
            parts = parts[:1]
        for part in parts:
            for stored in folder.stored_fits(part).values():
                model = FAMILIES[trial.model].restore(stored.arrays, trial.params)
                yield Fit(folder, trial.model, trial.params, model, folder.fits(part).iloc[0])


def official_test_rows(folder: StudyFolder) -> np.ndarray:
    return np.arange(folder.data.n_study_rows, len(folder.data.rows))


def print_table(title: str, records: list[dict], key: str) -> None:
    """Print the mean and the standard deviation of each figure, over the records with the same `key`."""
    grouped = pd.DataFrame(records).groupby(key, sort=False)
    table = grouped.agg(lambda values: f"{values.mean():.2f} ± {values.std():.2f}")
    print(title, table.to_string(), "", sep="\n", flush=True)


def save(chart: alt.TopLevelMixin, path: Path) -> None:
    panel = Panel(path.stem, "", "", pd.DataFrame(), chart, wide=True)
    path.write_bytes(figure_file(panel, path.suffix))


def accuracy(name: str, folder: StudyFolder) -> None:
    """Print Tables 1 and 2, on the official test set, or without one on each fit's held-out fold."""
    test = official_test_rows(folder)
    records = []
    for fit in fits(folder):
        if len(test) > 0:
            predicted = fit.model.classify(fit.embedded(test))
            share_correct = np.mean(predicted == folder.data.labels[test])
        else:
            share_correct = fit.measures["accuracy"]
        measures = fit.measures[["davies_bouldin", "live_prototypes", "coverage"]]
        records.append({"model": fit.family, "accuracy": 100 * share_correct, **measures})
    print_table(f"Tables 1 and 2, {name}", records, "model")


def by_epoch(folders: dict[str, StudyFolder], out: Path) -> None:
    """Draw Figure 3, the Davies-Bouldin index by epoch."""
    tables = []
    for name, folder in folders.items():
        for trial in folder.trials():
            if trial.model in VAES:
                epochs = folder.table(Batch("search", trial.number), "epochs")
                tables.append(epochs.assign(data=name, model=trial.model))
    base = alt.Chart(width=230, height=180).encode(x="epoch:Q", color=coloured("model", list(VAES)))
    band = base.mark_errorband(extent="stdev").encode(y=alt.Y("davies_bouldin:Q", title="Davies-Bouldin"))
    line = base.mark_line().encode(y="mean(davies_bouldin):Q")
    chart = alt.layer(band, line, data=pd.concat(tables)).facet(column=alt.Column("data:N", title=None))
    save(chart.resolve_scale(y="independent"), out / "epochs.png")


def latent(folder: StudyFolder, out: Path) -> None:
    """Draw Figure 1, the latent maps and the prototypes of two digits."""
    view = StudyView(Snapshot(folder))
    maps = []
    for trial in folder.trials():
        if trial.model in VAES:
            chart = latent_map(view, trial.number, "UMAP").chart
            maps.append(chart.properties(title=trial.model, width=400, height=400))
    save(alt.hconcat(*maps), out / "latent.png")

    tiles = []
    for fit in fits(folder, first_only=True):
        if fit.family in VAES:
            tiles.extend(fit.tiles(fit.family, ["1", "9"]))
    gallery("MNIST", tiles).save(out / "digits.png")


def scale_name(fit: Fit) -> str:
    """Name a fit for its family and the scale of its diversity loss."""
    parameter = "volume_scale" if fit.family == "panvae" else "orthonormality_scale"
    return f"{fit.family} {fit.params[parameter]:g}"


def scales(folder: StudyFolder, out: Path) -> None:
    """Print and draw Figure 2, the prototypes by the scale of the diversity loss.

    `spread` is the RMS difference of decoded prototypes from their class's mean, on pixels in [−1, 1].
    """
    records = []
    for fit in fits(folder):
        by_class = fit.model.decoded.reshape(len(folder.data.classes), fit.params["prototypes_per_class"], -1)
        records.append(
            {
                "scale": scale_name(fit),
                "accuracy": 100 * fit.measures["accuracy"],
                "spread": np.sqrt(by_class.var(axis=1).mean()),
                **fit.measures[["coverage", "live_prototypes"]],
            }
        )
    print_table("Figure 2", records, "scale")

    tiles = []
    for fit in fits(folder, first_only=True):
        tiles.extend(fit.tiles(scale_name(fit), ["Sneaker", "Bag", "Ankle boot"]))
    gallery("Fashion-MNIST, by the scale of the diversity loss", tiles).save(out / "scales.png")


def bags(folder: StudyFolder, out: Path) -> None:
    """Print and draw Figure 4, how much of all the bags in the study's folder the prototypes cover."""
    label = folder.data.classes.index("Bag")
    bag_rows = np.flatnonzero(folder.data.labels == label)
    n_nearest = round(NEAREST_SHARE * len(bag_rows))
    records = []
    charts = {}
    for fit in fits(folder):
        if fit.family not in VAES:
            continue
        embedded = fit.embedded(bag_rows)
        prototypes = fit.model.prototypes[fit.model.kept & (fit.model.prototype_labels == label)]
        covered = np.unique(cdist(embedded, prototypes).argsort(axis=0)[:n_nearest])
        plane = umap_plane(embedded)
        percent = 100 * area(plane[covered]) / area(plane)
        records.append({"model": fit.family, "covered": percent})
        if fit.family not in charts:
            charts[fit.family] = bag_chart(plane, covered, f"{fit.family}: {percent:.0f}%")
    print_table("Figure 4", records, "model")
    save(alt.hconcat(*charts.values()), out / "bags.png")


def bag_chart(plane: np.ndarray, covered: np.ndarray, title: str) -> alt.Chart:
    """Draw the bags in a plane, with the covered ones on top."""
    dots = pd.DataFrame(plane, columns=["x", "y"]).assign(bag="other")
    dots.loc[covered, "bag"] = NEAR_A_PROTOTYPE
    chart = alt.Chart(dots.sort_values("bag", ascending=False), title=title, width=300, height=260)
    return chart.mark_circle(size=12).encode(
        x=alt.X("x:Q", axis=None, scale=alt.Scale(zero=False)),
        y=alt.Y("y:Q", axis=None, scale=alt.Scale(zero=False)),
        color=coloured("bag", ["other", NEAR_A_PROTOTYPE]),
    )


def faces(folder: StudyFolder, out: Path) -> None:
    """Print Table 3, on the test rows, and draw Figure 5."""
    data = folder.data
    test = official_test_rows(folder)
    race = data.sensitive["race"].iloc[test]
    race_numbers, _ = pd.factorize(race)
    gender = data.rows["label"].iloc[test].str.lower()
    records = []
    for fit in fits(folder):
        embedded = fit.embedded(test)
        correct = fit.model.classify(embedded) == data.labels[test]
        percent_correct = np.where(correct, 100, 0)
        white_men = percent_correct[(race == "White") & (gender == "male")].mean()
        black_women = percent_correct[(race == "Black") & (gender == "female")].mean()
        distances = fit.model.distances(embedded)[:, fit.model.kept]
        records.append(
            {
                "model": fit.family,
                "all": percent_correct.mean(),
                "White male": white_men,
                "Black female": black_women,
                "gap": white_men - black_women,
                "entropy": group_entropy(distances, race_numbers),
                "kept": fit.model.kept.sum(),
            }
        )
    print_table("Table 3", records, "model")

    tiles = []
    for fit in fits(folder, first_only=True):
        for name in data.classes:
            tiles.extend(tile for tile in fit.tiles(f"{fit.family} {name}", [name]) if tile.live)
    gallery("The prototypes that pruning kept", tiles).save(out / "faces.png")


def main(runs: Path, out: Path) -> None:
    out.mkdir(parents=True, exist_ok=True)
    folders = {path.name: StudyFolder(path) for path in sorted(runs.iterdir())}
    data_sets = {name: folders[name] for name in DATA_SETS if name in folders}
    if data_sets:
        by_epoch(data_sets, out)
    for name, folder in data_sets.items():
        accuracy(name, folder)

    figures = {"mnist": latent, "scales": scales, "fashion-mnist": bags, "fairface": faces}
    for name, draw in figures.items():
        if name in folders:
            draw(folders[name], out)


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
