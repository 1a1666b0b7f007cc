"""The panels of a clinical results section, which rest on probabilities."""
