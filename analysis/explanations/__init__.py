"""Feature importance, and how stable it is."""
