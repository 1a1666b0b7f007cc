"""A frozen, pretrained image encoder: where its files are, and what it makes of images. Only `network` needs torch."""
