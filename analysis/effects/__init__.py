"""How each feature, taken alone, differs between the classes. No model has a part in it."""
