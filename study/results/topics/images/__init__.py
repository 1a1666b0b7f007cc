"""Topics that only a study of images has."""
