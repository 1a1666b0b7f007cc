# NOT RUN. Figure 2 with the authors' settings.
data: fashion-mnist
images: {sample: all}
model: [protovae, panvae]
search: grid
folds: 5
space:
  {recipe: paper, learning_rate: 0.001, weight_decay: 0, prune: null,
   backbone: paper, epochs: 10, prototypes_per_class: 5, latent_size: 256,
   reconstruction_weight: 1, volume_form: paper, volume_scale: [1, 100], orthonormality_scale: [1, 100]}
explain_trials: 1
verdict_trials: 0
yardsticks: false
