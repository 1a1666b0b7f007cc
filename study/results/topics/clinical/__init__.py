"""The topics of a clinical results section, which rest on probabilities."""
