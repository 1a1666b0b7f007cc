"""What one job does: train, score and explain. It knows nothing of where it runs."""
