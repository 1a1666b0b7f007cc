"""Read images, in two steps: list them without opening any file, then decode those that the study uses.

`folders` tells which layout a source has. `class_folders`, `label_tables`, `arrays`, `face_datasets` and `downloads`
each turn one layout into a `Listing`. `load` turns that into a `Dataset`, through `selection` and `decoding`.
"""
