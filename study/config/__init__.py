"""The spec, its defaults and the search space."""
