# Muscle loss in cancer patients, from urine metabolites (Eisner et al. 2011). human_cachexia.csv is among the example
# data of MetaboAnalyst, which state no licence.
# Put the data beside this file, then:  python -m study.run examples/cachexia.yaml --out runs/cachexia
data: human_cachexia.csv
target: Muscle loss
id: Patient ID
