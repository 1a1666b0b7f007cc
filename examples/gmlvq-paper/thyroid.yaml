# As wine.yaml. ../thyroid.yaml says where the data are from, and where they go.
data: ../new-thyroid.data
table:
  names: [diagnosis, T3 resin uptake, thyroxine, triiodothyronine, TSH, TSH response]
target: diagnosis
classes: {normal: 1, hyper: 2, hypo: 3}
search: grid
space: {prototypes_per_class: 1, logdet_weight: 0}
repeats: 1
seeds: 3
