"""Checks of heat maps, and images that nearly repeat another."""
