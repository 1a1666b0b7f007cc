"""Names of columns as words for people."""


def words(name: str) -> str:
    """A measure's name as it reads in a title or a sentence."""
    known = {"cip_stability": "CIP stability", "pfi_stability": "PFI stability", "davies_bouldin": "Davies-Bouldin"}
    return known.get(name, name.replace("_", " "))
