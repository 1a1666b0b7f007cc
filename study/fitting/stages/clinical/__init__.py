"""The stages that put the recommended trial to the further tests of a clinical paper."""
