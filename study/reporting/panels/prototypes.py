"""Exhibits of a trial's prototypes. All but the course by epoch show its first fit."""

import warnings

import numpy as np
import pandas as pd

from analysis.arrays import Floats
from analysis.figures import prototypes as figure
from analysis.prototypes import projection as latent
from study.data.dataset import Dataset
from study.data.preprocessing import TablePreprocessor
from study.reporting.panels.base import NotAvailable, Opened, Panel
from study.reporting.prototype_pictures import picture
from study.results.topics.prototypes import prototype_table
from study.storage.folder import StoredFit
from study.storage.keys import Batch, FitKey
from trainables.registry import FAMILIES

MAX_FEATURES, MAX_PROTOTYPES = 20, 50
METHODS = ("PCA", "UMAP")
_UNSTORED = "Trial {0} was stored without this. Delete batches/search-{0:04d}*, and the next run makes it again."


def finding(opened: Opened, trial: int | None = None) -> str:
    row = opened.study.rows[opened.trial(trial)]
    if lack := FAMILIES[row["model"]].missing.get("prototypes"):
        return f"Trial {row['trial']} has nothing to show here: {lack}."
    total = row["prototypes_per_class"] * len(opened.study.folder.data.classes)
    text = f"In trial {row['trial']}, on average {row['live_prototypes']:.3g} of {total} prototypes are live. They "
    if np.isnan(row["coverage"]):
        return text + f"explain {row['explained']:.0%} of the variance within classes."
    return text + f"cover {row['coverage']:.0%} of their classes, where random rows cover {row['random_coverage']:.0%}."


def with_prototypes(opened: Opened, trial: int | None) -> int:
    """`Opened.trial`, if that has prototypes."""
    trial = opened.trial(trial)
    if "prototypes" in FAMILIES[opened.study.trials[trial].model].missing:
        raise NotAvailable("This needs a trial with prototypes; select one of another model.")
    return trial


def stored_fit(opened: Opened, trial: int, key: FitKey, *names: str) -> StoredFit:
    """A fit of the search with those arrays."""
    folder = opened.study.folder
    parts = folder.parts(Batch("search", trial))
    place = (key.repeat * folder.spec.folds + key.fold) * folder.spec.seeds + key.seed
    fit = folder.stored_fits(parts[place % len(parts)], only=names)[key]
    if len(fit.arrays) < len(names):
        raise NotAvailable(_UNSTORED.format(trial))
    return fit


def cell_texts(values: pd.DataFrame, digits: int = 6) -> pd.DataFrame:
    """Numbers and categories as text, so that they can share a column."""

    def text(cell: str | float) -> str:
        if isinstance(cell, str):
            return cell
        return "" if np.isnan(cell) else f"{float(f'{cell:.{digits}g}'):.15g}"

    return values.map(text)


def decoded(opened: Opened, trial: int | None = None, real: bool = True) -> Panel:
    """With `real`, the nearest training rows stand beside the prototypes."""
    study, trial = opened.study, with_prototypes(opened, trial)
    if not real and FAMILIES[study.trials[trial].model].real_prototypes:
        raise NotAvailable("This model's prototypes are training images.")
    data, batch, title = study.folder.data, Batch("search", trial), f"The prototypes of trial {trial}"
    if (table := prototype_table(study, [batch], first=True)).empty:
        raise NotAvailable(_UNSTORED.format(trial))
    table = table[["prototype", "label", "pruned", "rows", "recurrence", *["nearest_row", "nearest_id"] * real]]
    caption = "Of the first fold. A prototype that is pruned or wins no row is crossed out."
    fit = stored_fit(opened, trial, FitKey(0, 0, 0), "decoded")
    if not isinstance(fit.preprocessor, TablePreprocessor):
        return Panel(f"prototypes-{trial}", title, caption, table, picture=picture(study, batch, real))

    names = [f"{label} #{number}" for number, label in zip(table["prototype"], table["label"], strict=True)]
    values = fit.preprocessor.show(fit.arrays["decoded"]).set_axis(names)
    table = table.set_axis(names)
    chart = figure.value_chart(_cells(opened, trial, values, table["rows"]))
    caption += " Values in features that the model ignores mean little."
    if len(study.features) > MAX_FEATURES or len(table) > MAX_PROTOTYPES:
        caption += " Only the leading features and prototypes are drawn."
    return Panel(f"prototypes-{trial}", title, caption, _beside(data, values, table), chart, wide=True)


def _beside(data: Dataset, values: pd.DataFrame, prototypes: pd.DataFrame) -> pd.DataFrame:
    """One row a feature. Each prototype has a column, followed by one for its nearest row if that is given."""
    texts, columns = cell_texts(values), {}
    for name, own in prototypes.iterrows():
        recurrence = "" if np.isnan(own["recurrence"]) else f"{own['recurrence']:.0%}"
        columns[name] = ["", "pruned" if own["pruned"] else str(own["rows"]), recurrence, *texts.loc[str(name)]]
        if (row := own.get("nearest_row")) is not None:
            columns[f"nearest to {name}"] = [data.names[row], "", "", *cell_texts(data.features.iloc[[row]]).iloc[0]]
    table = pd.DataFrame({"feature": ["(row)", "(training rows won)", "(recurrence)", *values.columns], **columns})
    return table if "nearest_row" in prototypes else table.iloc[1:]


def _cells(opened: Opened, trial: int, values: pd.DataFrame, won: pd.Series) -> pd.DataFrame:
    """For `figure.value_chart`. Features lead by the trial's first profile, or else by how far prototypes differ."""
    numbers = opened.study.folder.data.study_features.select_dtypes("number")
    standard = (values[numbers.columns] - numbers.mean()) / numbers.std().where(lambda sd: sd > 0)
    standard = standard.reindex(columns=values.columns).astype(float)
    profiles = next(iter(opened.study.search_profiles(trial).values()), None)
    sizes = standard.std() if profiles is None else pd.Series(profiles.values.mean(axis=0), values.columns)
    features = sizes.sort_values(ascending=False, kind="stable").index[:MAX_FEATURES]
    drawn = won.index[won.rank(method="first", ascending=False) <= MAX_PROTOTYPES]
    texts = cell_texts(values[features], 3)
    cells = [(p, won[p] > 0, f, texts.loc[p, f], standard.loc[p, f]) for f in features for p in drawn]
    return pd.DataFrame(cells, columns=["prototype", "live", "feature", "value", "standardised"])


def latent_map(opened: Opened, trial: int | None = None, method: str = "PCA") -> Panel:
    study, trial = opened.study, with_prototypes(opened, trial)
    names = ("map_rows", "map_latent", "map_prototypes", "map_live", "prototype_labels")
    arrays = stored_fit(opened, trial, FitKey(0, 0, 0), *names).arrays
    positions, rows, prototypes, live, owners = (arrays[name] for name in names)
    labels, both = study.folder.data.labels[positions], np.vstack([rows, prototypes[live]]).astype(np.float64)
    plane = both[:, :2] if method == "PCA" else umap_plane(both)
    points = pd.DataFrame({"x": plane[:, 0], "y": plane[:, 1], "label": np.concatenate([labels, owners[live]])})
    points["prototype"] = pd.array([None] * len(rows) + np.flatnonzero(live).tolist(), "Int64")
    hulls = latent.hulls(rows, plane[: len(rows)], labels, prototypes, owners, live)
    classes = study.folder.data.classes
    caption = (
        f"{len(rows):,} training rows and the live prototypes in the model's own space. A dashed line bounds a class, "
        "and a solid one the rows nearest to its prototypes. Planes differ between models, so compare by diversity."
    )
    table = points.assign(label=np.array(classes)[points["label"]], row=pd.Series(positions, dtype="Int64"))
    chart = figure.latent_chart(points, hulls, classes, method)
    return Panel(f"latent-{trial}", f"The latent map of trial {trial}", caption, table, chart, wide=True)


def umap_plane(points: Floats) -> Floats:
    """With the settings of the Pantypes paper."""
    with warnings.catch_warnings(action="ignore"):  # of its optional packages, and that a seed means one thread
        try:
            from umap import UMAP
        except ImportError:
            raise NotAvailable("UMAP needs an extra: pip install 'protostudy[umap]'.") from None
        return np.asarray(UMAP(n_neighbors=25, min_dist=0.99, random_state=0).fit_transform(points), np.float64)


def epochs(opened: Opened, trial: int | None = None, panel: str = "Davies-Bouldin") -> Panel:
    trial = with_prototypes(opened, trial) if panel == "Davies-Bouldin" else opened.trial(trial)
    if (table := opened.study.folder.table(Batch("search", trial), "epochs")) is None:
        raise NotAvailable(_UNSTORED.format(trial))
    caption = "One line a fit." + " Lower means tighter, better separated clusters." * (panel == "Davies-Bouldin")
    title = f"{panel[0].upper()}{panel[1:]} by epoch in trial {trial}"
    return Panel(f"epochs-{trial}", title, caption, table, figure.epoch_chart(table, panel))
