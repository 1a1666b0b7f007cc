"""Where jobs run: in this process, in local processes, on Ray, or on a cluster's head."""
