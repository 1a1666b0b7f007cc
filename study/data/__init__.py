"""The dataset in memory, its preprocessing and its splits."""
