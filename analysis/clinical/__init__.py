"""Probabilities, and the measures by which a clinical paper judges them."""
