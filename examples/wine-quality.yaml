# Tasters' grades of white wines. winequality-white.csv is part of the "Wine Quality" data of Cortez et al. in the UCI
# Machine Learning Repository (CC BY 4.0). A fifth of its rows are copies; `duplicates: drop` gives a fairer score.
# Put the data beside this file, then:  python -m study.run examples/wine-quality.yaml --out runs/wine-quality
data: winequality-white.csv
target: quality
