"""Whether a GPU gives the CPU's results, and how much sooner. It prints the tables of docs/gpus.md.

python -m benchmarks.gpu [--device cpu] [--quick]

It needs neither Ray, Optuna nor pydantic, and downloads nothing. The CPU works on one thread, as a study's worker does.
The exit status is 1 if a check fails or a measurement raises an error; the others are still made.
"""

import argparse
import platform
import sys
import traceback
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

import numpy as np
import torch
from scipy.ndimage import zoom
from sklearn.datasets import load_digits, make_classification
from sklearn.model_selection import RepeatedStratifiedKFold, train_test_split
from sklearn.preprocessing import scale
from threadpoolctl import threadpool_limits

from benchmarks.timing import table, timed
from trainables.core.images import Pixels
from trainables.core.protocols import Fitted, FittedModel, Params, TrainingData
from trainables.registry import FAMILIES

# (rows, features), in the order of the work that a step takes.
TABLE_SIZES = ((200, 10), (500, 20), (1000, 20), (1000, 30), (1000, 50), (1000, 100), (10_000, 100))
NETWORKS = (
    ("panvae", "table"),
    ("protovae", "table"),
    ("blackbox", "table"),
    ("panvae", "images"),
    ("protovae", "images"),
    ("protopnet", "images"),
    ("blackbox", "images"),
)
CONVOLUTIONAL = (("panvae", "compact"), ("panvae", "paper"), ("panvae", "resnet34"), ("protopnet", "compact"))
STEP_SIZES = (("compact", 28), ("paper", 28), ("compact", 64), ("resnet34", 64))  # backbone, pixels a side

LVQ_TOLERANCE = 1e-6  # both devices take the same steps in float64
NETWORK_TOLERANCE = 1e-4  # between float32's rounding and TF32's
MIN_ACCURACY = 0.9  # on held-out digits

WARM_UP: Params = {"epochs": 1, "max_steps": 20}
QUICK: Params = {"epochs": 1, "max_steps": 40, "batch_size": 32}
QUICK_ROWS = 120


@dataclass(frozen=True)
class Options:
    """The device to set beside the CPU. A quick run only shows that the benchmark works: its fits are too short."""

    device: str
    quick: bool

    def params(self, family: str, problem: TrainingData, **changes: object) -> Params:
        """The family's defaults for that kind of data, with those of the changes that it knows."""
        if self.quick:
            changes = {**QUICK, **changes}
        record = FAMILIES[family].on(images=isinstance(problem.rows, Pixels))
        return {parameter.name: changes.get(parameter.name, parameter.default) for parameter in record.parameters}


@dataclass(frozen=True)
class Digits:
    """A training problem, and coded rows that were held out of it."""

    training: TrainingData
    rows: np.ndarray
    labels: np.ndarray

    def accuracy(self, model: FittedModel) -> float:
        """On the held-out rows."""
        return float(np.mean(model.predict(self.rows) == self.labels))


@dataclass(frozen=True)
class Measurement:
    """The cells of a row after its label, whether its check held, and how many times sooner the GPU was done."""

    cells: Sequence[str]
    passed: bool = True
    speed_up: float | None = None


@dataclass
class Report:
    """Prints each row as soon as it is measured, so that a later failure loses nothing."""

    failures: list[str] = field(default_factory=list)

    def section(
        self, title: str, columns: Sequence[str], rows: dict[str, Callable[[], Measurement]]
    ) -> dict[str, Measurement]:
        """Print a Markdown table, and return the measurements that raised no error."""
        print(f"\n### {title}\n")
        print_row(columns)
        print("|" + "---|" * len(columns))
        measurements = {}
        for label, measure in rows.items():
            try:
                measurement = measure()
            except Exception as error:
                traceback.print_exc()
                measurement = Measurement([type(error).__name__], passed=False)
            else:
                measurements[label] = measurement
            if not measurement.passed:
                self.failures.append(f"{title}: {label}")
                label += " **failed**"
            print_row([label, *measurement.cells])
        return measurements


def print_row(cells: Sequence[str]) -> None:
    """One line of a Markdown table."""
    print("| " + " | ".join(cells) + " |", flush=True)


def machine(device: str) -> str:
    """The names of the two devices, and the versions that matter."""
    processor = platform.processor() or platform.machine()
    description = Path("/proc/cpuinfo")
    if description.exists():
        for line in description.read_text().splitlines():
            if line.startswith("model name"):
                processor = line.partition(":")[2].strip()
    if device == "cpu":
        return f"No GPU: both sides are one thread of {processor}. torch {torch.__version__}."
    versions = f"torch {torch.__version__}, cuDNN {torch.backends.cudnn.version()}"
    return f"{torch.cuda.get_device_name()} against one thread of {processor}. {versions}."


def digits(kind: str, quick: bool, side: int = 28) -> Digits:
    """scikit-learn's 1,797 digits, as a table of 64 features or as images of that many pixels a side."""
    rows, labels = table("digits")
    positions = np.arange(QUICK_ROWS if quick else len(labels))
    training, held_out = train_test_split(positions, test_size=0.2, stratify=labels[positions], random_state=0)
    if kind == "table":
        return Digits(TrainingData(rows[training], labels[training], 0), rows[held_out], labels[held_out])
    enlarged = zoom(load_digits().images[positions], (1, side / 8, side / 8), order=1)
    store = (enlarged * 255 / 16).astype(np.uint8)[..., None]
    problem = TrainingData(Pixels(store, training), labels[training], 0)
    return Digits(problem, Pixels(store, held_out)[:], labels[held_out])


def relative_gap(values: np.ndarray, reference: np.ndarray) -> float:
    """The largest difference, as a share of the largest reference value."""
    return float(np.abs(values - reference).max() / np.abs(reference).max())


def time_training(
    family: str, problems: Sequence[TrainingData], options: Options, device: str, **changes: object
) -> tuple[float, list[Fitted]]:
    """Seconds for whole fits, after short ones that compile or load the kernels; and the fits."""
    train = FAMILIES[family].train
    train(problems, options.params(family, problems[0], **{**changes, **WARM_UP}), device)
    seconds, fits = timed(partial(train, problems, options.params(family, problems[0], **changes), device))
    for fit in fits:
        if fit.model is None or fit.device != device:
            raise RuntimeError(f"a fit of {family} diverged, or did not run on {device}")
    return seconds, fits


def time_cells(cpu_time: float, gpu_time: float, unit: str) -> list[str]:
    """Both times, and their ratio."""
    return [f"{figure(cpu_time)} {unit}", f"{figure(gpu_time)} {unit}", figure(cpu_time / gpu_time)]


def figure(value: float) -> str:
    """Two significant digits, without an exponent."""
    return f"{float(f'{value:.2g}'):,g}"


def compare_lvq(family: str, size: tuple[int, int], options: Options, **changes: object) -> Measurement:
    """Train the 15 fits of a trial together on each device, on a synthetic table of three classes."""
    row_count, feature_count = size
    rows, labels = make_classification(
        row_count, feature_count, n_informative=feature_count // 2, n_redundant=0, n_classes=3, random_state=0
    )
    rows = scale(rows)
    splits = RepeatedStratifiedKFold(n_splits=5, n_repeats=3, random_state=0).split(rows, labels)
    problems = [TrainingData(rows[training], labels[training], seed) for seed, (training, _) in enumerate(splits)]
    cpu_seconds, cpu_fits = time_training(family, problems, options, "cpu", **changes)
    gpu_seconds, gpu_fits = time_training(family, problems, options, options.device, **changes)

    gaps = []
    for cpu_fit, gpu_fit in zip(cpu_fits, gpu_fits, strict=True):
        gaps.append(relative_gap(gpu_fit.model.decoded, cpu_fit.model.decoded))
        gaps.append(relative_gap(gpu_fit.model.omega, cpu_fit.model.omega))
    cells = [*time_cells(cpu_seconds, gpu_seconds, "s"), f"{max(gaps):.0e}"]
    return Measurement(cells, max(gaps) < LVQ_TOLERANCE, cpu_seconds / gpu_seconds)


def compare_network(family: str, kind: str, options: Options) -> Measurement:
    """Train on each device, and then ask the GPU's model on both. The two fits differ, so only accuracy compares."""
    data = digits(kind, options.quick)
    cpu_seconds, (cpu_fit,) = time_training(family, [data.training], options, "cpu")
    gpu_seconds, (gpu_fit,) = time_training(family, [data.training], options, options.device)
    cpu_accuracy = data.accuracy(cpu_fit.model)
    gpu_accuracy = data.accuracy(gpu_fit.model)
    learned = options.quick or min(cpu_accuracy, gpu_accuracy) >= MIN_ACCURACY

    restored = FAMILIES[family].restore(gpu_fit.model.arrays(), options.params(family, data.training), "cpu")
    gap = relative_gap(gpu_fit.model.embed(data.rows), restored.embed(data.rows))
    cells = [*time_cells(cpu_seconds, gpu_seconds, "s"), f"{cpu_accuracy:.3f}", f"{gpu_accuracy:.3f}", f"{gap:.0e}"]
    return Measurement(cells, learned and gap < NETWORK_TOLERANCE)


def compare_steps(backbone: str, side: int, options: Options) -> Measurement:
    """Time one of PanVAE's training steps, as a study's forecast does."""
    training = digits("images", options.quick, side).training
    batch_size = 4 if options.quick else 128
    batch = TrainingData(
        Pixels(training.rows.store, training.rows.positions[:batch_size]), training.labels[:batch_size], 0
    )
    params = options.params("panvae", batch, backbone=backbone, batch_size=batch_size, epochs=1)
    cpu_seconds = FAMILIES["panvae"].pace(batch, params, "cpu").fit
    gpu_seconds = FAMILIES["panvae"].pace(batch, params, options.device).fit
    return Measurement(time_cells(1000 * cpu_seconds, 1000 * gpu_seconds, "ms"))


@torch.no_grad()
def embed_in_tf32(model: FittedModel, rows: np.ndarray) -> np.ndarray:
    """What `model.embed` would give with torch's default for convolutions, which keeps 10 bits of mantissa."""
    images = model.network.head.new_tensor(rows).view(-1, *model.shape)
    return model.network.embed(images).double().cpu().numpy()


def compare_precisions(family: str, backbone: str, options: Options) -> Measurement:
    """How far one model's answers on the GPU are from its answers on the CPU, in float32 and in TF32."""
    data = digits("images", options.quick)
    params = options.params(family, data.training, backbone=backbone)
    model = FAMILIES[family].train([data.training], params, options.device)[0].model
    restored = FAMILIES[family].restore(model.arrays(), params, "cpu")
    reference = restored.embed(data.rows)

    gaps = []
    changed = []
    for embedded in (model.embed(data.rows), embed_in_tf32(model, data.rows)):
        gaps.append(relative_gap(embedded, reference))
        changed.append(np.sum(model.classify(embedded) != restored.classify(reference)))
    cells = [f"{gaps[0]:.0e}", f"{gaps[1]:.0e}", f"{changed[0]} and {changed[1]} of {len(reference)}"]
    return Measurement(cells, gaps[0] < NETWORK_TOLERANCE)


def break_even(speed_ups: dict[str, float]) -> str:
    """A sentence that names the size from which the GPU always wins. The sizes come smallest first."""
    first_win = None
    for size, speed_up in speed_ups.items():
        if speed_up <= 1:
            first_win = None
        elif first_win is None:
            first_win = size
    if first_win is None:
        return "The GPU does not win on the largest table measured."
    return f"The GPU wins from {first_win}."


def report_lvq(report: Report, options: Options) -> None:
    """GMLVQ at its defaults on tables of growing size, and then the other forms of its objective."""
    sizes = TABLE_SIZES[:2] if options.quick else TABLE_SIZES
    columns = ["CPU", "GPU", "ratio", "gap in prototypes and Ω"]
    rows = {f"{size[0]:,} × {size[1]}": partial(compare_lvq, "gmlvq", size, options) for size in sizes}
    measurements = report.section("GMLVQ, the 15 fits of a trial", ["rows × features", *columns], rows)
    print("\n" + break_even({size: measurement.speed_up for size, measurement in measurements.items()}))

    size = TABLE_SIZES[0] if options.quick else (1000, 30)
    diverse = {"prototypes_per_class": 3, "volume_scale": 0.02}
    rows = {
        "GMLVQ, 3 prototypes a class, volume loss": partial(compare_lvq, "gmlvq", size, options, **diverse),
        "GMLVQ, rank 4": partial(compare_lvq, "gmlvq", size, options, rank=4),
        "GLVQ": partial(compare_lvq, "glvq", size, options),
    }
    report.section(f"Other LVQ trials, on {size[0]:,} × {size[1]}", ["model", *columns], rows)


def report_networks(report: Report, options: Options) -> None:
    """Whole fits of each family, steps of each backbone, and the precision of predictions."""
    rows = {f"`{family}`, {kind}": partial(compare_network, family, kind, options) for family, kind in NETWORKS}
    columns = ["model", "CPU", "GPU", "ratio", "CPU's accuracy", "GPU's accuracy", "gap in embeddings"]
    report.section("Networks, one fit on digits", columns, rows)

    sizes = STEP_SIZES[:1] if options.quick else STEP_SIZES
    rows = {f"`{name}`, {side} × {side}": partial(compare_steps, name, side, options) for name, side in sizes}
    report.section("PanVAE, one training step", ["backbone and images", "CPU", "GPU", "ratio"], rows)

    models = CONVOLUTIONAL[:1] if options.quick else CONVOLUTIONAL
    rows = {f"`{family}`, `{name}`": partial(compare_precisions, family, name, options) for family, name in models}
    columns = ["model", "gap in float32", "gap in TF32", "predictions that change"]
    report.section("Precision of predictions", columns, rows)


def main(arguments: Sequence[str] | None = None) -> int:
    """Print the tables, and return the exit status."""
    parser = argparse.ArgumentParser(prog="python -m benchmarks.gpu", description=__doc__.splitlines()[0])
    parser.add_argument("--device", choices=("cuda", "cpu"), default="cuda", help="what to set beside the CPU")
    parser.add_argument("--quick", action="store_true", help="tiny fits, which only show that the benchmark works")
    flags = parser.parse_args(arguments)
    if flags.device == "cuda" and not torch.cuda.is_available():
        parser.error("torch sees no GPU; --device cpu runs the benchmark without one")

    options = Options(flags.device, flags.quick)
    report = Report()
    print(machine(options.device))
    torch.set_num_threads(1)
    with threadpool_limits(1):
        report_lvq(report, options)
        report_networks(report, options)
    print()
    for failure in report.failures:
        print(f"Failed: {failure}")
    if report.failures:
        return 1
    print("Every check passed.")
    return 0


if __name__ == "__main__":
    sys.exit(main())
