# Blood donors and three stages of hepatitis C, from ten analytes. hcvdat0.csv is the "HCV data" of Lichtinghagen,
# Klawonn and Hoffmann in the UCI Machine Learning Repository (CC BY 4.0).
# Put the data beside this file, then:  python -m study.run examples/hepatitis.yaml --out runs/hepatitis
data: hcvdat0.csv
target: Category
id: 1
sensitive: [Sex, Age]
