# How coverage follows the prototype count and the volume scale.
#   python -m study.run benchmarks/volume.yaml --out runs/volume
#   python -m study.export runs/volume --what trials --to volume.csv
data: wine
search: grid
space:
  prototypes_per_class: [2, 5]
  volume_scale: [0, 0.003, 0.03, 0.3, 10]
shuffles: 0
