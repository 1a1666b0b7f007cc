# Tables 1 and 2, Figure 3, reduced: four classes, and each fit trains on 8,000 drawings.
data: quickdraw
images: {sample: 12000}
model: [blackbox, protopnet, protovae, panvae]
search: grid
space: {prototypes_per_class: 10, epochs: 8, shift: 1, cluster_weight: 0.1, context_layers: 0}
explain_trials: 1
verdict_trials: 0
yardsticks: false
explain: {rows: 1, background: 1, pfi_rows: 1}
