"""Heat maps with a known answer: a small mark, planted in real photographs, gives the class away.

    python -m benchmarks.photographs PHOTOGRAPHS OUT [ENCODER]

It runs a default study of the marked photographs and one with shuffled labels, and counts how often the maps of
further shuffles would pass the check `halves`.
"""

import sys
from pathlib import Path

import numpy as np
import pandas as pd
from PIL import Image, ImageDraw

import study
from analysis.images.map_checks import agreement
from analysis.performance.selection import MIN_MAP_HALVES
from study.data.dataset import Dataset
from study.fitting.maps import margin_maps
from study.results.snapshot import Snapshot
from study.results.topics.images.heat_maps import HeatMaps, stored_map
from study.storage.folder import StudyFolder
from trainables.core.protocols import TrainingData
from trainables.registry import FAMILIES

N_IMAGES = 400
SIDE = 224
MARK = 32  # pixels a side: a 49th of the image
N_SHUFFLES = 200
N_HELD_OUT = 24  # as many as one fold checks


def plant_marks(photographs: Path, folder: Path, rng: np.random.Generator) -> pd.DataFrame:
    """Save random photographs, and list them. Every other one gets a label `R` in a random place, as on an X-ray."""
    files = rng.choice(sorted(photographs.rglob("*.jpg")), N_IMAGES, replace=False)
    folder.mkdir(parents=True, exist_ok=True)
    rows = []
    for number, file in enumerate(files):
        image = Image.open(file).convert("RGB").resize((SIDE, SIDE))
        left, top = rng.integers(SIDE - MARK, size=2).tolist()
        is_marked = number % 2 == 1
        if is_marked:
            draw = ImageDraw.Draw(image)
            draw.rectangle((left, top, left + MARK, top + MARK), fill="black")
            draw.text((left + MARK / 2, top + MARK / 2), "R", fill="white", anchor="mm", font_size=MARK - 2)
        image.save(folder / f"{number}.png")
        rows.append({"file": f"{number}.png", "mark": "yes" if is_marked else "no", "left": left, "top": top})
    return pd.DataFrame(rows)


def run_study(table: pd.DataFrame, out: Path, name: str, encoder: str) -> Snapshot:
    """Run a default study, and print what it says of its maps."""
    labels = out / "images" / f"{name}.csv"
    table[["file", "mark"]].to_csv(labels, index=False)
    summary = study.run_study(data=labels, target="mark", encoder=encoder, out=out / name).summary
    print(f"{name}: {summary['findings']['accuracy']}\n{summary['findings']['maps']}")
    return Snapshot(StudyFolder(out / name))


def share_on_mark(snapshot: Snapshot, marks: pd.DataFrame, trial: int) -> float:
    """The share of the checked images with a mark whose hottest patch overlaps it."""
    hits = []
    checked = snapshot.topic(HeatMaps).by_image[trial]
    has_mark = marks["mark"].to_numpy()[checked["row"]] == "yes"
    for entry in checked[has_mark].to_dict("records"):
        heat = stored_map(entry)
        patch_side = SIDE / len(heat)
        patch_corner = patch_side * np.array(np.unravel_index(heat.argmax(), heat.shape))
        mark_corner = marks.loc[entry["row"], ["top", "left"]].to_numpy(float)
        hits.append(((patch_corner < mark_corner + MARK) & (mark_corner < patch_corner + patch_side)).all())
    return float(np.mean(hits))


def halves_of_a_shuffle(data: Dataset, rng: np.random.Generator) -> float:
    """For the setting whose maps recur most easily: few components, and one prototype a class."""
    labels = rng.permutation(data.labels)
    held_out = np.sort(rng.choice(data.embedded.kept_rows, N_HELD_OUT, replace=False))
    training = rng.permutation(np.setdiff1d(np.arange(len(labels)), held_out))
    maps = []
    for half in np.array_split(training, 2):
        preprocessor = data.fit_preprocessor(half, {"components": 16})
        problem = TrainingData(preprocessor.transform(data, half), labels[half], seed=0)
        [fitted] = FAMILIES["gmlvq"].train([problem], {"prototypes_per_class": 1, "logdet_weight": 0.3}, "cpu")
        maps.append(margin_maps(fitted.model, preprocessor, data.for_maps(held_out), labels[held_out]))
    return float(agreement(*maps).mean())


def main(photographs: str, out: str, encoder: str = "facebook/dinov2-small") -> None:
    """Print the three results."""
    rng = np.random.default_rng(0)
    marks = plant_marks(Path(photographs), Path(out, "images"), rng)
    marked = run_study(marks, Path(out), "marked", encoder)
    for trial in marked.topic(HeatMaps).by_image:
        print(f"Trial {trial}: the peak lies on the mark in {share_on_mark(marked, marks, trial):.1%} of the images")

    run_study(marks.assign(mark=rng.permutation(marks["mark"])), Path(out), "shuffled", encoder)
    halves = np.array([halves_of_a_shuffle(marked.folder.data, rng) for _ in range(N_SHUFFLES)])
    n_passed = int(np.sum(halves >= MIN_MAP_HALVES))
    print(f"{n_passed} of {N_SHUFFLES} shuffles pass halves; mean {halves.mean():.2f}, greatest {halves.max():.2f}")


if __name__ == "__main__":
    main(*sys.argv[1:])
