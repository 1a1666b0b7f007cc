"""Which trial and which batch come next."""
