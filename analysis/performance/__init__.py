"""How good trials are, and which to choose."""
