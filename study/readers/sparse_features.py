"""What `preprocess.max_gaps` means for the study as a whole. Each fit applies it to its own training rows."""

from dataclasses import replace

from study.config.spec import Spec
from study.data.dataset import Dataset
from study.data.preprocessing.assay import assay_of
from study.data.schema import Schema
from study.errors import StudyError
from study.readers.remarks import Remark
from study.wording import listed

TOO_MANY_GAPS = "having too many gaps"


def without_hopeless_features(data: Dataset, schema: Schema, spec: Spec, notes: list[str]) -> tuple[Dataset, Schema]:
    """Leave out the features that no fold could keep, and warn of those that most will drop.

    A feature that a fit drops ranks last in it. Many such features would make any two rankings seem to agree.
    """
    limit = spec.preprocess.max_gaps
    if limit == 1 or not schema.assayed:
        return data, schema
    shares = data.study_features[list(schema.assayed)].isna().mean()
    held_out = 1 / spec.folds
    least_training_shares = (shares - held_out) / (1 - held_out)  # where the held-out rows have nothing but gaps
    hopeless = shares.index[least_training_shares > limit].tolist()
    doubtful = shares.index[(shares > limit) & (least_training_shares <= limit)].tolist()
    if len(hopeless) + len(doubtful) == len(schema.features):
        raise StudyError(f"every feature has a larger share of gaps than preprocess.max_gaps, {limit:g}")

    if doubtful:
        text = (
            f"Features that most fits will drop for their gaps: {listed(doubtful, 20)}. They then rank last, which "
            "makes rankings look stabler; --drop them to be rid of that."
        )
        notes.append(Remark(text, doubtful))
    if not hopeless:
        return data, schema
    notes.append(Remark(f"Left out as {TOO_MANY_GAPS} for any fold: {listed(hopeless, 20)}.", hopeless, "note"))

    def without(names: tuple[str, ...]) -> tuple[str, ...]:
        left_out = set(hopeless)
        return tuple(name for name in names if name not in left_out)

    schema = replace(
        schema,
        features=without(schema.features),
        logged=without(schema.logged),
        assayed=without(schema.assayed),
        not_features=schema.not_features | dict.fromkeys(hopeless, TOO_MANY_GAPS),
    )
    features = data.features.drop(columns=hopeless)
    return replace(data, features=features, logged=schema.logged, assay=assay_of(schema, spec)), schema
