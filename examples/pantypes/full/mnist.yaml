# NOT RUN. Tables 1 and 2 with the authors' settings.
data: mnist
images: {sample: all}
model: [blackbox, protopnet, protovae, panvae]
search: grid
folds: 5
space:
  {recipe: paper, learning_rate: 0.001, weight_decay: 0, prune: null, context_layers: 0,
   backbone: paper, epochs: 100, prototypes_per_class: 5, latent_size: 256,
   reconstruction_weight: 1, volume_form: paper, volume_scale: 1, orthonormality_scale: 1}
explain_trials: 1
verdict_trials: 0
yardsticks: false
