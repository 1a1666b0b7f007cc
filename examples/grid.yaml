# Every combination of three prototype counts and three volume scales, for both models.
#   python -m study.run examples/grid.yaml --out runs/grid
data: wine
model: [gmlvq, glvq]
search: grid
space:
  prototypes_per_class: [2, 3, 5]
  volume_scale: [0, 0.01, 0.3]
  logdet_weight: 0.05
