# Table 3 and Figure 5 on other data than the paper's, small and grey. ../fairface.yaml says where they go.
data: ../fairface/fairface_label_train.csv
test: ../fairface/fairface_label_val.csv
target: gender
sensitive: [race]
images: {size: 32, channels: 1, sample: 15000}
model: [protovae, panvae]
search: grid
space: {prototypes_per_class: 20, epochs: 8, flip: horizontal}
explain_trials: 1
verdict_trials: 0
yardsticks: false
explain: {rows: 1, background: 1, pfi_rows: 1}
