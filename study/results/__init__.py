"""Open a folder, and derive its tables, its summary and its final model."""
