"""The prototypes of an image study's trials, as PNG files."""

import math

from analysis.figures.gallery import Tile, as_png, gallery
from study.config.space import varying
from study.results.snapshot import Snapshot
from study.results.topics.prototypes import prototype_table
from study.storage.folder import PICTURES
from study.storage.keys import Batch
from trainables.core.images import as_images
from trainables.registry import FAMILIES


def picture(study: Snapshot, batch: Batch, real: bool = True) -> bytes | None:
    """Of the batch's first fit, if that has prototypes. With `real`, the nearest training images stand beside them."""
    folder, trial = study.folder, study.trials[batch.trial]
    stored, images = folder.stored_fits(folder.parts(batch)[0], only=["decoded"]), folder.data.images
    if images is None or not stored or "prototypes" in FAMILIES[trial.model].missing:
        return None
    key, fit = next(iter(stored.items()))
    decoded = as_images(fit.arrays["decoded"], images.shape[1:])
    table = prototype_table(study, [batch], first=True).sort_values("rows", ascending=False, kind="stable")
    tiles = []
    for label in folder.data.classes:
        for row in table[table["label"] == label].to_dict("records"):
            caption = "pruned" if row["pruned"] else str(row["rows"])
            if not math.isnan(row["recurrence"]):
                caption += f" | {row['recurrence']:.0%}"
            nearest = images[row["nearest_row"]] if real else None
            tiles.append(Tile(label, decoded[row["prototype"]], nearest, row["rows"] > 0, caption))
    params = "".join(f", {name} {trial.params[name]}" for name in varying(folder.manifest.spaces[trial.model]))
    where = "refitted on all rows" if batch.purpose == "refit" else f"fold {key.fold + 1}"
    title = f"Trial {trial.number}, {where}: {trial.model}{params}. Under each: training rows won | recurrence."
    return as_png(gallery(title, tiles))


def write_pictures(study: Snapshot) -> None:
    """One for each trial on the front, and one for the refitted model. Those of an earlier front go."""
    folder = study.folder
    if folder.manifest.image_shape is None or study.selection is None:
        return
    batches = {f"trial-{number:04d}.png": Batch("search", number) for number in study.selection.front}
    batches |= dict(zip(["recommended.png"], study.batches_of("refit"), strict=False))
    for old in (*folder.path.glob(f"{PICTURES}/trial-[0-9]*.png"), folder.path / PICTURES / "recommended.png"):
        old.unlink(missing_ok=True)
    for name, batch in batches.items():
        if content := picture(study, batch):
            folder.write(f"{PICTURES}/{name}", content)
