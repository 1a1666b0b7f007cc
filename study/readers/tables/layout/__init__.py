"""From the lines of a file to a table with a row for each case."""
