"""What is said of the data themselves: their columns, how they were prepared, and the spec that reads them."""
