"""The stages of a study. `base` has the interface, and `registry` lists every stage."""
