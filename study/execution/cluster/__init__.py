"""Run a study on a cluster's head, from another machine."""
