"""The page. Users' text goes only into plain text, data frames and chart data, never into Markdown."""

import sys
from pathlib import Path
from typing import Any

import pandas as pd
import streamlit as st

from analysis import figures
from analysis.profiles import LABELS
from study.batches import Batch
from study.errors import StudyError
from study.folds import fold_panels
from study.pictures import picture
from study.results import Results
from study.snapshot import Snapshot
from study.space import searched
from study.store import MANIFEST, Folder

CAPTIONS = {
    "ccm": "Classification correlation matrices (Λ)",
    "profiles": "Feature profiles",
    "agreement": "Agreement between profile kinds (Spearman, over all features)",
}


@st.cache_resource(max_entries=2, show_spinner="Reading the study")
def _open(path: str, state: tuple[int, ...]) -> tuple[Folder, Results]:
    """`state` is there to tell the cache when the folder has changed."""
    folder = Folder(path)
    return folder, Results(Snapshot(folder))


def _table(table: pd.DataFrame, **digits: int) -> None:
    """Columns without `digits` are shown in full, so that a parameter can be copied."""
    formats = {
        name: st.column_config.NumberColumn(format=f"%.{digits[name]}f" if name in digits else "plain")
        for name in table.select_dtypes("float").columns
    }
    st.dataframe(table, hide_index=True, column_config=formats, placeholder="")


def _headline(summary: dict[str, Any]) -> None:
    best, chosen, confirmed = summary["best"], summary["recommended"], summary["confirmation"]
    score = summary["objectives"][0]
    shown = {
        f"Best, in the search (trial {best['trial']})": best,
        f"Recommended, in the search (trial {chosen['trial']})": chosen,
        "Recommended, on fresh splits": confirmed,
        "Recommended, on test rows": summary["test"],
    }
    st.subheader(score.replace("_", " ").capitalize())
    for column, (label, scores) in zip(st.columns(len(shown)), shown.items(), strict=True):
        if scores and scores[score] is not None:
            column.metric(label, f"{scores[score]:.3f}")
    st.caption(f"{chosen['reason']} The best of many cross-validated scores is too high; only test rows are unbiased.")


def _front(folder: Folder, results: Results) -> None:
    st.subheader("The front")
    parameters, objectives = searched(folder.manifest.spaces), folder.spec.objectives
    st.altair_chart(figures.front_chart(figures.front_points(results.trials), objectives, parameters), width="stretch")
    measures = dict.fromkeys(
        (
            "accuracy",
            "balanced_accuracy",
            "diversity",
            *objectives,
            "random_coverage",
            "davies_bouldin",
            "cip_stability",
        ),
        3,
    )
    listed = pd.concat([results.pareto, results.trials.query("recommended and not pareto")])
    _table(listed[["trial", "model", *parameters, *measures, "pareto", "recommended"]], **measures)
    st.caption("Coverage rises with the prototype count alone; random_coverage is that of equally many random rows.")


def _prototypes(folder: Folder, results: Results) -> None:
    st.subheader("Prototypes and training")
    trials = results.trials.query("status == 'complete'").sort_values(["recommended", "pareto"], ascending=False)
    options = {
        f"Trial {row['trial']}, {row['model']}"
        + ", recommended" * row["recommended"]
        + ", on the front" * row["pareto"]: row["trial"]
        for row in trials.to_dict("records")
    }
    batch = Batch("search", options[st.selectbox("Trial", list(options), key="prototypes")])
    if folder.manifest.image_shape and (content := picture(Snapshot(folder), batch)):
        st.image(content)
    if (recurrence := results.summary["prototypes"]["recurrence"]) is not None:
        st.caption(
            f"On fresh splits, a live prototype of the recommended trial recurs in {recurrence:.0%} of the other "
            "folds: there, one of the same class shares more than half of the rows that either wins."
        )
    epochs = results.epochs.query("purpose == 'search' and trial == @batch.trial")
    if len(epochs):
        charts = figures.epoch_charts(epochs)
        for column, chart in zip(st.columns(len(charts)), charts.values(), strict=True):
            column.altair_chart(chart, width="stretch")


def _stability(results: Results) -> None:
    st.subheader("Stability of the recommended trial")
    numbers = dict.fromkeys(("spearman", "low", "high", "chance", "p_value", "close_low", "close_high"), 2)
    rows = [
        {
            "profile": LABELS[kind],
            **{name: entry[name] for name in numbers},
            "close_trials": entry["close_trials"],
            "top features": entry["reason"] or ", ".join(entry["top_features"]),
        }
        for kind, entry in results.summary["stability"].items()
    ]
    _table(pd.DataFrame(rows).astype(dict.fromkeys(numbers, float)), **numbers)
    st.caption(
        "Mean Spearman between the folds of fresh splits. Low and high are the 5 to 95% range of the pairs: variation "
        "within this data set, not a confidence interval. Chance is the same figure under shuffled labels. Close_low "
        "and close_high span those close-to-optimum trials that have the profile; close_trials counts them."
    )


def _folds(folder: Folder, results: Results) -> None:
    st.subheader("Fold by fold")
    table, options = results.stability, {}
    explained = table.loc[table["profile"] == "pfi", ["purpose", "trial"]]
    for place, row in enumerate(pd.concat([explained, table[explained.columns]]).drop_duplicates().to_dict("records")):
        remark = ", recommended, on fresh splits" if row["purpose"] == "confirm" else ""
        remark += " (CIP and relevance only)" if place >= len(explained) else ""
        options[f"Trial {row['trial']}{remark}"] = row["purpose"], row["trial"]
    if not options:
        st.text("No trial has profiles yet.")
        return
    left, middle, right = st.columns([3, 1, 1])
    purpose, trial = options[left.selectbox("Trial", list(options))]
    repeat = middle.selectbox("Repeat", range(1, folder.spec.repeats + 1)) - 1
    seed = right.selectbox("Seed", range(1, folder.spec.seeds + 1)) - 1
    panels = fold_panels(folder, results.profiles, purpose, trial, repeat, seed)
    if len(panels.features) < (count := len(folder.manifest.roles.features)):
        st.caption(f"The {len(panels.features)} most important of {count} features are drawn.")
    for name, chart in figures.fold_charts(panels).items():
        st.markdown(f"**{CAPTIONS[name]}**")
        st.altair_chart(chart, width="content")


def page(path: str) -> None:
    watched = [Path(path, name) for name in (MANIFEST, "trials", "batches")]
    folder, results = _open(path, tuple(entry.stat().st_mtime_ns for entry in watched if entry.exists()))
    summary = results.summary
    data, trials = summary["data"], summary["trials"]
    st.title("protostudy")
    st.text(
        f"{Path(folder.spec.data or '').name}: {data['rows']} rows, {len(data['features'])} features, "
        f"{len(data['classes'])} classes. {trials['complete']} trials complete, {trials['failed']} failed."
    )
    if summary["warnings"]:
        with st.container(border=True):
            st.markdown(":orange[**Warnings**]")
            st.text("\n".join(f"• {warning}" for warning in summary["warnings"]))
    if summary["best"] is None:
        st.info("No trial is complete yet. Reload the page to look again.")
        return
    _headline(summary)
    _front(folder, results)
    _prototypes(folder, results)
    _stability(results)
    _folds(folder, results)
    if len(results.fairness):
        st.subheader("Accuracy by sensitive group")
        _table(results.fairness, accuracy=3, gap=3, p_value=3, p_holm=3)
        st.caption(
            "Small groups differ by chance. A high p_holm means that no gap was detected, not that there is none."
        )


if __name__ == "__main__":
    st.set_page_config(page_title="protostudy", layout="wide")
    try:
        page(sys.argv[1])
    except StudyError as error:
        st.text(f"error: {error}")
