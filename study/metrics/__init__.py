"""What is measured on a fit or a trial. `base` has the interface, and `registry` lists every metric."""
