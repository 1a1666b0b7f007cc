"""A user's program, written against release 0.1.0, that uses every documented name. It writes to a temporary folder."""

import contextlib
import json
import runpy
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
import shap
from PIL import Image
from sklearn.base import clone, is_classifier

import study
from trainables import GLVQ, GMLVQ, PanVAE, ProtoVAE

KEY = "purpose trial shuffle repeat fold seed"
TRIAL = """trial model prototypes_per_class status reason accuracy balanced_accuracy diversity explained davies_bouldin
    log_volume live_prototypes group_entropy coverage random_coverage effective_rank rank_share cip_stability
    relevance_stability fairness_gap accuracy_error diversity_error score_error converged best recommended
    close_to_optimum pareto"""
TABLES = {
    "trials": TRIAL,
    "pareto": TRIAL,
    "scores": "model rows accuracy balanced_accuracy score_error score_low score_high",
    "fits": f"{KEY} accuracy status converged steps loss device",
    "predictions": f"{KEY} row label predicted line id",
    "profiles": f"{KEY} profile feature value error",
    "stability": """trial purpose profile spearman low high pairs undefined chance chance_high p_value nogueira
        nogueira_low nogueira_high ccm_cosine ccm_cosine_low ccm_cosine_high""",
    "agreement": "trial purpose profile other spearman low high pairs undefined",
    "features": """feature profile rank_median rank_low rank_high value close_rank_median close_rank_low
        close_rank_high close_trials top_share verdict cluster""",
    "verdicts": """feature verdict important_share pfi rank_median rank_low rank_high top_share solutions cluster
        cluster_verdict""",
    "clusters": "cluster features verdict important_share pfi",
    "orderings": "profile feature other share solutions ordered statement",
    "variation": "profile split seed settings sampling variance trials",
    "strategies": "profile feature first second",
    "multiplicity": "epsilon trials ambiguity discrepancy rows",
    "cases": "row line id group label predicted agreement alternative epsilon",
    "fairness": """attribute group people accuracy accuracy_low accuracy_high selection_rate true_positive_rate
        false_positive_rate base_rate prototype_share row_share gap p_value p_holm group_entropy random_entropy""",
    "gaps": "attribute measure gap chance p_value p_holm verdict close_low close_high group other difference low high",
    "group_pairs": "attribute rate group other difference low high",
    "prototypes": f"{KEY} prototype label pruned rows nearest_row nearest_id recurrence overlap",
    "epochs": f"{KEY} epoch loss prediction_loss training_accuracy accuracy davies_bouldin",
}
CHOICE = "trial model params accuracy balanced_accuracy diversity"
SUMMARY = {
    "": """format_version finished objectives findings warnings pareto confirmation corrected yardsticks beats_chance
        top_k variation""",
    "data": "rows features classes",
    "trials": "complete failed",
    "best": CHOICE,
    "recommended": f"{CHOICE} reason",
    "stablest": f"{CHOICE} measure value value_of_best cost",
    "fairest": f"{CHOICE} measure value value_of_best cost",
    "close_to_optimum": "epsilon trials",
    "test": "accuracy unseen",
    "stability": "cip relevance shap_out shap_cost pfi",
    "stability.cip": """spearman low high chance chance_high p_value top_features top_k close_low close_high
        close_trials reason""",
    "ccm_similarity": "cosine",
    "prototypes": "recurrence overlap",
    "verdicts": "always sometimes never features clusters orderings solutions trials reason",
    "claims": "different_strategies cip_stands_in relevance_stands_in",
    "multiplicity": "ambiguity discrepancy most_disputed by_epsilon",
    "fairness": "positive groups gaps compared prototypes",
}
FIGURES = {
    "--axes accuracy cip_stability": "pareto",
    "--epsilon 0.5": "scores search_map history parameters stability variation gap_by_trial multiplicity",
    "--profile cip": "features verdicts strategies",
    "--trial 0": "folds prototypes latent epochs gaps",
    "--trial 0 --attribute sex": "fairness representation",
}
SPEC = {
    "target": "level",
    "threshold": 0.5,
    "classes": {"well": "under 0.5", "ill": "0.5 or more"},
    "id": "code",
    "drop": ["note"],
    "keep_rows": {"site": ["north", "south"]},
    "drop_rows": {"site": "QC"},
    "duplicates": "drop",
    "log": ["dose"],
    "sensitive": ["sex", "age"],
    "sensitive_as_features": False,
    "bands": {"age": [50]},
    "group": "visit",
    "group_pattern": "(.*)_",
    "model": ["gmlvq"],
    "space": {"prototypes_per_class": [1, 2], "volume_scale": {"low": 0, "high": 0.02, "log": False}, "max_steps": 40},
    "search": "tpe",
    "objectives": ["accuracy", "diversity"],
    "folds": 2,
    "repeats": 2,
    "seeds": 1,
    "seed": 3,
    "window": 2,
    "trials": 10,
    "workers": 1,
    "address": "local",
    "time_budget": 60,
    "device": "cpu",
    "gpu_share": None,
    "epsilon": 0.5,
    "explain_trials": 2,
    "verdict_trials": 4,
    "top_k": 2,
    "yardsticks": True,
    "positive": "ill",
    "compare": [{"sex": "f"}, {"sex": "m"}],
    "shuffles": 0,
    "explain": {"background": 4, "rows": 8, "exact_features": 5, "pairs": 2, "pfi_rows": 40, "pfi_repeats": 2}
    | {"pfi_score": "cost", "correlation": 0.8},
}
LVQ = {"prototypes_per_class": 2, "volume_scale": 0.01, "activation": "sigmoid", "steepness": 4, "max_steps": 2000}
LVQ |= {"class_weight": {0: 1, 1: 2}, "learning_rate": 0.1, "tolerance": 0.01, "device": "cpu", "random_state": 0}
VAE = {"prototypes_per_class": 2, "backbone": "dense", "latent_size": 4, "reconstruction_weight": 1, "kl_weight": 1}
VAE |= {"similarity": "squared", "latent": "sample", "class_weight": "balanced", "prune": "during", "flip": None}
VAE |= {"shift": 0, "recipe": "fast", "epochs": 10, "batch_size": 16, "learning_rate": 0.01, "weight_decay": 0.1}
VAE |= {"device": "cpu", "random_state": 0}


def command(line):
    """The exit status of `python -m LINE`. It runs in this process, which saves the imports."""
    sys.argv = line.split()
    try:
        runpy.run_module(sys.argv[0], run_name="__main__")
    except SystemExit as stop:
        return stop.code or 0
    return 0


def has(holder, names):
    missing = [name for name in names.split() if name not in holder]
    assert not missing, f"{missing} are not in {list(holder)}"


def patients(count, seed):
    rng, row = np.random.default_rng(seed), np.arange(count)
    table = pd.DataFrame(rng.normal(size=(count, 3)), columns=["marker", "a", "b"])
    return table.assign(
        marker=table["marker"] + 2.5 * (row % 2),
        b=table["a"] + table["b"] / 4,
        dose=rng.lognormal(size=count),
        site=[*rng.choice(["north", "south"], count - 1), "QC"],
        sex=rng.choice(["f", "m"], count),
        age=rng.integers(20, 80, count),
        code=[f"P{seed}-{number}" for number in row],
        visit=[f"S{seed}-{number // 2}_{number % 2}" for number in row],
        note="none",
        level=row % 2,
    ).round(3)


def scans():
    images, labels = np.random.default_rng(0).integers(0, 60, (16, 8, 8), np.uint8), np.arange(16) % 2
    images[labels == 1, :4] += 180
    return images, labels


def classifiers():
    labels = np.arange(48) % 2
    rows = np.random.default_rng(0).normal(size=(48, 3)) + 3 * labels[:, None] - 1.5
    lvqs = GMLVQ(**LVQ, logdet_weight=0.2, rank=2), GLVQ(**LVQ)
    vaes = PanVAE(**VAE, volume_scale=0.1, volume_form="paper"), ProtoVAE(**VAE, orthonormality_scale=0.1)
    for model in (*lvqs, *vaes):
        assert is_classifier(model) and clone(model).get_params() == model.get_params()
        assert model.set_params(random_state=1).fit(rows, labels) is model
        assert model.score(rows, labels) == np.mean(model.predict(rows) == labels) > 0.8
        assert model.classes_.tolist() == [0, 1] and model.n_iter_ > 0
        assert model.prototypes_.shape == (len(model.prototype_labels_), 3)
        assert np.allclose(model.lambda_, model.omega_.T @ model.omega_)
    assert all(model.converged_ for model in lvqs)
    assert all(np.allclose(model.predict_proba(rows).sum(axis=1), 1) for model in vaes)
    images, labels = scans()
    model = PanVAE(2, backbone="compact", flip="horizontal", shift=1, recipe="paper", epochs=2).fit(images, labels)
    assert model.predict(images).shape == (16,) and model.prototypes_.shape[1:] == (8, 8)


def reading():
    table = patients(40, 0)[["marker", "a", "age", "code", "level"]]
    table.to_csv("bare.txt", sep=";", decimal=",", header=False, index=False, encoding="cp1252")
    options = {"header": False, "names": list(table), "delimiter": ";", "decimal": ",", "encoding": "cp1252"}
    options |= {"missing": [-999], "below_limit": ["<LOD"], "text": ["age"], "keep": ["age"]}
    Path("bare.yaml").write_text(json.dumps({"data": "bare.txt", "target": 5, "table": options}))
    assert command("study.run bare.yaml --dry-run") == 0
    with pd.ExcelWriter("book.xlsx") as book:
        patients(40, 0).to_excel(book, sheet_name="old", index=False)
        patients(20, 1).to_excel(book, sheet_name="new", index=False)
    sheets = "--data book.xlsx --sheet old --test book.xlsx --set table.test_sheet=new"
    assert command(f"study.run {sheets} --target level --dry-run") == 0

    images, labels = scans()
    Path("scans").mkdir()
    for number, image in enumerate(images):
        Image.fromarray(image).save(f"scans/{number}.png")
    pd.DataFrame({"file": [f"{number}.png" for number in range(16)], "y": labels}).to_csv("scans.csv", index=False)
    options = "sample=all size=8 channels=1 black=0 white=255 patches=2 classes=[0,1] column=file root=scans"
    settings = " ".join(f"images.{option}" for option in options.split())
    settings += " space.cluster_weight=0.5 space.separation_weight=0.1"
    models = "gmlvq glvq panvae protovae protopnet blackbox"
    assert command(f"study.run --data scans.csv --target y --model {models} --set {settings} --dry-run") == 0

    objectives = "balanced_accuracy,explained,davies_bouldin,log_volume,live_prototypes,cip_stability"
    grid = f"--set search=grid space.rank=[1,2] objectives=[{objectives}] explain.pfi_score=accuracy"
    for name in ("wine", "breast_cancer", "diabetes", "digits", "iris"):
        assert command(f"study.run --data {name} {grid} --dry-run") == 0


def running():
    patients(80, 0).to_csv("patients.csv", index=False)
    patients(20, 1).to_csv("new.csv", index=False)
    results = study.run_study(data="patients.csv", test="new.csv", out="a", **SPEC)
    Path("spec.yaml").write_text(json.dumps(SPEC))
    flags = """--data patients.csv --encoding utf-8 --target level --drop note --sensitive sex age --id code
        --group visit --test new.csv --model gmlvq --trials 10 --folds 2 --repeats 2 --seeds 1 --seed 3 --workers 1
        --address local --time-budget 60 --set top_k=2 --out a"""
    assert command(f"study.run spec.yaml {flags}") == 0
    assert study.load("a").trials.equals(results.trials)
    assert command("study.run --out a --seed 4") == 2
    for refused in (lambda: study.load("b"), lambda: study.load_model("new.csv"), lambda: study.run_study(folds=1)):
        with contextlib.suppress(study.StudyError):
            refused()
            raise AssertionError("no StudyError")


def opening():
    results = study.load("a")
    assert results.finished and Path("a/report.html").exists()
    assert results.summary == json.loads(Path("a/summary.json").read_text())
    for path, keys in SUMMARY.items():
        part = results.summary
        for key in filter(None, path.split(".")):
            part = part[key]
        has(part, keys)
    for name, columns in TABLES.items():
        has(getattr(results, name), columns)
    assert results.summary["verdicts"]["always"] == ["marker"]
    assert results.at(0.02).summary["close_to_optimum"]["epsilon"] == 0.02
    assert len(results.front("accuracy", "cip_stability")) > 0
    assert isinstance(results.explanation(), shap.Explanation)

    new, model = patients(20, 1)[:-1], results.model()
    assert set(model.classes) == {"ill", "well"} and model.params == results.summary["recommended"]["params"]
    assert np.mean((model.predict(new) == "ill") == new["level"]) > 0.7
    assert len(results.model(trial=1).predict(new)) == len(new)
    model.save("model.safetensors")
    loaded = study.load_model("model.safetensors")
    assert loaded.predict(new).tolist() == model.predict(new).tolist()
    for profile in ("shap_out", "shap_cost"):
        assert len(loaded.explain(new, profile, background=new).values) == len(new)


def exporting():
    for name, columns in TABLES.items():
        assert command(f"study.export a --what {name} --to {name}.csv") == 0
        has(pd.read_csv(f"{name}.csv"), columns)
    for options, names in FIGURES.items():
        for name in names.split():
            assert command(f"study.export a --what {name} {options} --to {name}.svg") == 0, name
            assert "<svg" in Path(f"{name}.svg").read_text()
    others = [f"pareto.{suffix}" for suffix in ("xlsx", "tex", "parquet", "json", "png", "pdf")]
    for file in (*others, "history.csv", "report.html", "model.safetensors"):
        assert command(f"study.export a --what {Path(file).stem} --to {file}") == 0
        assert Path(file).stat().st_size
    assert command("study.export a --what nothing --to nothing.csv") == 2


def predicting():
    columns = "line id missing_features predicted nearest_prototype prototype_label"
    assert command("study.predict a --data new.csv --encoding utf-8 --trial 1 --to predicted.csv") == 0
    has(pd.read_csv("predicted.csv"), f"{columns} agreement solutions")
    assert command("study.predict model.safetensors --data book.xlsx --sheet new --to predicted.csv") == 0
    has(pd.read_csv("predicted.csv"), columns)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as home, contextlib.chdir(home):
        for step in (classifiers, reading, running, opening, exporting, predicting):
            step()
        assert command("dashboards a --host 127.0.0.1 --port 8501 --help") == 0
