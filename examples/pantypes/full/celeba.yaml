# NOT RUN. Tables 1 and 2 with the authors' settings. Unpack CelebA into a folder `celeba` beside this file.
data: celeba
images: {sample: all, size: 224}
model: [blackbox, protopnet, protovae, panvae]
search: grid
folds: 5
space:
  {recipe: paper, learning_rate: 0.001, weight_decay: 0, prune: null, context_layers: 0,
   backbone: resnet34, epochs: 50, prototypes_per_class: 10, latent_size: 512,
   reconstruction_weight: 0.1, kl_weight: 100, volume_form: paper, volume_scale: 100, orthonormality_scale: 10}
explain_trials: 1
verdict_trials: 0
yardsticks: false
