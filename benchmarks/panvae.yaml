# A short recipe, chosen on the last 10,000 training images. benchmarks/panvae.py times it.
data: fashion-mnist
images: {sample: all}
space: {prototypes_per_class: 5, volume_scale: 0.02, reconstruction_weight: 1, epochs: 3}
