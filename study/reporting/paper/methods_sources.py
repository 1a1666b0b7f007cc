"""For the methods text: what CIP and diversity are, where each comes from, and where a study departs from that."""

from collections.abc import Iterator

from study.reporting.panels.base import StudyView
from study.results.warnings.prototypes import NoArea
from study.storage.keys import Trial

GMLVQ_PAPER = "Panda, Kaden and Villmann (2025)"
PANTYPES_PAPER = "Kjærsgaard, Boubekki and Clemmensen (2024)"


def definitions_and_departures(view: StudyView) -> Iterator[str]:
    """Yield the sentences that apply to the models that the study tried."""
    trials = list(view.snapshot.trials.values())
    families = [view.family_of(trial.number) for trial in trials]
    if any("prototypes" not in family.missing for family in families):
        yield from _diversity(view)
    if any("cip" in family.profiles for family in families):
        yield from _cip(view)
    if any(trial.model == "lgmlvq" for trial in trials):
        yield (
            "Localised GMLVQ (LGMLVQ; Schneider, Biehl and Hammer 2009) learned a matrix of trace 1 for each class. A "
            "class's profile was the diagonal of its matrix, and the model's Λ was the mean of those matrices."
        )
    yield from _lvq([trial for trial in trials if trial.model in ("gmlvq", "lgmlvq", "glvq")])
    yield from _vaes([trial for trial in trials if trial.model in ("panvae", "protovae")])


def _diversity(view: StudyView) -> Iterator[str]:
    if NoArea.code in view.summary["warning_codes"]:
        yield "Diversity was the share of each class's variance that the rows' nearest prototypes explained."
        return
    yield (
        "Diversity was coverage: the area of the convex hull of the training rows nearest to a class's prototypes, "
        "as a share of the whole class's hull, averaged over the classes."
    )
    yield (
        f"{PANTYPES_PAPER} measure coverage in a UMAP plane of the latent space; here it was measured in the plane of "
        "each class's first two principal components, and prototypes far from all rows did not count."
    )


def _cip(view: StudyView) -> Iterator[str]:
    yield (
        "A feature's classification information profile (CIP) value was the sum of the absolute entries in its row of "
        f"the model's matrix Λ, and its relevance the entry on the diagonal, as in {GMLVQ_PAPER}."
    )
    size = view.data.size
    if size.n_inputs > size.n_features or size.kind.pixel_inputs:
        yield "Their extension to features that make several inputs, such as text columns, is protostudy's own."
    yield (
        "That paper correlates the kinds of profile within a fold, and compares folds by eye. The correlations between "
        "fits, the tests of features, and the exact form of the Shapley games and of PFI are protostudy's own."
    )


def _lvq(trials: list[Trial]) -> Iterator[str]:
    if any(trial.params.get("logdet_weight") for trial in trials):
        yield f"Unlike in {GMLVQ_PAPER}, GMLVQ had a log-determinant penalty on Λ (Schneider et al. 2010)."
    losses = {trial.params.get("volume_loss", "anchored") for trial in trials if trial.params["volume_scale"]}
    if losses:
        yield "The volume loss that spreads the prototypes of an LVQ model is protostudy's own, and in neither paper."
    if "anchored" in losses:
        yield (
            "In its anchored form it drew prototypes to the rows of their class, and kept them apart in the plane in "
            "which coverage was measured."
        )
    if "unanchored" in losses:
        yield "In its unanchored form it was the inverse of the volume that a class's prototypes span."


def _vaes(trials: list[Trial]) -> Iterator[str]:
    if not trials:
        return
    yield (
        f"The variational autoencoders follow {PANTYPES_PAPER}, with the losses of the authors' code, which takes "
        "means where their text takes sums."
    )
    if any(trial.params["similarity"] == "distance" for trial in trials):
        yield "As in that code, and unlike the text, similarities came from plain rather than squared distances."
    if any(trial.params["latent"] == "mean" for trial in trials):
        yield "As in that code, and unlike the text, the latent point was not sampled."
    if any(trial.params.get("volume_form") == "per_prototype" for trial in trials):
        yield (
            "PanVAE's volume loss was taken per prototype, as √d·|G|^(−1/2M). That form is protostudy's own: both the "
            "paper and its code have |G|^(−1/2)."
        )
    if any(trial.params["backbone"] != "paper" or trial.params["recipe"] != "paper" for trial in trials):
        yield "The networks' layers or their training schedule differed from the authors'."
