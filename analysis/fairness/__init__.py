"""Rates and gaps by group."""
