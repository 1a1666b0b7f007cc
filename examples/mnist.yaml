# All of MNIST with one configuration, scored on the official test set. docs/benchmarks.md has its accuracy.
data: mnist
images: {sample: all}
space:
  prototypes_per_class: 5
  volume_scale: 0.03
  shift: 2
