# NOT RUN. As utkface-protovae.yaml. The authors weigh the volume loss by 0.1 and scale G by 0.1, which at 20 prototypes
# is a weight of 0.1 · 10¹⁰.
data: utkface
drop_rows: {age: [1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18]}
sensitive: [race]
images: {sample: all, size: 32}
model: panvae
search: grid
folds: 5
space:
  {recipe: paper, learning_rate: 0.001, weight_decay: 0, prune: null,
   backbone: paper, epochs: 50, prototypes_per_class: 20, latent_size: 512,
   reconstruction_weight: 1, volume_form: paper, volume_scale: 1e9}
explain_trials: 1
verdict_trials: 0
yardsticks: false
