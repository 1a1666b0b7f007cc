"""PanVAE and ProtoVAE."""
