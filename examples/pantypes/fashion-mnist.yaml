# Tables 1 and 2, Figures 3 and 4, reduced: each fit trains on 12,000 images.
data: fashion-mnist
images: {sample: 18000}
model: [blackbox, protopnet, protovae, panvae]
search: grid
space:
  prototypes_per_class: 5
  epochs: 8
  shift: 1
  protopnet: {cluster_weight: 0.1, separation_weight: 0.008, batch_size: 32, epochs: 16}
explain_trials: 1
verdict_trials: 0
yardsticks: false
explain: {rows: 1, background: 1, pfi_rows: 1}
