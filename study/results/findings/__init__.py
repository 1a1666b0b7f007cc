"""What a study concludes, as typed records. `statements.Finding` is the interface, and `registry` lists them all."""
