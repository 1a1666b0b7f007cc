# Parkinson's disease from voice recordings, several a person. parkinsons.data is Little's "Parkinsons" data in the UCI
# Machine Learning Repository (CC BY 4.0).
# Put the data beside this file, then:  python -m study.run examples/parkinsons.yaml --out runs/parkinsons
data: parkinsons.data
target: status
group: name
group_pattern: (.*)_
