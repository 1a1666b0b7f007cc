"""GMLVQ and GLVQ."""
