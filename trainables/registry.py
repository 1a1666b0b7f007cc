"""Finds a model family by its name. Importing it loads neither torch nor numba."""

from trainables.adapters.family import RIVALS
from trainables.adapters.user.family import UserModel
from trainables.core.family import Family
from trainables.core.fit import Value
from trainables.lvq.family import GLVQ_FAMILY, GMLVQ_FAMILY, LGMLVQ_FAMILY
from trainables.networks.family import BLACK_BOX_FAMILY, PANVAE_FAMILY, PROTOPNET_FAMILY, PROTOVAE_FAMILY

FAMILIES = {
    family.name: family
    for family in (
        GMLVQ_FAMILY,
        LGMLVQ_FAMILY,
        GLVQ_FAMILY,
        PANVAE_FAMILY,
        PROTOVAE_FAMILY,
        PROTOPNET_FAMILY,
        BLACK_BOX_FAMILY,
        *RIVALS,
    )
}


def family_named(model: str) -> Family:
    """Return a built-in family, or that of a user's model as far as its import path alone tells."""
    return FAMILIES[model] if model in FAMILIES else UserModel(model).family()


def former_values(model: str) -> dict[str, Value]:
    """Return the values that hold for a trial or a classifier which was stored without these parameters."""
    parameters = FAMILIES[model].parameters if model in FAMILIES else ()
    return {parameter.name: parameter.former for parameter in parameters if parameter.former is not None}
