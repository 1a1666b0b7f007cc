"""How often each kind of claim that a study prints is wrong, on tables with a known answer."""
