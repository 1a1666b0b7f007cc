"""How long studies take, beside what the dashboard's page for a new study says.

    python -m benchmarks.estimates

The tables are scikit-learn's, and random ones in which three features differ between two classes.
"""

import contextlib
import io
import tempfile
import time

import numpy as np
import pandas as pd

import study
from dashboards.running.estimate import estimated_seconds
from study.storage.folder import StudyFolder

# The data, as a name or as rows and features; the model; the preset.
STUDIES = (
    ("wine", "gmlvq", "quick"),
    ("wine", "gmlvq", "standard"),
    ((80, 150), "gmlvq", "standard"),
    ((3000, 20), "gmlvq", "quick"),
    ((200, 500), "gmlvq", "quick"),
    *(("breast_cancer", model, "quick") for model in ("gmlvq", "lgmlvq", "logistic", "forest", "boosting", "panvae")),
)


def random_table(n_rows: int, n_features: int) -> pd.DataFrame:
    labels = np.arange(n_rows) % 2
    values = np.random.default_rng(0).normal(size=(n_rows, n_features))
    values[:, :3] += labels[:, None]
    return pd.DataFrame(values).add_prefix("x").assign(target=labels)


def main() -> None:
    print("| table | model | preset | seconds | estimate |\n|---|---|---|---|---|")
    for data, model, preset in STUDIES:
        source = data if isinstance(data, str) else random_table(*data)
        with tempfile.TemporaryDirectory() as out, contextlib.redirect_stderr(io.StringIO()):
            start = time.perf_counter()
            study.run_study(source, "target", model=model, preset=preset, out=out)
            seconds = time.perf_counter() - start
            size = StudyFolder(out).data.size
        estimate = estimated_seconds(size, [model], preset)
        print(
            f"| {size.n_rows} × {size.n_features} | {model} | {preset} | {seconds:.0f} | {estimate:.0f} |", flush=True
        )


if __name__ == "__main__":
    main()
