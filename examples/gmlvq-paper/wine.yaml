# Plain GMLVQ in five folds, as Panda, Kaden and Villmann (2025) ran it, with three seeds.
data: wine
search: grid
space: {prototypes_per_class: 1, logdet_weight: 0}
repeats: 1
seeds: 3
