"""Studies for the tests: the real scheduler and jobs, run in this process, and small data to run them on."""

from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from PIL import Image

import study
from study.execution.checkpoints import CheckpointFolder
from study.execution.in_process import InProcessExecutor
from study.prepare import prepared
from study.search.embedding import EmbeddingSource, embed
from study.search.orders import carry_out
from study.search.scheduler import Scheduler
from study.storage.batch_files import CONTENTS
from study.storage.folder import CHECKPOINTS, PARTIAL, StudyFolder

FORMAT_1 = Path(__file__).parents[1] / "folders/format-1"
QUICK = {
    "folds": 3,
    "repeats": 1,
    "shuffles": 0,
    "halves": 0,
    "panels": False,
    "learning_curve": False,
    "bootstraps": 0,
    "yardsticks": False,
    "explain": {"background": 10, "pfi_repeats": 3},
}
FIXED = {"prototypes_per_class": 1, "volume_scale": 0, "logdet_weight": 0.03}
BRIEF = {"epochs": 12, "batch_size": 8, "latent_size": 8, "prototypes_per_class": [2, 3]}
BRIEF_EXPLAIN = {"background": 4, "rows": 8, "pairs": 2}
# The tables and figures that need a study with something special, and the fixture that has it.
FIXTURE_FOR = {
    "class_profiles": "localised",
    **dict.fromkeys(["maps", "near_duplicates"], "encoded"),
    **dict.fromkeys(["families", "family_features"], "rivals"),
    **dict.fromkeys(["covariates", "sites", "panels", "panel_features", "learning_curve", "instability"], "confounded"),
}
LONG = "Concentration of long-chain acylcarnitines in fasting plasma (µmol/L)"
AWKWARD = ("<b>x</b>", "a.b[0]", "=1+1", "50%_x", "*y* $z$ \\ 'q\"", LONG)


class _Halt(BaseException):
    """Ends a run at once, past the executor's retries. Its cause is a job's error, if that is the reason."""


class _StoppingScheduler(Scheduler):
    """Halts the run once `stop_after` batches are stored, before a further trial is proposed."""

    def __init__(self, folder, stop_after):
        super().__init__(folder, lambda done, total: None)
        self.stop_after = stop_after
        self.n_delivered = 0

    def take(self):
        if self.n_delivered == self.stop_after:
            self.flush()
            raise _Halt
        return super().take()

    def deliver(self, job, files):
        super().deliver(job, files)
        self.n_delivered += job.piece is None


def run_here(out, at_once=1, stop_after=None, **fields):
    """Run a quick study in this process, and open it. An error in a job is raised, and not tried again.

    With `at_once` above 1, that many jobs are open together and end in a random order. With `stop_after`, the run
    ends after that many jobs, as if it were interrupted.
    """
    executor = InProcessExecutor(at_once, pick=np.random.default_rng(at_once).integers)
    with prepared({**QUICK, "out": out, **fields}) as folder:
        if folder.awaits_embedding:
            embed_here(folder)
            folder = StudyFolder(folder.path)

        def work(job, checkpointer):
            try:
                return carry_out(folder, job)
            except Exception as error:
                raise _Halt from error

        scheduler = _StoppingScheduler(folder, stop_after)
        scheduler.workers = executor.n_workers
        try:
            executor.run(scheduler, work, checkpoints_of(folder))
        except _Halt as halt:
            if halt.__cause__ is not None:
                raise halt.__cause__ from None
    return study.load(out)


def embed_here(folder):
    """Embed a prepared study's images in this process."""
    source = EmbeddingSource(folder, lambda done, total: None)
    InProcessExecutor(1).run(source, partial(embed, folder.data.encoder, "cpu"), checkpoints_of(folder))
    source.finish()


def resume(out, **changes):
    """Go on in a folder under its own spec, with these changes, and open it."""
    stored = StudyFolder(out).spec.model_dump(include=set(QUICK))
    return run_here(out, **stored | changes)


def strip_to_format_1(folder):
    """Take from each batch the list of its files, which format 1 does not have."""
    for path in folder.glob(f"batches/*/{CONTENTS}"):
        path.unlink()


def checkpoints_of(folder):
    return CheckpointFolder(folder.path / CHECKPOINTS, staging=folder.path / PARTIAL)


def assert_same_results(ours, theirs):
    """Check that two finished studies have the same summary and the same tables, to the last digit."""
    assert ours.finished
    assert ours.summary == theirs.summary
    for name in ("trials", "fits", "predictions", "profiles"):
        pd.testing.assert_frame_equal(getattr(ours, name), getattr(theirs, name), check_exact=True)


def patients(count=90, seed=0):
    """Make a table with gaps, a text column, an ID and a sensitive column. `marker` alone tells the diagnosis."""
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
    """Make twelve normal features, of which the first `informative` lie `shift` apart between two equal classes."""
    labels = np.arange(count) % 2
    rows = np.random.default_rng(seed).normal(size=(count, 12))
    rows[:, :informative] += shift * labels[:, None]
    return pd.DataFrame(rows, columns=[f"x{number}" for number in range(12)]).assign(y=labels)


def awkward_table():
    """Make a table in which every name could be taken for markup, a formula or an expression."""
    plain = planted(3, 1.5, 120)
    table = plain.iloc[:, : len(AWKWARD)].set_axis(list(AWKWARD), axis=1)
    table["y"] = np.array(["<i>ill</i>", "=2+2"])[plain["y"]]
    table["<u>sex</u>"] = ["<b>f</b>", "m_%", "m_%"] * 40
    table["code"] = [f"=P{number}" for number in range(120)]
    return table


def contents(folder):
    """Return the bytes of every file below the folder, by path."""
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def save_image(path, image):
    """Save an image as PNG, which loses nothing, whatever the name says."""
    path.parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(image.squeeze()).save(path, "PNG")


def save_classes(folder, images, labels, prefix=""):
    """Save images in one subfolder a class."""
    for number, (image, label) in enumerate(zip(images, labels, strict=True)):
        save_image(folder / str(label) / f"{prefix}{number:02d}.png", image)
