"""What a run says first: what was read, all that was left out, and what will run."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from pathlib import Path

from study.config.address import LOCAL
from study.config.defaults import describe_defaults
from study.config.space import describe_space, varying
from study.data.dataset import Dataset
from study.execution.engines import Engine, local_workers
from study.reporting.console.terminal import plain_console, print_line
from study.reporting.kind_words import words_for
from study.storage.folder import StudyFolder
from study.storage.manifest import Manifest
from study.wording import counted, joined, listed

MAX_NAMES = 20  # of classes or columns in one list


def print_opening(folder: StudyFolder, where: str | Path, engine: Engine) -> None:
    """Print the account and the plan on standard error, while there is still time to stop the run."""
    console = plain_console(stderr=True)
    warnings = [f"! {warning}" for warning in folder.manifest.warnings]
    for line in [*account(folder.manifest, folder.data), *warnings, *plan(folder, where, engine)]:
        print_line(console, line)


def account(manifest: Manifest, data: Dataset) -> Iterator[str]:
    """Yield the lines about the data and the search."""
    roles = manifest.roles
    words = words_for(manifest, data)

    source = Path(manifest.spec.data or "").name
    size = f"{data.n_study_rows} {words.rows_in_account()}, {len(data.classes)} classes in {roles.target!r}"
    if data.n_test_rows:
        size += f"; {data.n_test_rows} more to test on"
    yield f"{source}: {size}."

    class_sizes = [f"{name!r} {n_rows}" for name, n_rows in data.class_sizes.items()]
    yield f"Classes: {joined(class_sizes, MAX_NAMES)}."
    yield from words.features_in_account()
    if roles.unused:
        yield f"Not among the features: {_columns_by_reason(roles.unused)}."
    if roles.omitted:
        yield f"Rows left out: {'; '.join(roles.omitted)}."
    if roles.group:
        yield f"Folds keep each of the {data.groups.max() + 1} groups of {roles.group!r} together."

    for model, space in manifest.spaces.items():
        if varying(space):
            yield f"Searching {model}: {describe_space(space)}."
    yield from describe_defaults(manifest.spec, data.size)


def _columns_by_reason(reason_of_column: Mapping[str, str]) -> str:
    columns_of_reason = defaultdict(list)
    for column, reason in reason_of_column.items():
        columns_of_reason[reason].append(column)
    return "; ".join(f"{listed(columns, MAX_NAMES)} ({reason})" for reason, columns in columns_of_reason.items())


def plan(folder: StudyFolder, where: str | Path, engine: Engine) -> Iterator[str]:
    """Yield the lines about how much will run, and where."""
    spec = folder.spec
    n_workers = local_workers(spec)
    trials = counted(spec.trials or 0, "trial")
    place = f"{n_workers} at a time on this machine" if where == LOCAL else f"on the cluster of {where}"
    yield f"Up to {trials} of {spec.fits} fits, {place} (engine {engine}), in {folder.path}."
    if spec.stop_early:
        yield "A trial that promises no gain is stopped early. In a new study, --set stop_early=false finishes all."
