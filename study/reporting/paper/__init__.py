"""The texts that make the report a draft of a paper: methods, limits and a reporting checklist."""
