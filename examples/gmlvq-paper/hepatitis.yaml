# As wine.yaml. ../hepatitis.yaml says where the data are from, and where they go.
data: ../hcvdat0.csv
target: Category
id: 1
drop: [Sex, Age]
search: grid
space: {prototypes_per_class: 1, logdet_weight: 0}
repeats: 1
seeds: 3
