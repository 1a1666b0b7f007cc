"""From the user's files to a `Dataset`. Nothing else parses the user's data."""
