"""Open each kind of file. None of these modules knows what a table's columns are for."""
