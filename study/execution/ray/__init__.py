"""Run jobs on Ray Tune."""
