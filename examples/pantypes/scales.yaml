# Figure 2, reduced: each fit trains on 4,000 images. The volume loss has the per-prototype form, with scales of its own.
data: fashion-mnist
model: [protovae, panvae]
search: grid
space:
  prototypes_per_class: 5
  epochs: 10
  prune: null
  orthonormality_scale: [0.01, 1, 100]
  volume_scale: [0.001, 0.01, 0.1]
explain_trials: 1
verdict_trials: 0
yardsticks: false
explain: {rows: 1, background: 1, pfi_rows: 1}
