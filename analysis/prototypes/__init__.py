"""How diverse prototypes are, and whether they recur."""
