# As wine.yaml. ../cachexia.yaml says where the data are from, and where they go.
data: ../human_cachexia.csv
target: Muscle loss
id: Patient ID
log: all
search: grid
space: {prototypes_per_class: 1, logdet_weight: 0}
repeats: 1
seeds: 3
