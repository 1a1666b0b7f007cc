"""Studies for the tests: the real schedule and jobs, run in this process without Ray."""

import numpy as np
import pandas as pd
from PIL import Image

import study
from study.fitting.run_job import run_job
from study.prepare import prepared
from study.search.scheduler import Scheduler

QUICK = {"folds": 3, "repeats": 1, "shuffles": 0, "yardsticks": False, "explain": {"background": 10, "pfi_repeats": 3}}
FIXED = {"prototypes_per_class": 1, "volume_scale": 0, "logdet_weight": 0.03}
BRIEF = {"epochs": 12, "batch_size": 8, "latent_size": 8, "prototypes_per_class": [2, 3]}
BRIEF_EXPLAIN = {"background": 4, "rows": 8, "pairs": 2}
LONG = "Concentration of long-chain acylcarnitines in fasting plasma (µmol/L)"
AWKWARD = ("<b>x</b>", "a.b[0]", "=1+1", "50%_x", "*y* $z$ \\ 'q\"", LONG)


def run_here(out, at_once=1, stop_after=None, **fields):
    """With `at_once` above 1, that many jobs are open together and end in a random order."""
    rng, running, done = np.random.default_rng(at_once), [], 0
    with prepared({**QUICK, "out": out, **fields}) as folder:
        schedule = Scheduler(folder, lambda done, total: None)
        while done != stop_after:
            while len(running) < at_once and (job := schedule.take()):
                running.append(job)
            if not running:
                break
            job = running.pop(rng.integers(len(running)))
            schedule.deliver(job, run_job(folder.data, job))
            done += 1
    return study.load(out)


def patients(count=90, seed=0):
    """`marker` alone tells the diagnosis; there are gaps, a text column, an ID and a sensitive column."""
    rng = np.random.default_rng(seed)
    ill = np.arange(count) % 3 == 0
    frame = pd.DataFrame(rng.normal(size=(count, 4)).round(4), columns=["a", "b", "marker", "c"])
    frame["marker"] = (frame["marker"] + 3 * ill).round(4)
    frame.loc[::11, "a"] = np.nan
    return frame.assign(
        ward=rng.choice(["north", "south", "=east"], count),
        sex=rng.choice(["f", "m"], count),
        code=[f"P{seed}-{number}" for number in range(count)],
        diagnosis=np.where(ill, "ill", "well"),
    )


def planted(informative, shift, count=300, seed=0):
    """Twelve normal features, of which the first few lie `shift` apart between two equal classes."""
    labels = np.arange(count) % 2
    rows = np.random.default_rng(seed).normal(size=(count, 12))
    rows[:, :informative] += shift * labels[:, None]
    return pd.DataFrame(rows, columns=[f"x{number}" for number in range(12)]).assign(y=labels)


def awkward_table():
    frame = planted(3, 1.5, 120).iloc[:, [*range(len(AWKWARD)), -1]].set_axis([*AWKWARD, "y"], axis=1)
    more = {"<u>sex</u>": ["<b>f</b>", "m_%", "m_%"] * 40, "code": [f"=P{number}" for number in range(120)]}
    return frame.assign(y=np.array(["<i>ill</i>", "=2+2"])[frame["y"]], **more)


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def save_image(path, image):
    """Always as PNG, which loses nothing, whatever the name says."""
    path.parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(image.squeeze()).save(path, "PNG")


def save_classes(folder, images, labels, prefix=""):
    for number, (image, label) in enumerate(zip(images, labels, strict=True)):
        save_image(folder / str(label) / f"{prefix}{number:02d}.png", image)
