"""Ordinary classifiers behind the Model and Fit seams: the built-in rivals, and the user's own models."""
