"""What stopping poor trials saves and loses. docs/stopping.md has the method and the figures."""
