# Coverage against PanVAE's volume scale, over its default range, on 6,000 Fashion-MNIST images.
data: fashion-mnist
model: panvae
search: grid
space:
  volume_scale: [0, 0.003, 0.02, 0.1, 0.3]
explain_trials: 1
explain: {rows: 1, pfi_rows: 1}
