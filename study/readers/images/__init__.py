"""List and decode images."""
