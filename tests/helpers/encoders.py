"""Tiny encoders with random weights, and photographs for them."""

import numpy as np

SIDE = 32
GRID = 4
MARK = 6  # pixels a side
N_MARKED = 120  # in the fixture `encoded`
COPIED = (3, 10, 41)  # there, these are followed by a copy that is a shade lighter


def save_encoder(folder, kind="transformer", seed=0):
    """Save a vision model of 4 × 4 patches and 24 numbers a patch, as `save_pretrained` does."""
    import torch
    import transformers

    torch.manual_seed(seed)
    if kind == "transformer":
        sizes = {"hidden_size": 24, "num_hidden_layers": 1, "num_attention_heads": 2, "intermediate_size": 24}
        model = transformers.ViTModel(transformers.ViTConfig(image_size=SIDE, patch_size=SIDE // GRID, **sizes))
    else:
        config = transformers.ResNetConfig(embedding_size=8, hidden_sizes=[8, 24], depths=[1, 1], image_size=SIDE)
        model = transformers.ResNetModel(config)
    model.save_pretrained(folder)
    return folder


def marked(count, seed=0):
    """Noisy colour images with a red or a green mark in a random patch; their classes; and that patch's number."""
    rng = np.random.default_rng(seed)
    images = rng.integers(60, 200, (count, SIDE, SIDE, 3), np.uint8)
    labels = np.arange(count) % 2
    patches = rng.integers(GRID**2, size=count)
    for image, label, patch in zip(images, labels, patches, strict=True):
        top, left = 1 + SIDE // GRID * np.array(divmod(patch, GRID))
        image[top : top + MARK, left : left + MARK] = (0, 255, 0) if label else (255, 0, 0)
    return images, labels, patches
