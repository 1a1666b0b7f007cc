# Census income, with fairness by sex and race. Put adult.data and adult.test beside this file; they are the "Adult"
# data of Becker and Kohavi in the UCI Machine Learning Repository (CC BY 4.0).
#   python -m study.run examples/adult.yaml --out runs/adult
data: adult.data
test: adult.test
table:
  names: [age, workclass, fnlwgt, education, education-num, marital-status, occupation, relationship, race, sex,
          capital-gain, capital-loss, hours-per-week, native-country, income]
target: income
drop: [fnlwgt]  # a sampling weight
sensitive: [sex, race]
sensitive_as_features: true
compare: [{sex: Male, race: White}, {sex: Female, race: Black}]
repeats: 1
trials: 6
