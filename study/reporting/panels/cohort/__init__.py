"""Panels that describe the people of a study and their features."""
