# Balanced accuracy as the score, a narrower search at rank 2, and accuracy by sex.
#   python -m study.run examples/balanced.yaml --out runs/balanced
data: diabetes
sensitive: [sex]
objectives: [balanced_accuracy, diversity]
space:
  prototypes_per_class: {low: 1, high: 3}
  rank: 2
trials: 20
