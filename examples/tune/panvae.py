"""Search PanVAE's settings on small images of digits, and stop poor trials early."""

from pathlib import Path

from sklearn.datasets import load_digits

from trainables import private_ray

digits = load_digits()
images = (digits.images * 15).astype("uint8")

with private_ray():  # Ray reads its network settings when it is imported, so its imports come after this
    from ray import tune
    from ray.tune.schedulers import ASHAScheduler
    from ray.tune.search.optuna import OptunaSearch

    from trainables.tune import PanVAETrainable, search_space

    search = {"search_alg": OptunaSearch(seed=0), "scheduler": ASHAScheduler(grace_period=2, reduction_factor=2)}
    results = tune.Tuner(
        tune.with_parameters(PanVAETrainable, X=images, y=digits.target),
        param_space=search_space("panvae") | {"learning_rate": tune.loguniform(1e-5, 1e-2), "epochs": 8},
        tune_config=tune.TuneConfig(metric="accuracy", mode="max", num_samples=8, reuse_actors=True, **search),
        run_config=tune.RunConfig(name="panvae", storage_path=Path("runs/tune").resolve(), verbose=0),
    ).fit()

print(results.get_dataframe()[["training_iteration", "accuracy", "diversity"]])
print(results.get_best_result().config)
