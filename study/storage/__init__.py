"""The study folder. Nothing else knows its file names."""
