# Tables 1 and 2, Figures 1 and 3, reduced: each fit trains on 12,000 images.
data: mnist
images: {sample: 18000}
model: [blackbox, protopnet, protovae, panvae]
search: grid
space: {prototypes_per_class: 5, epochs: 8, shift: 2, reconstruction_weight: 1, cluster_weight: 0.1, context_layers: 0}
explain_trials: 1
verdict_trials: 0
yardsticks: false
explain: {rows: 1, background: 1, pfi_rows: 1}
