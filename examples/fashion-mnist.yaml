# All of Fashion-MNIST with one configuration, scored on the official test set. docs/benchmarks.md has its accuracy.
data: fashion-mnist
images: {sample: all}
space:
  prototypes_per_class: 5
  volume_scale: 0.02
  shift: 1
  epochs: 10
