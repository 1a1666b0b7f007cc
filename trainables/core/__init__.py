"""What every model family implements and shares."""
