"""The findings of the further tests that a clinical paper reports."""
