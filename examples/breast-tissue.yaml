# Six kinds of breast tissue from their impedance. BreastTissue.csv is the sheet "Data" of the "Breast Tissue" data of
# Marques de Sá and Jossinet in the UCI Machine Learning Repository (CC BY 4.0), saved as CSV with either decimal mark.
# Put the data beside this file, then:  python -m study.run examples/breast-tissue.yaml --out runs/breast-tissue
data: BreastTissue.csv
target: Class
id: "Case #"
