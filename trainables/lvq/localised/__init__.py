"""Localised GMLVQ, which learns one matrix for each class."""
