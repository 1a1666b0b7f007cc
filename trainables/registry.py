"""Finds a model family by its name. Importing it loads neither torch nor numba."""

from trainables.lvq.family import GLVQ_FAMILY, GMLVQ_FAMILY
from trainables.networks.family import BLACK_BOX_FAMILY, PANVAE_FAMILY, PROTOPNET_FAMILY, PROTOVAE_FAMILY

FAMILIES = {
    family.name: family
    for family in (
        GMLVQ_FAMILY,
        GLVQ_FAMILY,
        PANVAE_FAMILY,
        PROTOVAE_FAMILY,
        PROTOPNET_FAMILY,
        BLACK_BOX_FAMILY,
    )
}
