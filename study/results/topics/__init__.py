"""What a stored study says: one module a topic, each with its tables and its part of the summary."""
