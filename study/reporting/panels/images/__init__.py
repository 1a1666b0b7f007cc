"""Panels that show images: heat maps, the images nearest to prototypes, and near-duplicates."""
