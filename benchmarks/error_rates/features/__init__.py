"""The claims about features: their rankings, their verdicts and their effects."""
