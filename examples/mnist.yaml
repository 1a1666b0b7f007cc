# All of MNIST with one configuration, scored on the official test set. docs/benchmarks.md has its accuracy.
data: mnist
images: {sample: all}
space:
  prototypes_per_class: 5
  volume_scale: 0.02
  reconstruction_weight: 1
  shift: 2
  epochs: 10
