# Who passes mathematics. student-mat.csv is part of the "Student Performance" data of Cortez and Silva in the UCI
# Machine Learning Repository (CC BY 4.0).
# Put the data beside this file, then:  python -m study.run examples/students.yaml --out runs/students
data: student-mat.csv
target: G3
threshold: 10
classes: {fail: under 10, pass: 10 or more}
drop: [G1, G2]  # earlier grades, which nearly give the final one away
sensitive: [sex, address]
sensitive_as_features: true
